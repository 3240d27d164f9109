"""The one way to start a bot, a build or an installer, and the rule for which are confined.

`asked` is what a flag or a tournament file says of the sandbox. It is None if neither says.
"""

import functools
import logging
import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from enum import Enum, auto
from pathlib import Path

import msgspec

from referee.bots.process.sandbox import Confinement, Sandbox, find_bubblewrap
from referee.bots.process.supervised import Supervised, starting_a_process
from referee.errors import InputError, MachineError

_NAMESPACES = (
    "User namespaces must be allowed. On Ubuntu 24.04 or later, give bwrap an AppArmor profile "
    "with `userns`, or run `sysctl kernel.apparmor_restrict_unprivileged_userns=0`. Start a Docker "
    "container with a --security-opt for each of seccomp=unconfined, apparmor=unconfined and "
    "systempaths=unconfined. Elsewhere, `sysctl user.max_user_namespaces` must be above 0."
)

_VARIABLE = "REFEREE_SANDBOX"
_STRANGERS = (
    "Code that came by a glob, a zip file or --all-bots, or that was confined before, may be a "
    "stranger's and must be confined. "
)
# How runtimes report what the sandbox takes away: files, the environment, the network and room.
_SYMPTOMS = re.compile(
    r"read-only|permission denied|not permitted|no such file|not ?found|(can|could ?)not find"
    r"|no module named|unable to open|environ|getenv|\bE(NOENT|ROFS|ACCES|AI_AGAIN)\b"
    r"|unreachable|connection refused|ECONNREFUSED|resol(ve|ution)|unknown ?host|dial tcp"
    r"|memory ?error|out of ?memory|no space left|over the (memory |disk )?limit of \d+ (MB|pro)",
    re.IGNORECASE,
)


class Origin(Enum):
    HOUSE = auto()  # it came with the referee, or with a package that is installed beside it
    ADDRESS = auto()  # it runs elsewhere, and only the referee's own relay runs here
    OWN = auto()  # a file or a folder that the user named by itself
    BULK = auto()  # entered by a glob, a zip file or --all-bots, and so perhaps unread
    SUBMITTED = auto()


def spawn(
    argv: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    sandbox: Sandbox | None,
    readable: Iterable[Path] = (),
    writable: Iterable[Path] = (),
    building: bool = False,
    occupants: int = 1,
) -> Supervised:
    """Start a command. One that cannot be executed counts as started, and as ended at once.

    `env` is the whole environment, to which the sandbox adds only what its toolchains need. There
    the command can read `cwd` and `readable` and change `writable`, all at their usual paths;
    `building` gives it a compiler's larger limits, and `occupants` room for that many bots.
    """
    cwd = cwd.absolute()
    with starting_a_process():
        if os.name != "posix" and not sandbox:
            from referee.bots.process.portable import PortableProcess

            return PortableProcess(argv, cwd, env)
        from referee.bots.process.posix import PosixProcess

        if not sandbox:
            return PosixProcess(argv, cwd, env, None)
        confinement = Confinement(sandbox, [cwd, *readable], [*writable], building, occupants)
        return PosixProcess(argv, cwd, env, confinement)


def is_confined(origin: Origin, asked: bool | None) -> bool:
    if origin in (Origin.SUBMITTED, Origin.ADDRESS):
        return origin is Origin.SUBMITTED
    if (choice := _choice(asked)) is not None:
        return choice
    return origin is Origin.BULK or (origin is Origin.OWN and not sandbox_problem())


def check_confinement(sandbox: Sandbox, asked: bool | None, origins: Collection[Origin]) -> None:
    """Before such code runs: refuse if it must be confined and cannot be, or say that it is not."""
    if not any(is_confined(origin, asked) for origin in origins):
        if Origin.OWN in origins and _choice(asked) is None:
            _say_once_that_it_is_not_confined()
        return
    if Origin.SUBMITTED not in origins and not asked and (problem := sandbox_problem()):
        why = _STRANGERS if Origin.BULK in origins else ""
        raise InputError(
            f"{why}The sandbox is not available. {problem}\n"
            "Or, if you trust all of this code, add --no-sandbox."
        )
    require_sandbox(sandbox)


def require_sandbox(sandbox: Sandbox | None = None) -> None:
    """Refuse, saying what to do, unless a command really runs in the sandbox."""
    for path in sandbox.paths if sandbox else ():
        if not Path(path).exists():
            raise InputError(f"sandbox_paths: {path} does not exist. Correct or remove it.")
    if problem := sandbox_problem():
        raise InputError(f"The sandbox is not available. {problem}")


def sandbox_problem() -> str | None:
    """Why the sandbox does not work here. One command's parts all get the same answer."""
    return _try_sandbox(os.environ.get("PATH"))


def sandbox_advice(sandbox: Sandbox | None, failure: str) -> str:
    """Sentences, after a space, if the text of a failure suggests that the sandbox caused it."""
    if not (sandbox and _SYMPTOMS.search(failure)):
        return ""
    advice = (
        " The sandbox may be the cause: it limits memory, and allows no network, no files but the "
        "program's own, and writing only in /tmp."
    )
    if sandbox.is_required:
        return advice
    return f"{advice} See --sandbox-path and --memory-mb, or run your own code with --no-sandbox."


@functools.cache
def _try_sandbox(_search_path: str | None) -> str | None:
    try:
        with starting_a_process():
            find_bubblewrap()
        trial = spawn(["true"], cwd=Path("/usr/bin"), env={}, sandbox=Sandbox())
        failure, _ = trial.run_to_end(seconds=60)
    except MachineError as error:
        failure = str(error)
    if not failure:
        return None
    advice = f" {_NAMESPACES}" if "bwrap:" in failure else ""
    return f"{failure.rstrip('.')}.{advice}"


def _choice(asked: bool | None) -> bool | None:
    if asked is not None or not (text := os.environ.get(_VARIABLE, "").strip()):
        return asked
    try:
        return msgspec.convert(text, bool, strict=False)
    except msgspec.ValidationError:
        raise InputError(f"{_VARIABLE} must be 0 or 1, not {text!r:.80}.") from None


@functools.cache
def _say_once_that_it_is_not_confined() -> None:
    logging.getLogger(__name__).warning(
        "The code that you named is not confined, since the sandbox (bubblewrap) is not available. "
        "`referee bot check greedy --sandbox` says why."
    )

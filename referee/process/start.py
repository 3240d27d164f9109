"""The one way to start a bot, a build or an installer."""

import functools
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from referee.errors import InputError, MachineError
from referee.process.bubblewrap import find_bubblewrap
from referee.process.sandbox import Confinement, ResourceLimits, Sandbox, sandbox_environment
from referee.process.supervised import Supervised, starting_a_process

_NAMESPACES = (
    "User namespaces must be allowed, which containers and Ubuntu 24.04 do not do by default; "
    "docs/sandbox.md says how."
)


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
            from referee.process.portable import PortableProcess

            return PortableProcess(argv, cwd, env)
        from referee.process.posix import PosixProcess

        if not sandbox:
            return PosixProcess(argv, cwd, env, None)
        limits = ResourceLimits.of(sandbox, building)
        confinement = Confinement(
            find_bubblewrap(), sandbox, limits.times(occupants), (cwd, *readable), (*writable,)
        )
        return PosixProcess(argv, cwd, {**sandbox_environment(sandbox, limits), **env}, confinement)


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

"""The one way to start a bot, a build or an installer."""

import os
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from referee.errors import InputError, MachineError
from referee.process.sandbox import Confinement, Limits, Sandbox, sandbox_environment
from referee.process.supervised import Supervised, starting_a_process

_HOW_TO_GET_IT = (
    "It needs Linux (on Windows, WSL 2; on macOS, a virtual machine) and bubblewrap 0.8 or later: "
    "`apt install bubblewrap`, `dnf install bubblewrap` or `conda install -c conda-forge "
    "bubblewrap`. User namespaces must be allowed, which containers and Ubuntu 24.04 do not do by "
    "default; docs/sandbox.md says how."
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
) -> Supervised:
    """Start a command. One that cannot be executed counts as started, and as ended at once.

    `env` is the whole environment, to which the sandbox adds only what its toolchains need. There
    the command can read `cwd` and `readable` and change `writable`, all at their usual paths;
    `building` gives it a compiler's larger limits.
    """
    cwd = cwd.absolute()
    with starting_a_process():
        if os.name != "posix" and not sandbox:
            from referee.process.portable import PortableProcess

            return PortableProcess(argv, cwd, env)
        from referee.process.posix import PosixProcess

        if not sandbox:
            return PosixProcess(argv, cwd, env, None)
        limits = Limits.of(sandbox, building)
        confinement = Confinement(_bubblewrap(), sandbox, limits, (cwd, *readable), (*writable,))
        return PosixProcess(argv, cwd, {**sandbox_environment(sandbox, limits), **env}, confinement)


def require_sandbox(sandbox: Sandbox | None = None) -> None:
    """Refuse, saying what to do, unless a command really runs in the sandbox."""
    sandbox = sandbox or Sandbox()
    for path in sandbox.paths:
        if not Path(path).exists():
            raise InputError(f"sandbox_paths: {path} does not exist. Correct or remove it.")
    try:
        trial = spawn(["true"], cwd=Path("/usr/bin"), env={}, sandbox=sandbox)
        failure, _ = trial.run_to_end(seconds=60)
    except MachineError as error:
        failure = str(error)
    if failure:
        raise InputError(f"The sandbox is not available. {failure.rstrip('.')}. {_HOW_TO_GET_IT}")


def _bubblewrap() -> str:
    if sys.platform == "linux" and (found := shutil.which("bwrap")):
        return found
    raise MachineError("The sandbox's program, bwrap, is not installed on this machine.")

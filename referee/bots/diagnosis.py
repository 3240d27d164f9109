"""The usual reasons why a command will not start, each with its fix."""

# Unlike `Path.is_file`, `os.path.isfile` says no for a name that is too long or forbidden.
# ruff: noqa: PTH113

import os
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from referee.bots.errors import BuildError
from referee.bots.manifest import PYTHON
from referee.errors import suggest
from referee.text import printable


def check_command(
    words: Sequence[str], key: str, folder: Path, search_path: Sequence[Path]
) -> None:
    """Raise BuildError if the `key` command of the bot or game in `folder` plainly cannot start."""
    program = words[0]
    if PYTHON in program:
        return
    if Path(program).is_absolute():
        _require_tool(program, key, search_path)
    elif Path(program).name != program:
        _check_own_program(program, key, folder, search_path)
    elif os.path.isfile(folder / program) and not _is_installed(program, search_path):
        fixed = f"{PYTHON} {program}" if program.endswith(".py") else f"./{program}"
        raise _error(key, f"{program} is not on the PATH. For a file of its own, write {fixed}")
    else:
        _require_tool(program, key, search_path)


def _check_own_program(program: str, key: str, folder: Path, search_path: Sequence[Path]) -> None:
    path = folder / program
    if os.name == "nt" and os.path.isfile(f"{path}.exe"):
        return
    if not os.path.isfile(path):
        names = [f"./{entry.name}" for entry in sorted(folder.iterdir())]
        raise _error(
            key,
            f"{program} is not among its files. {suggest(program, names)} If a build makes "
            "it, set build; docs/bots.md says what a snapshot leaves out",
        )
    if not os.access(path, os.X_OK):
        raise _error(
            key,
            f"{program} is not executable. Run: chmod +x {shlex.quote(program)}. On Windows, "
            f"which has no such mark, put its interpreter first in {key}",
        )
    # A build may have linked it to a file of ours, which is not for the message to quote.
    if path.resolve().is_relative_to(folder.resolve()) and os.access(path, os.R_OK):
        with path.open("rb") as file:
            _check_first_line(file.readline(256), program, key, search_path)


def _check_first_line(line: bytes, program: str, key: str, search_path: Sequence[Path]) -> None:
    if line.startswith(b"MZ") and os.name != "nt":
        raise _error(key, f"{program} is a Windows program. Set build to compile it here")
    if not line.startswith(b"#!"):
        return
    if line.endswith(b"\r\n"):
        raise _error(
            key,
            f"the #! line of {program} ends in CRLF, as Windows saves it. Save it with LF line "
            f"endings, or run: dos2unix {shlex.quote(program)}",
        )
    match line[2:].decode(errors="replace").replace("\0", " ").split():
        case [env, tool, *_] if Path(env).name == "env" and tool[0] != "-" and "=" not in tool:
            _require_tool(tool, key, search_path, f", which the #! line of {program} names,")
        case [tool, *_] if tool.startswith("/"):
            _require_tool(tool, key, search_path, f", which the #! line of {program} names,")


def _require_tool(tool: str, key: str, search_path: Sequence[Path], where: str = "") -> None:
    if _is_installed(tool, search_path):
        return
    if tool.startswith("python"):
        fix = f"Write {PYTHON} for the referee's own Python"
    elif " " in tool:
        fix = "In a list, each word of the command is an item of its own"
    elif found := shutil.which(tool):
        fix = (
            f"It is at {found}, out of the sandbox's reach: add its folder to sandbox_paths, or "
            "run your own code with --no-sandbox"
        )
    else:
        fix = "Install it and put it on the PATH, or correct the command"
    raise _error(key, f"{tool}{where} was not found on this machine. {fix}", tool)


def _is_installed(tool: str, search_path: Sequence[Path]) -> bool:
    # Not as one PATH, since the bot's folder may have the separator in its name.
    return any(shutil.which(folder / tool) for folder in search_path)


def _error(key: str, problem: str, missing_tool: str | None = None) -> BuildError:
    return BuildError(printable(f"Its {key} command cannot start: {problem}."), missing_tool)

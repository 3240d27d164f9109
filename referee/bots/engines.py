"""An engine that is named by its command, as `uci:stockfish` is, taken as an ordinary bot."""

# Unlike `Path.is_file`, `os.path.isfile` says no for a name that is too long or forbidden.
# ruff: noqa: PTH111, PTH113

import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from referee.bots import archive
from referee.bots.archive import Member, name_of_file
from referee.bots.manifest import ENGINE_GAMES, MANIFEST_FILE, PYTHON, read_command
from referee.bots.selection import file_member, is_referee_database
from referee.bots.snapshot import INTERPRETERS, Snapshot, manifest_member, snapshot_of
from referee.errors import InputError
from referee.text import printable, shortened

_DEBIAN_GAMES = "/usr/games"  # not on root's PATH
_PACKAGED = ("stockfish", "gnugo")
# These work only where they are installed. What they run is the engine.
_RUNNER = re.compile(r"(python|pypy|java|node|(ba)?sh|ruby|perl|lua|dotnet|mono|wine)[\d.]*")


def is_engine_command(bot: str) -> bool:
    return bot.partition(":")[0].strip().lower() in ENGINE_GAMES and ":" in bot


def engine_snapshot(
    bot: str, params: Mapping[str, str], folder: Path
) -> tuple[Snapshot, dict[str, str]]:
    """Of the program, with each file that an argument or a parameter names, such as a network.

    Returns the parameters too, which then name those copies. Paths are from `folder`.
    """
    protocol, _, command = (part.strip() for part in bot.partition(":"))
    label = printable(shortened(bot))
    files = _Files(folder, label)
    # A path with spaces needs no quotes, if it is the whole command.
    words = [command] if files.find(command) else read_command(command, "the command", label)
    if not words:
        raise InputError(f"{label}: name the engine's program, as in uci:stockfish.")
    program, *arguments = words
    run, name = [*map(files.keep, arguments)], Path(program).stem
    if program == PYTHON or _RUNNER.fullmatch(program):
        name = next((Path(file).stem for file in files.members), name)
        run.insert(0, PYTHON if program.startswith("python") else program)
    else:
        path = _find_program(program, files)
        interpreter = INTERPRETERS.get(path.suffix.lower())
        stored = files.add(path, name_of_file(path), executable=not interpreter)
        run[:0] = [interpreter, f"./{stored}"] if interpreter else [f"./{stored}"]
    params = {key: files.keep(value) for key, value in params.items()}
    members = [*files.members.values(), manifest_member(run, protocol.lower())]
    return snapshot_of(members, name, label), params


class _Files:
    def __init__(self, folder: Path, label: str) -> None:
        self.folder, self.label = folder, label
        self.members: dict[str, Member] = {}
        self._paths: dict[str, Path] = {}

    def find(self, word: str) -> Path | None:
        path = self.folder / os.path.expanduser(word)
        return path if os.path.isfile(path) and not is_referee_database(path) else None

    def keep(self, word: str) -> str:
        """The word as the engine gets it. That runs elsewhere, so a folder is spelled in full."""
        if path := self.find(word):
            is_within = not (Path(word).is_absolute() or {"..", "~"} & set(Path(word).parts))
            return self.add(path, Path(word).as_posix() if is_within else name_of_file(path))
        path = self.folder / os.path.expanduser(word)
        is_folder = word.startswith(("./", "../", "~/")) and os.path.isdir(path)  # noqa: PTH112
        return str(path.resolve()) if is_folder else word

    def add(self, path: Path, name: str, executable: bool = False) -> str:
        if problem := archive.name_problem(name):
            raise InputError(f"{self.label}: {printable(name)} {problem}. Rename it.")
        if name == MANIFEST_FILE or not self._paths.setdefault(name, path).samefile(path):
            raise InputError(f"{self.label}: two of its files would be called {name}. Rename one.")
        self.members[name] = file_member(path, name)._replace(executable=executable)
        if sum(member.size for member in self.members.values()) > archive.MAX_BYTES:
            raise InputError(f"{self.label}: its files are larger than {archive.SIZE_LIMIT}.")
        return name


def _find_program(program: str, files: _Files) -> Path:
    """As a shell would; and failing that, a file of that name."""
    if Path(program).name == program and (
        found := shutil.which(program) or shutil.which(program, path=_DEBIAN_GAMES)
    ):
        return Path(found)
    if path := files.find(program):
        return path
    fix = "Correct the path, or put the program on the PATH."
    if program in _PACKAGED:
        fix = f"Install it, on Debian or Ubuntu with: sudo apt install {program}"
    elif os.path.isdir(files.folder / program):  # noqa: PTH112
        fix = "For a folder, give it a bot.toml with protocol and run, and name it with no prefix."
    raise InputError(f"{files.label}: there is no program {printable(shortened(program))}. {fix}")

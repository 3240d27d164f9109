"""A bot in its folder in the cache: the commands that build and start it, and why they may not."""


# Unlike `Path.is_file`, `os.path.isfile` says no for a name that is too long or forbidden.
# ruff: noqa: PTH113

import codecs
import contextlib
import os
import shlex
import shutil
import sys
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from referee.bots.archive import name_of_file, system_spelling
from referee.bots.cache import CachedFolder, survey
from referee.bots.errors import BuildError, with_output
from referee.bots.manifest import PYTHON, Manifest
from referee.bots.process.sandbox import Sandbox, search_path
from referee.bots.process.start import sandbox_advice, spawn
from referee.bots.process.supervised import Supervised
from referee.bots.python_env import interpreter_in, kit_folders
from referee.errors import MachineError, suggest
from referee.text import MIB, printable

_SHELLS = {"sh", "bash", "dash", "ksh", "zsh"}
# Between double quotes TOML has read the `\b` of `src\bot.py` as a control character.
_AS_PATH = str.maketrans({"\\": "/", "\b": "/b", "\t": "/t", "\n": "/n", "\f": "/f", "\r": "/r"})

# More threads buy a bot no time, and would take the cores of other matches.
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_BOT_DEFAULTS = {**dict.fromkeys(_THREAD_VARIABLES, "1"), "GRPC_ENABLE_FORK_SUPPORT": "0"}
_COMPILE_SECONDS = 60
_FULL_DISK_BYTES = 16 * MIB


class Program(msgspec.Struct, frozen=True):
    manifest: Manifest
    folder: Path
    python: CachedFolder | None  # the environment behind `{python}`
    sandbox: Sandbox | None
    files: CachedFolder | None = None  # none while it is being built

    def is_whole(self) -> bool:
        """False if the cache has lost any of it since `prepare`, so that a fault is not its own."""
        return all(part.is_whole() for part in (self.files, self.python) if part)

    @property
    def command(self) -> str:
        """For messages: as its author would type it."""
        return _as_typed(self.manifest.run)

    def start(self, env: Mapping[str, str], socket_folder: Path | None = None) -> Supervised:
        """`env` is added to the bot's own; in the sandbox it can reach `socket_folder`."""
        return spawn(
            self.argv(self.manifest.run),
            cwd=self.folder,
            env={**self.inherited(), **self.variables(), **env},
            sandbox=self.sandbox,
            readable=[*self.readable(), *([socket_folder] if socket_folder else [])],
        )

    def build(self, seconds: float, tool_cache: Path | None = None, key: str = "build") -> None:
        """Runs the manifest's command `key`. Its tools keep their caches in `tool_cache`."""
        words = getattr(self.manifest, key)
        self.check(words, key)
        failure, output = self._run_step(words, seconds, tool_cache)
        if not failure:
            return
        if shutil.disk_usage(self.folder).free < _FULL_DISK_BYTES:
            raise MachineError(
                f"The disk that holds {self.folder.parent} is full. Free some space."
            )
        message = f"Its {key}, `{_as_typed(words)}`, failed: {failure}."
        if any("*" in word and word in output for word in words if " " not in word):
            message += ' No shell expands its *: write build = ["sh", "-c", "…"].'
        if os.pathsep in str(self.folder):
            message += f" Some tools fail on the {os.pathsep!r} in REFEREE_CACHE: choose another."
        message += sandbox_advice(self.sandbox, f"{failure} {output}")
        raise BuildError(with_output(message, output))

    def compile_modules(self) -> None:
        """In the sandbox Python cannot keep their bytecode, and would compile it at each start."""
        if not (self.sandbox and self.python):
            return
        names = survey(self.folder)[1].split(b"\0")
        script = _local_words(self.manifest.run, self.folder)  # which Python always compiles
        if any(name.endswith(b".py") and os.fsdecode(name) not in script for name in names):
            # If this fails, the bot only starts more slowly.
            self._run_step([PYTHON, "-I", "-S", "-m", "compileall", "-qq", "."], _COMPILE_SECONDS)

    def _run_step(
        self, words: Sequence[str], seconds: float, tool_cache: Path | None = None
    ) -> tuple[str | None, str]:
        """A part of the build. Returns how it failed, if it did, and its output."""
        caching = {"XDG_CACHE_HOME": str(tool_cache)} if tool_cache else {}
        return spawn(
            self.argv(words),
            cwd=self.folder,
            env={**self.inherited(), **caching, **self._own_variables()},
            sandbox=self.sandbox,
            readable=self.readable(),
            writable=[self.folder, *([tool_cache] if tool_cache else [])],
            building=True,
        ).run_to_end(seconds)

    def check(self, words: Sequence[str], key: str) -> None:
        path = self.manifest.env.get("PATH") or search_path(self.sandbox)
        search = [self.folder / system_spelling(part) for part in path.split(os.pathsep)]
        _check_command(_local_words(words, self.folder), key, self.folder, search)

    def argv(self, words: Sequence[str]) -> list[str]:
        interpreter = str(interpreter_in(self.python.path)) if self.python else PYTHON
        return [word.replace(PYTHON, interpreter) for word in _local_words(words, self.folder)]

    def readable(self) -> tuple[Path, ...]:
        return (self.python.path, *kit_folders()) if self.python else ()

    def variables(self) -> dict[str, str]:
        """Those that `run` gets beside the inherited ones."""
        return {**_BOT_DEFAULTS, **self._own_variables()}

    def _own_variables(self) -> dict[str, str]:
        # Its files have UTF-8 names, which Python could not spell in the locale's encoding.
        utf8 = {} if sys.getfilesystemencoding() == "utf-8" else {"PYTHONUTF8": "1"}
        return utf8 | {name: system_spelling(value) for name, value in self.manifest.env.items()}

    def inherited(self) -> dict[str, str]:
        if self.sandbox:
            return {}
        return {key: value for key, value in os.environ.items() if not key.startswith("REFEREE_")}


def _as_typed(words: Sequence[str]) -> str:
    return printable(shlex.join("python" if word == PYTHON else word for word in words))


def adapt_files(folder: Path, manifest: Manifest) -> None:
    """Of a bot just unpacked, which therefore holds no links."""
    scripts = {
        folder / word
        for command in (manifest.run, manifest.build)
        if command and Path(command[0]).name in _SHELLS
        for word in _local_words(command[1:], folder)
    }
    for path in list(folder.rglob("*")):
        if path.is_file():
            _mend_script(path, is_for_shell=path in scripts or path.suffix in (".sh", ".bash"))
        _add_composed_name(path)


def _local_words(words: Sequence[str], folder: Path) -> list[str]:
    """A command as this system takes it, with slashes in the paths of the bot's own files."""

    def local(word: str) -> str:
        path = word.translate(_AS_PATH)
        is_own = path != word and path[0] != "/" and os.path.lexists(folder / path)
        return path if is_own else word

    return [local(system_spelling(word)) for word in words]


def _mend_script(path: Path, is_for_shell: bool) -> None:
    """A shell takes the CR of a CRLF for part of a word, and a byte-order mark hides the #!."""
    with path.open("rb") as file:
        start = file.read(5)
        if not (is_for_shell or start.removeprefix(codecs.BOM_UTF8).startswith(b"#!")):
            return
        saved = start + file.read(MIB)
    if len(saved) > MIB or b"\0" in saved:  # it carries data, which must stay as it is
        return
    script = saved.removeprefix(codecs.BOM_UTF8)
    if script.partition(b"\n")[0].endswith(b"\r"):
        script = script.replace(b"\r\n", b"\n")
    if script != saved:
        path.write_bytes(script)


def _add_composed_name(path: Path) -> None:
    """macOS stores "é" as two characters, and opens the file by either spelling."""
    name = name_of_file(path)
    if (composed := unicodedata.normalize("NFC", name)) != name:
        with contextlib.suppress(OSError):  # it is there already
            (path.parent / system_spelling(composed)).symlink_to(path.name)


def _check_command(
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
            "it, set build. If it was left out, as caches and what .refereeignore names are, add "
            "its path after a ! to .refereeignore",
        )
    if not os.access(path, os.X_OK):
        raise _error(
            key,
            f"{program} is not executable. Put its interpreter first in {key}. Outside Windows, "
            f"you can instead run: chmod +x {shlex.quote(program)}",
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
        fix = "Correct the command, or have it installed and put on the PATH"
    raise _error(key, f"{tool}{where} was not found on this machine. {fix}", tool)


def _is_installed(tool: str, search_path: Sequence[Path]) -> bool:
    # Not as one PATH, since the bot's folder may have the separator in its name.
    return any(shutil.which(folder / tool) for folder in search_path)


def _error(key: str, problem: str, missing_tool: str | None = None) -> BuildError:
    return BuildError(printable(f"Its {key} command cannot start: {problem}."), missing_tool)

"""A bot in its folder in the cache: the commands that build it and start it."""

import os
import shlex
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from referee.bots.archive import system_spelling
from referee.bots.cached_folder import CachedFolder, survey
from referee.bots.diagnosis import check_command
from referee.bots.errors import BuildError, with_output
from referee.bots.manifest import PYTHON, Manifest
from referee.bots.portability import local_words
from referee.bots.python_env import PythonEnvironment
from referee.errors import MachineError
from referee.process import Sandbox, Supervised, sandbox_advice, search_path, spawn
from referee.text import MIB, printable

# More threads buy a bot no time, and would take the cores of other matches.
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_BOT_DEFAULTS = {**dict.fromkeys(_THREAD_VARIABLES, "1"), "GRPC_ENABLE_FORK_SUPPORT": "0"}
_COMPILE_SECONDS = 60
_FULL_DISK_BYTES = 16 * MIB


class Program(msgspec.Struct, frozen=True):
    manifest: Manifest
    folder: Path
    python: PythonEnvironment | None
    sandbox: Sandbox | None
    files: CachedFolder | None = None  # none while it is being built

    def is_whole(self) -> bool:
        """False if the cache has lost any of it since `prepare`, so that a fault is not its own."""
        parts = (self.files, self.python.files if self.python else None)
        return all(part.is_whole() for part in parts if part)

    @property
    def command(self) -> str:
        """For messages: as the author wrote it."""
        return _as_written(self.manifest.run)

    def start(self, env: Mapping[str, str], socket_folder: Path | None = None) -> Supervised:
        """`env` is added to the bot's own; in the sandbox it can reach `socket_folder`."""
        return spawn(
            self.argv(self.manifest.run),
            cwd=self.folder,
            env={**self.inherited(), **self.variables(), **env},
            sandbox=self.sandbox,
            readable=[*self.readable(), *([socket_folder] if socket_folder else [])],
        )

    def run(self, words: Sequence[str], seconds: float, writable: Path) -> tuple[str | None, str]:
        """Another command in its folder. Returns how it failed, if it did, and its output."""
        return spawn(
            self.argv(words),
            cwd=self.folder,
            env={**self.inherited(), "PYTHONHASHSEED": "0", **self._own_variables()},
            sandbox=self.sandbox,
            readable=self.readable(),
            writable=[writable],
        ).run_to_end(seconds)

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
        message = f"Its {key}, `{_as_written(words)}`, failed: {failure}."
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
        script = local_words(self.manifest.run, self.folder)  # which Python always compiles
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
        check_command(local_words(words, self.folder), key, self.folder, search)

    def argv(self, words: Sequence[str]) -> list[str]:
        interpreter = str(self.python.interpreter) if self.python else PYTHON
        return [word.replace(PYTHON, interpreter) for word in local_words(words, self.folder)]

    def readable(self) -> tuple[Path, ...]:
        return self.python.readable if self.python else ()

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


def _as_written(words: Sequence[str]) -> str:
    return printable(" ".join(word if word == PYTHON else shlex.quote(word) for word in words))

"""From a snapshot to a program that can be started: unpacked and built once a version."""

import os
import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from referee.bots.cache import forget, made_once, writing_the_cache
from referee.bots.diagnosis import check_command
from referee.bots.errors import BuildError, with_output
from referee.bots.manifest import PYTHON, Manifest
from referee.bots.python_env import (
    REQUIREMENTS_FILE,
    PythonEnvironment,
    interpreter_key,
    python_environment,
)
from referee.bots.snapshot import archive_path, manifest_of, read_from_snapshot, unpack_snapshot
from referee.errors import MachineError
from referee.process import Sandbox, Supervised, search_path, spawn
from referee.text import MIB, printable

__all__ = ["BUILD_SECONDS", "BuildError", "Program", "discard", "prepare"]

BUILD_SECONDS = 600

# More threads buy a bot no time, and would take the cores of other matches.
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_BOT_DEFAULTS = {**dict.fromkeys(_THREAD_VARIABLES, "1"), "GRPC_ENABLE_FORK_SUPPORT": "0"}
_FULL_DISK_BYTES = 16 * MIB


class Program(msgspec.Struct, frozen=True):
    manifest: Manifest
    folder: Path
    python: PythonEnvironment | None
    sandbox: Sandbox | None

    @property
    def command(self) -> str:
        """For messages: as the author wrote it."""
        return _as_written(self.manifest.run)

    def start(self, env: Mapping[str, str], socket_folder: Path | None = None) -> Supervised:
        """`env` is added to the bot's own; in the sandbox it can reach `socket_folder`."""
        return spawn(
            self._argv(self.manifest.run),
            cwd=self.folder,
            env={**self._inherited(), **_BOT_DEFAULTS, **self.manifest.env, **env},
            sandbox=self.sandbox,
            readable=[*self._readable(), *([socket_folder] if socket_folder else [])],
        )

    def build(self, seconds: float) -> None:
        words = self.manifest.build
        self.check(words, "build")
        failure, output = spawn(
            self._argv(words),
            cwd=self.folder,
            env={**self._inherited(), **self.manifest.env},
            sandbox=self.sandbox,
            readable=self._readable(),
            writable=[self.folder],
            building=True,
        ).run_to_end(seconds)
        if not failure:
            return
        if shutil.disk_usage(self.folder).free < _FULL_DISK_BYTES:
            raise MachineError(
                f"The disk that holds {self.folder.parent} is full. Free some space."
            )
        message = f"Its build, `{_as_written(words)}`, failed: {failure}."
        if any("*" in word and word in output for word in words if " " not in word):
            message += ' No shell expands its *: write build = ["sh", "-c", "…"].'
        raise BuildError(with_output(message, output))

    def check(self, words: Sequence[str], key: str) -> None:
        path = self.manifest.env.get("PATH") or search_path(self.sandbox)
        from_folder = os.pathsep.join(str(self.folder / part) for part in path.split(os.pathsep))
        check_command(words, key, self.folder, from_folder)

    def _argv(self, words: Sequence[str]) -> list[str]:
        interpreter = str(self.python.interpreter) if self.python else PYTHON
        return [word.replace(PYTHON, interpreter) for word in words]

    def _readable(self) -> tuple[Path, ...]:
        return self.python.readable if self.python else ()

    def _inherited(self) -> dict[str, str]:
        if self.sandbox:
            return {}
        return {key: value for key, value in os.environ.items() if not key.startswith("REFEREE_")}


def prepare(
    digest: str,
    *,
    sandbox: Sandbox | None,
    wheelhouse: Path | None = None,
    build_seconds: float = BUILD_SECONDS,
) -> Program:
    """Raises BuildError for the bot's own failure, and MachineError for the machine's."""
    manifest = manifest_of(digest)
    requirements = read_from_snapshot(digest, REQUIREMENTS_FILE) if manifest.uses_python else b""

    def program_in(folder: Path) -> Program:
        python = None
        if manifest.uses_python:
            python = python_environment(
                requirements,
                bot_folder=None if sandbox else folder,
                wheelhouse=wheelhouse,
            )
        return Program(manifest, folder, python, sandbox)

    def make(folder: Path) -> None:
        unpack_snapshot(digest, folder)
        program = program_in(folder)
        if manifest.build:
            program.build(build_seconds)

    key = _build_key(digest, sandboxed=sandbox is not None)
    if any(PYTHON in word for word in manifest.build):
        key += f"-{interpreter_key()}"
    program = program_in(made_once("builds", key, make))
    with writing_the_cache():
        program.check(manifest.run, "run")
    return program


def discard(digest: str) -> None:
    """Take a rejected submission out of the cache: its archive and its sandboxed builds."""
    with writing_the_cache():
        archive_path(digest).unlink(missing_ok=True)
    forget("builds", _build_key(digest, sandboxed=True))


def _build_key(digest: str, sandboxed: bool) -> str:
    # Apart, since a plain build or run can put anything of the user's into its folder.
    return f"{digest[:32]}-{'sandboxed' if sandboxed else 'plain'}"


def _as_written(words: Sequence[str]) -> str:
    return printable(" ".join(word if word == PYTHON else shlex.quote(word) for word in words))

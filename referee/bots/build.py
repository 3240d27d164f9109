"""From a snapshot to a program that can be started: unpacked and built once a version."""

from pathlib import Path

from referee.bots.cache import cache_section, writing_the_cache
from referee.bots.cached_folder import CachedFolder, forget, made_once, read_receipt
from referee.bots.errors import BuildError
from referee.bots.leases import bot_key, leased_keys
from referee.bots.manifest import PYTHON, Manifest
from referee.bots.portability import adapt_files
from referee.bots.prebuild import build_after_prebuild
from referee.bots.program import Program
from referee.bots.python_env import environment_key, interpreter_key, python_environment
from referee.bots.requirements import REQUIREMENTS_FILE, requirement_lines
from referee.bots.snapshot import (
    SCRIPT_SUFFIXES,
    archive_path,
    manifest_of,
    read_from_snapshot,
    unpack_snapshot,
)
from referee.bots.trimming import trim_when_due
from referee.errors import RefereeError
from referee.process import Sandbox
from referee.resources import cache_folder
from referee.text import MIB, decode

__all__ = [
    "BUILD_SECONDS",
    "BuildError",
    "Program",
    "discard",
    "discard_packages",
    "fetched_packages",
    "prepare",
]

BUILD_SECONDS = 600


def prepare(
    digest: str,
    *,
    sandbox: Sandbox | None,
    wheelhouse: Path | None = None,
    build_seconds: float = BUILD_SECONDS,
    game: Manifest | None = None,
) -> Program:
    """Builds it, unless the cache has all of it. A `game` has no bot.toml, so it is given.

    Raises BuildError for the bot's own failure, and MachineError for the machine's.
    """
    manifest = game or manifest_of(digest)
    requirements = read_from_snapshot(digest, REQUIREMENTS_FILE) if manifest.uses_python else b""

    def program_in(folder: Path, files: CachedFolder | None = None) -> Program:
        python = None
        if manifest.uses_python:
            python = python_environment(
                requirements,
                bot_folder=None if sandbox else folder,
                wheelhouse=wheelhouse,
            )
        return Program(manifest, folder, python, sandbox, files)

    def make(folder: Path) -> None:
        unpack_snapshot(digest, folder)
        adapt_files(folder, manifest)
        program = program_in(folder)
        if manifest.prebuild:
            build_after_prebuild(program, digest, build_seconds)
        elif manifest.build:
            program.build(build_seconds)
        program.compile_modules()

    key = _build_key(digest, sandboxed=sandbox is not None) + ("-game" if game else "")
    if any(PYTHON in word for word in (*manifest.prebuild, *manifest.build)):
        key += f"-{interpreter_key()}"
    # Outside the sandbox a bot may update its data. Any other change makes it another version.
    unchanging = (b"",) if sandbox or game else tuple(map(str.encode, SCRIPT_SUFFIXES))
    for last_try in (False, True):
        files = made_once("builds", key, make, bot_can_write=not sandbox, unchanging=unchanging)
        try:
            program = program_in(files.path, files)
            with writing_the_cache():
                program.check(manifest.run, "run")
            break
        except RefereeError:
            if last_try or files.is_whole():
                raise
    trim_when_due()
    return program


def fetched_packages(digest: str) -> tuple[str, int] | None:
    """The key and the size of a confined bot's requirements, if it has any and they are cached."""
    requirements = read_from_snapshot(digest, REQUIREMENTS_FILE)
    if not (manifest_of(digest).uses_python and 0 < len(requirements) <= MIB):
        return None
    key = environment_key([line for _, line in requirement_lines(decode(requirements))], None)
    receipt = read_receipt(cache_folder() / "python" / key)
    return (key, receipt.size) if receipt else None


def discard_packages(key: str) -> None:
    with writing_the_cache(), leased_keys() as in_use:
        if key not in in_use:
            forget(cache_folder() / "python" / key)


def discard(digest: str) -> None:
    """Take a rejected submission out of the cache: its archive and its sandboxed builds."""
    with writing_the_cache():
        archive_path(digest).unlink(missing_ok=True)
        for path in list(cache_section("builds").glob(f"{_build_key(digest, sandboxed=True)}*")):
            forget(path.with_suffix(""))


def _build_key(digest: str, sandboxed: bool) -> str:
    # Apart, since a plain build or run can put anything of the user's into its folder.
    return f"{bot_key(digest)}-{'sandboxed' if sandboxed else 'plain'}"

"""From a snapshot to a program that can be started: unpacked and built once a version.

A `prebuild` is the part of a build that an edit of the bot does not repeat. It runs in a folder
that holds only its `prebuild_files`, and is cached under a hash of all that it was given. So bots
share a result only if each would have made it alike, and as every build gets a copy, no bot can
change what another is built from.
"""

import hashlib
import shutil
import time
from pathlib import Path

import msgspec

from referee.bots import cache, python_env, snapshot
from referee.bots.archive import Member, digest_of, extract
from referee.bots.errors import BuildError, with_output
from referee.bots.manifest import PYTHON, Manifest
from referee.bots.process.sandbox import Sandbox
from referee.bots.process.start import spawn
from referee.bots.program import Program, adapt_files
from referee.bots.python_env import REQUIREMENTS_FILE
from referee.errors import MachineError, RefereeError
from referee.files import cache_folder
from referee.text import MIB, decode

_COPY_SECONDS = 120

BUILD_SECONDS = 600


def prepare(
    digest: str,
    *,
    sandbox: Sandbox | None,
    wheelhouse: str | None = None,
    game: Manifest | None = None,
) -> Program:
    """Builds it, unless the cache has all of it. A `game` has no bot.toml, so it is given.

    Raises BuildError for the bot's own failure, and MachineError for the machine's.
    """
    manifest = game or snapshot.manifest_of(digest)
    requirements = _requirements(digest, manifest)

    def program_in(folder: Path, files: cache.CachedFolder | None = None) -> Program:
        python = None
        if manifest.uses_python:
            python = python_env.python_environment(
                requirements,
                bot_folder=None if sandbox else folder,
                wheelhouse=Path(wheelhouse) if wheelhouse else None,
            )
        return Program(manifest, folder, python, sandbox, files)

    def make(folder: Path) -> None:
        snapshot.unpack_snapshot(digest, folder)
        adapt_files(folder, manifest)
        program = program_in(folder)
        if manifest.prebuild:
            _build_after_prebuild(program, digest)
        elif manifest.build:
            program.build(BUILD_SECONDS)
        program.compile_modules()

    key = _build_key(digest, sandboxed=sandbox is not None) + ("-game" if game else "")
    if any(PYTHON in word for word in (*manifest.prebuild, *manifest.build)):
        key += f"-{python_env.interpreter_key()}"
    # Outside the sandbox a bot may update its data. Any other change makes it another version.
    unchanging = (b"",) if sandbox or game else tuple(map(str.encode, snapshot.SCRIPT_SUFFIXES))
    for last_try in (False, True):
        files = cache.made_once(
            "builds", key, make, bot_can_write=not sandbox, unchanging=unchanging
        )
        try:
            program = program_in(files.path, files)
            with cache.writing_the_cache():
                program.check(manifest.run, "run")
            break
        except RefereeError:
            if last_try or files.is_whole():
                raise
    cache.trim_when_due()
    return program


def fetched_packages(digest: str) -> tuple[str, int] | None:
    """The key and the size of a confined bot's requirements, if it has any and they are cached."""
    requirements = _requirements(digest, snapshot.manifest_of(digest))
    if not 0 < len(requirements) <= MIB:
        return None
    lines = [line for _, line in python_env.requirement_lines(decode(requirements))]
    key = python_env.environment_key(lines, None)
    receipt = cache.read_receipt(cache_folder() / "python" / key)
    return (key, receipt.size) if receipt else None


def discard_packages(key: str) -> None:
    with cache.writing_the_cache(), cache.leased_keys() as in_use:
        if key not in in_use:
            cache.forget(cache_folder() / "python" / key)


def discard(digest: str) -> None:
    """Take a rejected submission out of the cache: its archive and its sandboxed builds."""
    with cache.writing_the_cache():
        snapshot.archive_path(digest).unlink(missing_ok=True)
        pattern = f"{_build_key(digest, sandboxed=True)}*"
        for path in list(cache.cache_section("builds").glob(pattern)):
            cache.forget(path.with_suffix(""))


def _requirements(digest: str, manifest: Manifest) -> bytes:
    return snapshot.read_from_snapshot(digest, REQUIREMENTS_FILE) if manifest.uses_python else b""


def _build_key(digest: str, sandboxed: bool) -> str:
    # Apart, since a plain build or run can put anything of the user's into its folder.
    return f"{cache.bot_key(digest)}-{'sandboxed' if sandboxed else 'plain'}"


def _build_after_prebuild(program: Program, digest: str) -> None:
    began = time.monotonic()
    prebuilt = _prebuilt(program, digest)
    seconds = max(1, round(BUILD_SECONDS - (time.monotonic() - began)))
    _copy(prebuilt, "files", program.folder, program.sandbox)
    if not program.sandbox:  # where tools such as Go have the user's own cache
        program.build(seconds)
        return
    tool_cache = program.folder.with_name(f"{program.folder.name}-tools")
    cache.remove_folder(tool_cache)
    tool_cache.mkdir()
    try:
        _copy(prebuilt, "tools", tool_cache, program.sandbox)
        program.build(seconds, tool_cache)
    finally:
        cache.remove_folder(tool_cache)


def _prebuilt(program: Program, digest: str) -> cache.CachedFolder:
    whole = program.manifest
    manifest = Manifest(run=whole.prebuild, prebuild=whole.prebuild, env=whole.env)
    python = program.python if manifest.uses_python else None

    def inputs(members: list[Member]) -> list[Member]:
        named = tuple(f"{name}/" for name in whole.prebuild_files)
        return [member for member in members if f"{member.name}/".startswith(named)]

    def make(folder: Path) -> None:
        for part in ("files", "tools"):
            (folder / part).mkdir(parents=True)
        with snapshot.snapshot_members(digest) as members:
            for member in inputs(members):
                extract(member, folder / "files")
        adapt_files(folder / "files", manifest)
        step = Program(manifest, folder / "files", python, program.sandbox)
        step.build(BUILD_SECONDS, folder / "tools" if program.sandbox else None, key="prebuild")

    with snapshot.snapshot_members(digest) as members:
        files = digest_of(inputs(members))
    given = (files, manifest, python and python.path.name, bool(program.sandbox))
    cache.lease(key := cache.bot_key(hashlib.sha256(msgspec.json.encode(given)).hexdigest()))
    return cache.made_once("builds", f"{key}-prebuilt", make)


def _copy(prebuilt: cache.CachedFolder, part: str, target: Path, sandbox: Sandbox | None) -> None:
    source = prebuilt.path / part
    if not sandbox:
        shutil.copytree(source, target, dirs_exist_ok=True, ignore_dangling_symlinks=True)
        return
    # In the sandbox, since a stranger's command may have left links and pipes there.
    failure, output = spawn(
        ["cp", "-a", f"{source}/.", "."],
        cwd=target,
        env={},
        sandbox=sandbox,
        readable=[source],
        writable=[target],
        building=True,
    ).run_to_end(_COPY_SECONDS)
    if failure and not prebuilt.is_whole():
        raise MachineError(f"{source} was deleted while in use. Run the command again.")
    if failure:
        raise BuildError(with_output(f"Its prebuild's files cannot be copied: {failure}.", output))

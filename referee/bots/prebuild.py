"""`prebuild`: the part of a build that an edit of the bot does not repeat.

It runs in a folder that holds only its `prebuild_files`, and is cached under a hash of all that it
was given. So bots share a result only if each would have made it alike, and as every build gets a
copy, no bot can change what another is built from.
"""

import hashlib
import shutil
import time
from pathlib import Path

import msgspec

from referee.bots.archive import Member, digest_of, extract
from referee.bots.cache import remove_folder
from referee.bots.cached_folder import CachedFolder, made_once
from referee.bots.errors import BuildError, with_output
from referee.bots.leases import bot_key, lease
from referee.bots.manifest import Manifest
from referee.bots.portability import adapt_files
from referee.bots.program import Program
from referee.bots.snapshot import snapshot_members
from referee.errors import MachineError
from referee.process import Sandbox, spawn

_COPY_SECONDS = 120


def build_after_prebuild(program: Program, digest: str, seconds: float) -> None:
    began = time.monotonic()
    prebuilt = _prebuilt(program, digest, seconds)
    seconds = max(1, round(seconds - (time.monotonic() - began)))
    _copy(prebuilt, "files", program.folder, program.sandbox)
    if not program.sandbox:  # where tools such as Go have the user's own cache
        program.build(seconds)
        return
    tool_cache = program.folder.with_name(f"{program.folder.name}-tools")
    remove_folder(tool_cache)
    tool_cache.mkdir()
    try:
        _copy(prebuilt, "tools", tool_cache, program.sandbox)
        program.build(seconds, tool_cache)
    finally:
        remove_folder(tool_cache)


def _prebuilt(program: Program, digest: str, seconds: float) -> CachedFolder:
    whole = program.manifest
    manifest = Manifest(run=whole.prebuild, prebuild=whole.prebuild, env=whole.env)
    python = program.python if manifest.uses_python else None

    def inputs(members: list[Member]) -> list[Member]:
        named = tuple(f"{name}/" for name in whole.prebuild_files)
        return [member for member in members if f"{member.name}/".startswith(named)]

    def make(folder: Path) -> None:
        for part in ("files", "tools"):
            (folder / part).mkdir(parents=True)
        with snapshot_members(digest) as members:
            for member in inputs(members):
                extract(member, folder / "files")
        adapt_files(folder / "files", manifest)
        step = Program(manifest, folder / "files", python, program.sandbox)
        step.build(seconds, folder / "tools" if program.sandbox else None, key="prebuild")

    with snapshot_members(digest) as members:
        files = digest_of(inputs(members))
    given = (files, manifest, python and python.files.path.name, bool(program.sandbox))
    lease(key := bot_key(hashlib.sha256(msgspec.json.encode(given)).hexdigest()))
    return made_once("builds", f"{key}-prebuilt", make)


def _copy(prebuilt: CachedFolder, part: str, target: Path, sandbox: Sandbox | None) -> None:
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

"""A game's files. They are snapshotted, cached and built as a bot's are."""

import json
from collections.abc import Sequence
from pathlib import Path

from referee.bots.archive import MAX_BYTES, Member, name_of_file, name_problem
from referee.bots.build import Program, prepare
from referee.bots.cache import writing_the_cache
from referee.bots.manifest import MAX_MANIFEST_BYTES
from referee.bots.selection import Selection, file_member
from referee.bots.snapshot import cache_archive, snapshot_members, spelling_of
from referee.errors import InputError
from referee.loaders.manifest import GAME_FILE, GameManifest, parse_game_manifest
from referee.process import Sandbox
from referee.text import MIB, printable

WHAT_A_GAME_IS = f"A game is a Python file, or a folder with a {GAME_FILE}."


def snapshot_game(path: Path) -> str:
    """Put a file or a folder in the cache, and return its digest."""
    if path.is_file() and spelling_of(GAME_FILE, [path.name]):
        path = path.parent
    label = printable(str(path))
    members = _of_folder(path, label) if path.is_dir() else _of_file(path, label)
    _manifest_among(members, f"{label}/{GAME_FILE}")
    return cache_archive(members, label)


def game_manifest(digest: str) -> GameManifest:
    with snapshot_members(digest) as members:
        return _manifest_among(members, GAME_FILE)


def prepare_game(
    digest: str, *, sandbox: Sandbox | None, wheelhouse: Path | None = None
) -> Program:
    """Unpacked and built. Raises as `prepare` does for a bot."""
    manifest = game_manifest(digest).program
    return prepare(digest, sandbox=sandbox, wheelhouse=wheelhouse, game=manifest)


def _of_file(path: Path, label: str) -> list[Member]:
    if path.suffix.lower() != ".py" or not path.is_file():
        raise InputError(f"{label}: this is not a game. {WHAT_A_GAME_IS}")
    script = file_member(path, name_of_file(path))._replace(executable=False)
    if problem := name_problem(script.name):
        raise InputError(f"{label} {problem}. Rename it.")
    if script.size > MAX_BYTES:
        raise InputError(f"{label}: larger than the limit of {MAX_BYTES // MIB} MiB for a game.")
    line = f"python = {json.dumps(script.name, ensure_ascii=False)}\n"
    return [script, Member.holding(GAME_FILE, line.encode())]


def _of_folder(folder: Path, label: str) -> list[Member]:
    with writing_the_cache():
        # First, since a folder that is no game may be huge.
        names = [name_of_file(path) for path in folder.glob("[gG]*")]
        members = Selection(folder, label, "game").members if spelling_of(GAME_FILE, names) else []
    by_name = {member.name: member for member in members}
    if not (spelling := spelling_of(GAME_FILE, by_name)):
        raise InputError(f"{label}: it has no {GAME_FILE}. {WHAT_A_GAME_IS}")
    manifest = by_name.pop(spelling)._replace(name=GAME_FILE, executable=False)
    return [*by_name.values(), manifest]


def _manifest_among(members: Sequence[Member], source: str) -> GameManifest:
    by_name = {member.name: member for member in members}
    with by_name[GAME_FILE].open() as file:
        data = file.read(MAX_MANIFEST_BYTES + 1)
    return parse_game_manifest(data, source, by_name)

"""A game's files. They are snapshotted, cached and built as a bot's are."""

import json
import logging
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import IO

from referee.bots.archive import MAX_BYTES, Member, name_of_file, name_problem, pack
from referee.bots.build import prepare
from referee.bots.cache import writing_the_cache
from referee.bots.game_manifest import GameManifest, parse_game_manifest
from referee.bots.process.sandbox import Sandbox
from referee.bots.process.start import Origin
from referee.bots.program import Program
from referee.bots.python_env import REQUIREMENTS_FILE
from referee.bots.selection import IGNORE_FILE, Selection, file_member, ignore_rules
from referee.bots.snapshot import SCRIPT_SUFFIXES, cache_archive, snapshot_members, spelling_of
from referee.errors import InputError
from referee.games.loader import GAME_FILE, WHAT_A_GAME_IS
from referee.rules.spec import GameSpec
from referee.text import MIB, printable, shortened
from referee.toml import require_small

_MAX_MANIFEST_KIB = 16  # with the text of its rules


def snapshot_game(path: Path, contest_files: Sequence[Path] = ()) -> str:
    """Put a file or a folder in the cache, and return its digest.

    A folder that has one of `contest_files` is the organiser's too, so not all of it is the game.
    """
    if path.is_file() and spelling_of(GAME_FILE, [path.name]):
        path = path.parent
    label = printable(str(path))
    members = _of_folder(path, label) if path.is_dir() else _of_file(path, label)
    manifest = _manifest_among(members, f"{label}/{GAME_FILE}")
    if any(file.resolve().is_relative_to(path.resolve()) for file in contest_files):
        members = _in_use(members, manifest, path)
    return cache_archive(members, label)


def game_manifest(digest: str) -> GameManifest:
    with snapshot_members(digest) as members:
        return _manifest_among(members, GAME_FILE)


def pack_public_files(digest: str, target: IO[bytes]) -> None:
    with snapshot_members(digest) as members:
        public = _manifest_among(members, GAME_FILE).public
        pack([member for member in members if member.name in public], target)


def game_origin(game: GameSpec | None) -> Origin:
    """One that is installed as a package has been trusted with more than the sandbox withholds."""
    return Origin.OWN if game and game.archive else Origin.HOUSE


def prepare_game(digest: str, *, sandbox: Sandbox | None, wheelhouse: str | None = None) -> Program:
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
    require_small(manifest.size, _MAX_MANIFEST_KIB, f"{label}/{GAME_FILE}")
    return [*by_name.values(), manifest]


def _in_use(members: list[Member], manifest: GameManifest, folder: Path) -> list[Member]:
    """The public files, those asked for with `!`, and whatever these name or import in turn."""
    is_ignored = ignore_rules(folder, str(folder))
    wanted = {*manifest.public, REQUIREMENTS_FILE}
    kept = [one for one in members if one.name in wanted or is_ignored(one.name) is False]
    names = {member.name for member in kept}
    others: dict[str, list[Member]] = {}  # by the file or folder at the top
    for member in members:
        if member.name not in names:
            others.setdefault("".join(member.name.partition("/")[:2]), []).append(member)
    for member in kept:  # which grows
        with member.open() as file:
            text = file.read(MIB).decode(errors="replace")
        for top in [top for top in others if _is_named(top, text)]:
            kept += others.pop(top)
    if others:
        logging.getLogger(__name__).warning(
            "The game shares its folder with the contest, so it is taken to be only: %s. To add a "
            "file, write its name after a ! in %s.",
            printable(shortened(", ".join(sorted({one.name.split("/")[0] for one in kept})), 500)),
            IGNORE_FILE,
        )
    return kept


def _is_named(top: str, code: str) -> bool:
    """`top` is the name of a file, or ends in a slash."""
    if (stem := PurePosixPath(top).stem) not in code:
        return False
    name, module = re.escape(top.rstrip("/")), re.escape(stem)
    is_plain_word = top.endswith("/") or "." not in top  # which prose may have by chance
    ways = [rf"""["'/]{name}["'/]""" if is_plain_word else rf"(?<![\w.-]){name}(?![\w-])"]
    if top.endswith(("/", *SCRIPT_SUFFIXES)):
        ways += [rf"^[ \t]*(import|from) .*\b{module}\b", rf"""\./{module}["']"""]
    return bool(re.search("|".join(ways), code, re.MULTILINE))


def _manifest_among(members: Sequence[Member], source: str) -> GameManifest:
    by_name = {member.name: member for member in members}
    with by_name[GAME_FILE].open() as file:
        data = file.read(MIB)
    return parse_game_manifest(data, source, by_name)

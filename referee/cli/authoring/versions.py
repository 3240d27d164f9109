"""An author's bots outside any tournament: finding, storing, exporting and comparing them."""

import difflib
import io
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from referee.arena.job import Entrant, LaunchOptions
from referee.bots.archive import Member, digest_of, system_spelling
from referee.bots.cache import scratch_folder
from referee.bots.process.start import Origin, check_confinement, is_confined
from referee.bots.snapshot import manifest_of, snapshot_members, take_snapshot, unpack_snapshot
from referee.bots.starters import copy_tree, refuse_clashes, writing_in
from referee.errors import InputError
from referee.games.registry import DEFAULT_GAME, GAMES
from referee.match.conditions import MatchConditions
from referee.results.config import TournamentConfig
from referee.results.store import Store, bots
from referee.rules.spec import GameSpec
from referee.text import MIB, decode
from referee.tournament.entrants import Candidate, find_candidates
from referee.tournament.game_choice import is_known, recorded_game_origin
from referee.tournament.read_config import read_config

_MOST_BYTES = MIB
_MOST_LINES = 10_000  # difflib's time can grow with the square of this


class Added(msgspec.Struct, frozen=True):
    name: str
    version: int
    digest: str
    new: bool  # False if these files were a version already
    left_out: tuple[str, ...]


class Exported(msgspec.Struct, frozen=True):
    name: str
    version: int
    digest: str
    folder: str
    files: int


class FileChange(msgspec.Struct, frozen=True):
    path: str
    status: Literal["added", "removed", "changed"]
    diff: str


def add_bots(
    db: Path, references: Sequence[str], say: Callable[[str], None], note: str | None = None
) -> list[Added]:
    """Make each the latest version of its name: all of them, or none."""
    with Store(db) as store:
        candidates = find_candidates(store, references, note=say)
    if any(candidate.params for candidate in candidates):
        raise InputError("parameters are not stored with a bot. Give them when it plays.")
    with Store(db, create=True) as store, store.transaction():
        return [_add(store, candidate, note) for candidate in candidates]


def _add(store: Store, candidate: Candidate, note: str | None) -> Added:
    known = bots.find_version(store, candidate.name, candidate.digest)
    owner, in_bulk = known.owner if known else None, candidate.origin is Origin.BULK
    bot = bots.add_bot(store, candidate.name, candidate.digest, owner, in_bulk=in_bulk)
    if note is not None:
        bots.set_note(store, bot.id, note)
    return Added(bot.name, bot.version, bot.digest, known is None, candidate.left_out)


def export_bot(db: Path, reference: str, folder: Path) -> Exported:
    """Beside anything that the folder holds: all of the files, or none."""
    with Store(db) as store:
        bot = bots.find_bot(store, reference) or bots.get_bot(store, reference)
        bots.restore_archive(store, bot.digest)
    with snapshot_members(bot.digest) as members:
        files = [member for member in members if not member.name.endswith("/")]
    with scratch_folder() as scratch:
        unpack_snapshot(bot.digest, draft := scratch / "bot")
        with writing_in(folder, "a bot"):
            refuse_clashes(folder, [path.name for path in draft.iterdir()])
            copy_tree(draft, folder)
            for path in (folder / system_spelling(m.name) for m in files if m.executable):
                path.chmod(path.stat().st_mode | 0o111)
    return Exported(bot.name, bot.version, bot.digest, str(folder), len(files))


def files_digest(store: Store, reference: str) -> str:
    """Of a stored version or a path, whose files are then in the cache. Nothing is stored."""
    if os.path.lexists(reference):
        return take_snapshot(Path(reference)).digest
    digest = bots.get_bot(store, reference).digest
    bots.restore_archive(store, digest)
    return digest


def stored_name(store: Store, reference: str) -> str:
    """The reference itself, or if it is the path of a bot, the name that the bot goes by."""
    if os.path.lexists(reference) and not bots.find_bot(store, reference):
        return take_snapshot(Path(reference)).name
    return reference


def changed_files(old_digest: str, new_digest: str) -> list[FileChange]:
    with snapshot_members(old_digest) as before, snapshot_members(new_digest) as after:
        old, new = ({each.name: each for each in members} for members in (before, after))
        changes = (_change(path, old.get(path), new.get(path)) for path in sorted({*old, *new}))
        return list(filter(None, changes))


def _change(path: str, old: Member | None, new: Member | None) -> FileChange | None:
    if old and new and digest_of([old]) == digest_of([new]):
        return None
    status: Literal["added", "removed", "changed"] = (
        "changed" if old and new else "added" if new else "removed"
    )
    name = path.replace("\n", "\\n")
    before, after = _lines(old), _lines(new)
    if before is None or after is None:
        return FileChange(path, status, f"{name}: {status} (binary, or too long to show)\n")
    labels = f"a/{name}" if old else "/dev/null", f"b/{name}" if new else "/dev/null"
    text = "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
        for line in difflib.unified_diff(before, after, *labels)
    )
    if old and new and old.executable != new.executable:
        text += f"{name}: {'now' if new.executable else 'no longer'} executable\n"
    unseen = "only its line endings or encoding changed" if old and new else f"{status} (empty)"
    return FileChange(path, status, text or f"{name}: {unseen}\n")


def _lines(member: Member | None) -> list[str] | None:
    """None if they are not to be shown."""
    if member is None:
        return []
    if member.size > _MOST_BYTES:
        return None
    with member.open() as file:
        text = decode(file.read())
    return None if "\0" in text or text.count("\n") > _MOST_LINES else list(io.StringIO(text))


def find_single_bot(
    db: Path, reference: str, config: TournamentConfig, game: GameSpec | None = None
) -> Entrant:
    """It may be a house bot of `game`, which is then trusted no more than that game."""
    game = game or GAMES[DEFAULT_GAME].declaration()
    with Store(db) as store:
        bot, *others = find_candidates(store, [reference], game=game)
        if bot.origin is Origin.OWN and bot.name in game.bots and game.archive:
            bot = replace(bot, origin=recorded_game_origin(store, game))
    if others:
        raise InputError(f"{reference} matches {len(others) + 1} bots. Name one.")
    check_confinement(config.launch_options(db).sandbox, config.sandbox, [bot.origin])
    return bot.entrant(0, game, config.sandbox)


def game_launch_options(
    db: Path, config: TournamentConfig, origins: Collection[Origin]
) -> LaunchOptions:
    """For games of these origins, which are about to be run."""
    launching = config.launch_options(db)
    check_confinement(launching.sandbox, config.sandbox, origins)
    return replace(launching, sandbox_game=any(is_confined(one, config.sandbox) for one in origins))


def claimed_settings(
    db: Path, bot: Entrant, flags: Mapping[str, Any], note: Callable[[str], None]
) -> list[MatchConditions]:
    """One for each game that the bot claims, of those that are at hand."""
    claimed = manifest_of(bot.digest).games
    if "options" in flags and len(claimed) > 1:
        raise InputError("--option belongs to one game. Name it with --game.")
    with Store(db) as store:
        games = [game for game in claimed if is_known(store, game)]
    if missing := ", ".join(game for game in claimed if game not in games):
        problem = (
            f"{bot.label} plays {missing}, which is neither installed nor in {db}. To check it "
            "there, name the game's file or folder with --game."
        )
        if not games:
            raise InputError(problem)
        note(problem)
    return [read_config(None, {**flags, "game": game}, db).setting for game in games]

"""Storing the bots that an author names, and getting their files back."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec

from referee.bots.archive import system_spelling
from referee.bots.cache import scratch_folder
from referee.bots.snapshot import snapshot_members, take_snapshot, unpack_snapshot
from referee.errors import InputError
from referee.process import Origin
from referee.store import Store, bots, notes
from referee.tournament.entry.entrants import Candidate, find_candidates
from referee.workshop.new_folder import copy_tree, refuse_clashes, writing_in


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
        notes.set_note(store, bot.id, note)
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

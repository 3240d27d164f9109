"""Storing the bots that an author names."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec

from referee.bots.snapshot import take_snapshot
from referee.errors import InputError
from referee.store import Store, bots
from referee.tournament.entrants import Candidate, find_candidates


class Added(msgspec.Struct, frozen=True):
    name: str
    version: int
    digest: str
    new: bool  # False if these files were a version already
    left_out: tuple[str, ...]


def add_bots(db: Path, references: Sequence[str], note: Callable[[str], None]) -> list[Added]:
    """Make each the latest version of its name: all of them, or none."""
    with Store(db) as store:
        candidates = find_candidates(store, references, note=note)
    if any(candidate.params for candidate in candidates):
        raise InputError("parameters are not stored with a bot. Give them when it plays.")
    with Store(db, create=True) as store, store.transaction():
        return [_add(store, candidate) for candidate in candidates]


def _add(store: Store, candidate: Candidate) -> Added:
    known = bots.find_version(store, candidate.name, candidate.digest)
    bot = bots.add_bot(store, candidate.name, candidate.digest, known.owner if known else None)
    return Added(bot.name, bot.version, bot.digest, known is None, candidate.left_out)


def stored_name(store: Store, reference: str) -> str:
    """The reference itself, or if it is the path of a bot, the name that the bot goes by."""
    if os.path.lexists(reference) and not bots.find_bot(store, reference):
        return take_snapshot(Path(reference)).name
    return reference

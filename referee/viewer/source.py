"""Fetching a replay, apart from showing it."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from referee.match.replay_file import read_replay_file
from referee.store import Store, matches
from referee.viewer.frames import Logs


class Source(NamedTuple):
    name: str  # for messages and titles
    text: str
    logs: Logs


def match_id(what: str) -> int | None:
    """None if `what` is no number, and so names a file."""
    return int(what) if what.isascii() and what.isdigit() and len(what) < 100 else None


def fetch(what: str, db: Path) -> Source:
    """A stored match if `what` is a number, and otherwise a file."""
    if (number := match_id(what)) is not None:
        with Store(db) as store, store.snapshot():
            return stored(store, number)
    return Source(what, read_replay_file(Path(what)), {})


def stored(store: Store, match: int, *, with_logs: bool = True) -> Source:
    text = matches.replay_text(store, match)
    logs: dict[int, dict[int, str]] = defaultdict(lambda: defaultdict(str))
    for seat, chunks in matches.match_logs(store, match).items() if with_logs else ():
        for chunk in chunks:
            logs[seat][chunk.turn] += chunk.text
    return Source(f"match {match}", text, logs)

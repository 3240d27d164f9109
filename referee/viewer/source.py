"""A replay to show, wherever it came from."""

from collections import defaultdict
from typing import NamedTuple

from referee.store import Store, matches
from referee.viewer.frames import Logs


class Source(NamedTuple):
    name: str  # for messages and titles
    text: str
    logs: Logs


def match_id(what: str) -> int | None:
    """None if `what` is no number, and so names a file."""
    return int(what) if what.isascii() and what.isdigit() and len(what) < 100 else None


def stored(store: Store, match: int, *, with_logs: bool = True) -> Source:
    text = matches.replay_text(store, match)
    logs: dict[int, dict[int, str]] = defaultdict(lambda: defaultdict(str))
    for seat, chunks in matches.match_logs(store, match).items() if with_logs else ():
        for chunk in chunks:
            logs[seat][chunk.turn] += chunk.text
    return Source(f"match {match}", text, logs)

"""A replay to show, wherever it came from."""

from collections import defaultdict
from typing import NamedTuple

from referee.errors import InputError
from referee.store import Store, matches
from referee.store.report_queries import setting_of_match
from referee.viewer.playback import LogsBySeat


class Source(NamedTuple):
    name: str  # for messages and titles
    text: str
    logs: LogsBySeat


class OutsideMatch(InputError):
    """A stored match that has no steps. In their place is what its referee wrote to `{log}`."""

    def __init__(self, match: int, game: str, log: str) -> None:
        super().__init__(
            f"match {match} was played by the outside referee of {game}, so it has no steps to "
            "show or to check."
        )
        self.game, self.log = game, log


def match_id(what: str) -> int | None:
    """None if `what` is no number, and so names a file."""
    return int(what) if what.isascii() and what.isdigit() and len(what) < 100 else None


def stored(store: Store, match: int, *, with_logs: bool = True) -> Source:
    text = matches.replay_text(store, match)
    setting = setting_of_match(store, match)
    if setting.rules.is_outside:
        raise OutsideMatch(match, setting.game, text)
    logs: dict[int, dict[int, str]] = defaultdict(lambda: defaultdict(str))
    for seat, chunks in matches.match_logs(store, match).items() if with_logs else ():
        for chunk in chunks:
            logs[seat][chunk.turn] += chunk.text
    return Source(f"match {match}", text, logs)

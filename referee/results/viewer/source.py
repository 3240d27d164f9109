"""A replay to show, wherever it came from."""

from typing import NamedTuple

from referee.errors import InputError
from referee.results.store import Store, matches
from referee.results.store.disclosure import Disclosure
from referee.results.viewer.frames import LogsBySeat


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


def stored(store: Store, match: int, disclosure: Disclosure | None = None) -> Source:
    """With no `disclosure` it is whole, for the organiser's own eyes."""
    setting = matches.setting_of_match(store, match)
    if setting.rules.is_outside:
        raise OutsideMatch(match, setting.game, matches.replay_text(store, match))
    text = disclosure.replay(match) if disclosure else matches.replay_text(store, match)
    logs = disclosure.printed(match) if disclosure else matches.match_logs(store, match)
    return Source(f"match {match}", text, logs)

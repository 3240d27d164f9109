"""The table of an open game at one moment: its picture, its rows of cards, or its seats' views."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from referee.games.classics.drawing import CARD_ROWS, CardRow
from referee.match.conditions import MatchConditions
from referee.match.messages import read_json
from referee.match.tick_update import NO_VIEW
from referee.results.viewer.json_layout import laid_out
from referee.text import printable

_SVG_ROOT = re.compile(r"\s*+(?:(?:<\?[^>]*+>|<!(?>--.*?-->|[^>]*+>))\s*+)*+<svg(?=[\s>])", re.S)
_SVG_NAMESPACE = "http://www.w3.org/2000/svg"


class OpenScene(msgspec.Struct, frozen=True):
    states: dict[int, msgspec.Raw]  # by seat: the views that the watcher knows, as JSON
    picture: str | None = None
    rows: Sequence[CardRow] = ()  # of a built-in card game


class Told(NamedTuple):
    seats: tuple[int, ...]
    value: msgspec.Raw


class Sheet(NamedTuple):
    """A block of text to show in a fixed-width font."""

    title: str
    text: str


def card_game(setting: MatchConditions) -> str:
    """The game's name if it is drawn as rows of cards. A user's game of that name is not."""
    return setting.game if setting.declaration is None and setting.game in CARD_ROWS else ""


def svg_document(picture: str | None) -> str | None:
    """The picture as a file that a browser can show, or None if it is not SVG."""
    if not (picture and (root := _SVG_ROOT.match(picture))):
        return None
    start, rest = picture[: root.end()].lstrip(), picture[root.end() :]
    if re.search(r"\sxmlns\s*=", rest.partition(">")[0]):
        return start + rest
    return f'{start} xmlns="{_SVG_NAMESPACE}"{rest}'


def sheets(scene: OpenScene, players: int) -> list[Sheet]:
    """The picture if it is text, and otherwise each different view."""
    if scene.picture and not svg_document(scene.picture):
        return [Sheet("", _as_block(scene.picture))]
    sharers: dict[bytes, list[int]] = defaultdict(list)
    for seat, state in scene.states.items():
        if state != NO_VIEW:
            sharers[bytes(state)].append(seat)
    return [
        Sheet(
            f"Shown to {seats_named(seats, players)}",
            _as_block(laid_out(read_json(msgspec.Raw(state)))),
        )
        for state, seats in sharers.items()
    ]


def seats_named(seats: Sequence[int], players: int) -> str:
    if len(seats) == 1:
        return f"seat {seats[0]}"
    return "every seat" if len(seats) == players else f"seats {', '.join(map(str, seats))}"


def _as_block(text: str) -> str:
    return printable(text.replace("\r\n", "\n")).expandtabs(4).strip("\n")

"""What the two encodings share. `referee.match.messages` has what the referee sends."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from msgspec.structs import asdict

from referee.games.tic.actions import Action
from referee.games.tic.cards import DECK, HIDDEN, Card
from referee.games.tic.game import View
from referee.match.messages import End, Start, TurnMessage

MESSAGE_LIMIT = 64 * 1024

Response = Start | TurnMessage | End


class Hello(NamedTuple):
    token: str = ""


class Answer(NamedTuple):
    id: int
    action: Action


Request = Hello | Answer


class ProtocolError(Exception):
    """A bot broke the protocol. The message says how, and what its author should do."""


def view_fields(view: View) -> dict[str, Any]:
    """Under the names of table.proto."""
    fields = asdict(view)
    # An encoder takes several times as long over a `Card` as over a plain number.
    fields["hand"], fields["centre"] = [*map(_number, view.hand)], [*map(_number, view.centre)]
    if view.open_hands:
        fields["open_hands"] = [{"cards": [*map(_number, hand)]} for hand in view.open_hands]
    return fields


_number = {card: int(card) for card in (*DECK, HIDDEN)}.__getitem__
_card = {int(card): card for card in (*DECK, HIDDEN)}.__getitem__


def cards(numbers: Iterable[int]) -> tuple[Card, ...]:
    return tuple(map(_card, numbers))

"""What the referee tells a seat. protos/referee/v1/table.proto explains each field."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import asdict

from referee.games.tic.actions import Action
from referee.games.tic.cards import DECK, HIDDEN, Card
from referee.games.tic.game import View
from referee.match.conditions import Clock
from referee.match.tick_update import Score
from referee.rules.options import OptionValue

NO_CARDS = View((), (), ())  # the `view` in an open game


class Start(msgspec.Struct, frozen=True, omit_defaults=True):
    game: str
    seat: int
    players: int
    seed: int
    move_ms: int
    clock: Clock
    options: dict[str, OptionValue]
    params: dict[str, str]
    tick_ms: int
    bank_ms: int = 0


class Event(msgspec.Struct, frozen=True, omit_defaults=True):
    """A seat's step, or else something that an open game tells this seat: then `action` is None."""

    tick: int
    seat: int
    action: Action | None
    outcome: str
    tell_json: msgspec.Raw | None = None

    @property
    def tell(self) -> Any:
        return read_json(self.tell_json)


class TurnMessage(msgspec.Struct, frozen=True):
    id: int
    tick: int
    view: View
    events: list[Event]
    legal: list[Action]
    last_think_us: int
    bank_ms: int | None = None  # None if the match has no bank
    state_json: msgspec.Raw | None = None  # None in a TIC game

    def deadline_ms(self, move_ms: int) -> int:
        """The most think time for this turn; 0 if there is no deadline."""
        return move_ms and move_ms + (self.bank_ms or 0)


class End(msgspec.Struct, frozen=True):
    ranks: tuple[int, ...]
    scores: tuple[Score, ...]
    reason: str
    events: list[Event]
    state_json: msgspec.Raw | None = None  # None in a TIC game

    @property
    def state(self) -> Any:
        return read_json(self.state_json)


def read_json(text: msgspec.Raw | None) -> Any:
    return None if text is None else msgspec.json.decode(text)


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

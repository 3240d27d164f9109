"""What the referee tells a seat. protos/referee/v1/table.proto explains each field."""

from typing import Any

import msgspec

from referee.games.tic.actions import Action
from referee.games.tic.game import View
from referee.match.position import Score
from referee.match.setting import Clock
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

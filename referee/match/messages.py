"""What the referee and a bot tell each other. protos/referee/v1/table.proto explains each field."""

from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any, NamedTuple

import msgspec

from referee.match.actions import Action
from referee.match.adjudication import Evaluation
from referee.match.conditions import Clock
from referee.match.tick_update import Score
from referee.rules.spec import OptionValue

MESSAGE_LIMIT = 64 * 1024  # of what a bot sends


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


class Event(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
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
    view: Any  # None unless the game has `TypedMessages`
    events: list[Event]
    legal: list[Action]
    last_think_us: int
    bank_ms: int | None = None  # None if the match has no bank
    state_json: msgspec.Raw | None = None  # None if the game has `TypedMessages`
    time_left_ms: Sequence[int] = ()  # by seat, if any seat has a time control
    increment_ms: Sequence[int] = ()

    @property
    def has_clock(self) -> bool:
        """Whether there is a time control, and this seat has time to share out among its moves."""
        return bool(self.time_left_ms) and self.bank_ms is not None

    def deadline_ms(self, move_ms: int) -> int:
        """The most think time for this turn; 0 if there is no deadline."""
        return move_ms and move_ms + (self.bank_ms or 0)


class End(msgspec.Struct, frozen=True):
    ranks: tuple[int, ...]
    scores: tuple[Score, ...]
    reason: str
    events: list[Event]
    state_json: msgspec.Raw | None = None  # None if the game has `TypedMessages`

    @property
    def state(self) -> Any:
        return read_json(self.state_json)


Response = Start | TurnMessage | End


class Hello(NamedTuple):
    token: str = ""


class Answer(NamedTuple):
    id: int
    action: Action
    evaluation: Evaluation | None = None  # only from an engine


Request = Hello | Answer


class ProtocolError(Exception):
    """A bot broke the protocol. The message says how, and what its author should do."""


class Turn(msgspec.Struct, frozen=True):
    """A turn as a bot in Python receives it. The kit gives editors its exact types."""

    id: int
    tick: int
    view: Any  # in a TIC game, a `View`
    events: list[Event]  # since the last turn
    legal: list[Action]
    last_think_us: int
    start: Start  # the game, this seat, the options and the bot's parameters
    history: list[Event]  # every event of the match so far
    random: Random  # seeded from `start.seed`, so that a lockstep match repeats
    state: Any = None  # in an open game, in place of `view`
    bank_ms: int = 0  # what is left of the extra think time
    time_left_ms: Sequence[int] = ()  # by seat, if any seat has a time control
    increment_ms: Sequence[int] = ()  # by seat: what each move adds to that
    sampler: "Sampler | None" = None  # from the kit, which knows the games
    earlier_json: Sequence[msgspec.Raw] = ()

    def earlier_states(self) -> Iterator[Any]:
        """The `state` of this seat's turns before this one, latest first, as far back as 100."""
        return map(read_json, self.earlier_json)

    def samples(self, count: int) -> Iterator[Any]:
        """Each a `Simulation` at this turn, with a guess for all that the seat cannot see."""
        assert self.sampler, "only a turn from the kit has samples"
        return self.sampler(self, count)


Sampler = Callable[[Turn, int], Iterator[Any]]


def read_json(text: msgspec.Raw | None) -> Any:
    return None if text is None else msgspec.json.decode(text)

"""A turn as a Python bot receives it."""

import copy
from collections.abc import Callable, Iterator
from random import Random
from typing import TYPE_CHECKING, Any, Self

import msgspec

from referee.games.tic.actions import Action
from referee.games.tic.game import View
from referee.match import messages
from referee.match.messages import Event, Start

if TYPE_CHECKING:
    from referee.kit.simulation import Simulation


class Turn(msgspec.Struct, frozen=True):
    id: int
    tick: int
    view: View
    events: list[Event]  # since the last turn
    legal: list[Action]
    last_think_us: int
    start: Start  # the game, this seat, the options and the bot's parameters
    history: list[Event]  # every event of the match so far
    random: Random  # seeded from `start.seed`, so that a lockstep match repeats
    state: Any = None  # in an open game, in place of `view`
    bank_ms: int = 0  # what is left of the extra think time

    def samples(self, count: int) -> Iterator["Simulation"]:
        """Matches that stand at this turn, with hidden cards that fit all the seat has seen."""
        from referee.kit.sampling import samples

        return samples(self, count)


Bot = Callable[[Turn], Action]


class SeatMemory:
    """One seat's memory of one match."""

    def __init__(self, start: Start, history: list[Event] | None = None) -> None:
        self._start = start
        self._history = history or []
        self.random = Random(start.seed)

    def take(self, turn: messages.TurnMessage) -> Turn:
        self._history = self._history + turn.events  # a new list: a bot may keep its old turns
        return Turn(
            turn.id,
            turn.tick,
            turn.view,
            turn.events,
            turn.legal,
            turn.last_think_us,
            self._start,
            self._history,
            self.random,
            messages.read_json(turn.state_json),
            turn.bank_ms or 0,
        )

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.random = copy.copy(self.random)
        return twin

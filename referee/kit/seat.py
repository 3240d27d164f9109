"""One seat's memory of one match, which turns the referee's messages into a bot's turns."""

import copy
from random import Random
from typing import Any, Self

from referee.games.tic.actions import View
from referee.match.messages import Event, Sampler, Start, Turn, TurnMessage, read_json

_NO_CARDS = View((), (), ())  # the `view` in an open game


class SeatMemory:
    def __init__(
        self, start: Start, sampler: Sampler | None = None, history: list[Event] | None = None
    ) -> None:
        self._start, self._sampler = start, sampler
        self._history = history or []
        self.random = Random(start.seed)

    def take(self, turn: TurnMessage) -> Any:
        """As a `kit.Turn`, whose type cannot be named from here."""
        self._history = self._history + turn.events  # a new list: a bot may keep its old turns
        return Turn(
            turn.id,
            turn.tick,
            turn.view or _NO_CARDS,
            turn.events,
            turn.legal,
            turn.last_think_us,
            self._start,
            self._history,
            self.random,
            read_json(turn.state_json),
            turn.bank_ms or 0,
            turn.time_left_ms,
            turn.increment_ms,
            self._sampler,
        )

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.random = copy.copy(self.random)
        return twin

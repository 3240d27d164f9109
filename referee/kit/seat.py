"""One seat's memory of one match, which turns the referee's messages into a bot's turns."""

import copy
from collections.abc import Sequence
from random import Random
from typing import Any, Self

import msgspec

from referee.games.tic.actions import View
from referee.match.messages import Sampler, Start, Turn, TurnMessage, read_json

_NO_CARDS = View((), (), ())  # the `view` in an open game
_STATES_KEPT = 100


class SeatMemory:
    def __init__(
        self, start: Start, sampler: Sampler | None = None, at: Turn | None = None
    ) -> None:
        """With `at`, it remembers all that came before that turn."""
        self._start, self._sampler = start, sampler
        self._history = at.history[: len(at.history) - len(at.events)] if at else []
        self._states: Sequence[msgspec.Raw] = at.earlier_json if at else ()
        self.random = Random(start.seed)

    def take(self, turn: TurnMessage) -> Any:
        """As a `kit.Turn`, whose type cannot be named from here."""
        self._history = self._history + turn.events  # a new list: a bot may keep its old turns
        earlier = self._states
        if turn.state_json is not None:
            self._states = (turn.state_json.copy(), *earlier[: _STATES_KEPT - 1])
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
            earlier,
        )

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.random = copy.copy(self.random)
        return twin

"""A turn as numbers, and a number as an action.

An encoding is given nothing but the `Turn` that a bot in that seat would get. So an observation
cannot hold a secret, and a trained policy sees the same in a real match.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

import numpy as np
from numpy.typing import NDArray

from referee.errors import InputError
from referee.games.registry import GAMES
from referee.match.actions import WAIT, Action, MalformedAction, Move
from referee.match.messages import Turn
from referee.rules import Game

Numbers = NDArray[np.float32]
Observation = dict[str, NDArray[Any]]


class Encoding(ABC):
    """For one game, number of seats and set of options."""

    def __init__(self, players: int, options: Mapping[str, Any]) -> None:
        self.players, self.options = players, options

    @property
    @abstractmethod
    def action_count(self) -> int: ...

    @abstractmethod
    def actions(self, turn: Turn) -> dict[int, Action]:
        """Those that the seat may take, by number."""

    @abstractmethod
    def features(self, turn: Turn) -> Numbers:
        """Numbers from -1 to 1, always in one shape. A seat that is not moving has no `legal`."""

    def observe(self, turn: Turn, actions: Mapping[int, Action]) -> Observation:
        mask = np.zeros(self.action_count, np.int8)
        mask[list(actions)] = 1
        return {"observation": np.array(self.features(turn), np.float32), "action_mask": mask}


def encoding_for(rules: type[Game], players: int, options: Mapping[str, Any]) -> Encoding:
    if not (rules.encoding_class and GAMES.get(rules.name) is rules):
        return _DeclaredEncoding(rules, players, options)
    rules.require_library()
    encoding: Encoding = resolve_name(rules.encoding_class)(players, options)
    return encoding


class _DeclaredEncoding(Encoding):
    """Of a game that has the static methods `all_moves` and `encode`."""

    def __init__(self, rules: type[Game], players: int, options: Mapping[str, Any]) -> None:
        super().__init__(players, options)
        methods: Any = rules
        if missing := [name for name in ("all_moves", "encode") if not hasattr(rules, name)]:
            raise InputError(
                f"To be trained on, {rules.name} needs the static methods all_moves(players, "
                f"options) and encode(turn). It lacks {' and '.join(missing)}. The first lists "
                "every move there can be, and the second gives numbers from -1 to 1. "
                "`referee game new python DIR` writes a game that has both."
            )
        self._rules, self._encode = rules, methods.encode
        self._shape: tuple[int, ...] | None = None
        listed = list(methods.all_moves(players, options))
        try:
            moves = [*map(Move, listed)]
        except MalformedAction:
            moves = []
        if not moves:
            raise InputError(f"{rules.name}: all_moves must list moves, not {listed!r:.80}.")
        if len(set(moves)) < len(moves):
            raise InputError(f"{rules.name}: all_moves lists a move twice.")
        every: list[Action] = [*moves, *[WAIT] * rules.race]
        self._numbers = {action: number for number, action in enumerate(every)}

    @property
    def action_count(self) -> int:
        return len(self._numbers)

    def actions(self, turn: Turn) -> dict[int, Action]:
        try:
            offered = self._numbers if self._rules.free_moves else turn.legal
            return {self._numbers[action]: action for action in offered}
        except KeyError as error:
            problem = f"the legal move {str(error.args[0])!r:.80} is missing from all_moves"
            raise InputError(f"{self._rules.name}: {problem}. Add it there.") from None

    def features(self, turn: Turn) -> Numbers:
        values = np.asarray(self._encode(turn), np.float32)
        self._shape = self._shape or values.shape
        if not values.ndim or not values.size:
            problem = f"must return a list or an array of numbers, not {values!s:.80}"
        elif values.shape != self._shape:
            problem = f"gave the shape {self._shape}, and now {values.shape}. Pad it to one size"
        elif not (largest := np.abs(values).max()) <= 1:
            problem = f"gave a number of size {largest:g}. Scale its numbers to lie from -1 to 1"
        else:
            return values
        raise InputError(f"{self._rules.name}: encode {problem}.")

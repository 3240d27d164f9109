"""Tries a game with `free_moves` on the kinds of move that a confused bot sends."""

import random
import re
from collections.abc import Mapping, Sequence

from referee.match.actions import LONGEST_MOVE
from referee.match.engine import Engine
from referee.match.tick_update import RefusedMove, SeatMove, TickUpdate
from referee.rules.options import OptionValue

_NONSENSE = ("", " ", "?", "-1", "0", "1.5", "nan", "999999", "a b c", "é", "²", "x" * LONGEST_MOVE)
_TRIES_FOR_EACH_TICK = 3


class OddMoveAccepted(Exception):
    """The game took an odd move as legal, which it is free to do."""


class OddMoveEngine:
    """Offers odd moves before the real ones. As long as they are refused, nothing should change."""

    def __init__(self, engine: Engine, chance: random.Random) -> None:
        self.declaration = engine.declaration
        self.offered = SeatMove(0, "")  # the latest odd move
        self.is_offering = False
        self._engine = engine
        self._chance = chance
        self._made: list[str] = []
        self._first_odd_move = chance.choice((0, 0, 1, 2, 4, 8, 16))

    def start(self, players: int, options: Mapping[str, OptionValue], seed: str) -> TickUpdate:
        return self._engine.start(players, options, seed)

    def play(self, moves: Sequence[SeatMove], faulted: Sequence[int]) -> TickUpdate | RefusedMove:
        if moves and len(self._made) >= self._first_odd_move:
            for _ in range(_TRIES_FOR_EACH_TICK):
                self._offer_odd_move(moves, faulted)
        self._made += [each.move for each in moves]
        return self._engine.play(moves, faulted)

    def _offer_odd_move(self, moves: Sequence[SeatMove], faulted: Sequence[int]) -> None:
        real = self._chance.choice(moves)
        odd = SeatMove(real.seat, self._vary(real.move)[:LONGEST_MOVE])
        if odd == real:
            return
        self.offered, self.is_offering = odd, True
        answer = self._engine.play([odd if each is real else each for each in moves], faulted)
        self.is_offering = False
        if not isinstance(answer, RefusedMove):
            raise OddMoveAccepted

    def _vary(self, move: str) -> str:
        choice = self._chance.choice
        nonsense, parts = choice(_NONSENSE), re.split(r"(\d+|[^\W\d]+)", move)
        if len(parts) > 1 and choice((True, False)):
            parts[choice(range(1, len(parts), 2))] = nonsense  # one of its words or numbers
            return "".join(parts)
        return choice([nonsense, choice(self._made or _NONSENSE), move[:-1], f"{move} {nonsense}"])

"""The positions in a replay, standing in for the game or being checked against it."""

from collections.abc import Mapping, Sequence

import msgspec

from referee.match.engine import Engine
from referee.match.position import Nonsense, Position, RefusedMove, SeatMove, check_position
from referee.rules.options import OptionValue
from referee.rules.spec import GameSpec


class Disagreement(Exception):
    """The replay is wrong at its latest line, or else at this seat's step."""

    def __init__(self, problem: str, seat: int | None = None) -> None:
        super().__init__(problem)
        self.seat = seat


class RecordedEngine:
    """An `Engine` for a replay. Set `recorded` to each position of the file before it is due."""

    def __init__(self, declaration: GameSpec, rules: Engine | None, moves_only: bool) -> None:
        self.declaration = declaration
        self.recorded: Position | None = None
        self._rules = rules
        self._moves_only = moves_only
        self._players = 0

    def start(self, players: int, options: Mapping[str, OptionValue], seed: str) -> Position:
        self._players = players
        return self._answer(self._rules.start(players, options, seed) if self._rules else None, 0)

    def play(self, moves: Sequence[SeatMove], faulted: Sequence[int]) -> Position:
        true = self._rules.play(moves, faulted) if self._rules else None
        if isinstance(true, RefusedMove):
            raise Disagreement(f"the game refuses the move: {true.why}", true.seat)
        return self._answer(true, len(moves))

    def _answer(self, true: Position | None, move_count: int) -> Position:
        if true and self._moves_only:
            return true
        recorded, self.recorded = self.recorded, None
        if recorded is None:
            raise Disagreement("a position must come here")
        try:
            check_position(recorded, self._players, move_count)
        except Nonsense as nonsense:
            raise Disagreement(f"the position is wrong: {nonsense}") from None
        for part in Position.__struct_fields__ if true else ():
            found, expected = (
                msgspec.json.encode(getattr(each, part)) for each in (recorded, true)
            )
            if found != expected and msgspec.json.decode(found) != msgspec.json.decode(expected):
                raise Disagreement(f"the position's {part} should be {expected.decode()[:500]}")
        return true or recorded

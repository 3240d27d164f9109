"""The engine of a game that runs as a program, whose process is kept from match to match."""

from collections.abc import Callable, Mapping, Sequence

from referee.arena.game.process import GameProcess
from referee.match.tick_update import RefusedMove, SeatMove, TickUpdate
from referee.match.wire.game_program import ProgramEngine
from referee.rules.game import GameError
from referee.rules.options import OptionValue
from referee.rules.spec import GameSpec


class ProcessEngine(ProgramEngine):
    """An error ends the process, and the next `start` launches another."""

    def __init__(self, declaration: GameSpec, launch: Callable[[], GameProcess]) -> None:
        super().__init__(declaration, self._exchange)
        self._launch = launch
        self._process: GameProcess | None = None

    def start(self, players: int, options: Mapping[str, OptionValue], seed: str) -> TickUpdate:
        kept = self._process
        try:
            if kept:
                kept.forget_log()
            return super().start(players, options, seed)
        except GameError as error:
            explained = self._give_up(error)
            if not (kept and kept.has_exited):
                raise explained from None
        return self.start(players, options, seed)  # it may have exited after its last match

    def play(self, moves: Sequence[SeatMove], faulted: Sequence[int]) -> TickUpdate | RefusedMove:
        try:
            return super().play(moves, faulted)
        except GameError as error:
            raise self._give_up(error) from None

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.stop()

    def _exchange(self, line: bytes) -> bytes:
        self._process = self._process or self._launch()
        return self._process.send(line)

    def _give_up(self, error: GameError) -> GameError:
        problem = self._process.explain(error.problem) if self._process else error.problem
        self.close()
        return GameError(error.game, problem)

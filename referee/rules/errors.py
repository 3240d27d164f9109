"""The two things that go wrong in a game: a seat breaks the rules, or the game itself breaks."""

import msgspec

from referee.errors import RefereeError
from referee.text import printable


class IllegalAction(Exception):
    """The rules neither allow the action nor give it an outcome. The message is the rule."""


class GameProblem(msgspec.Struct, frozen=True, omit_defaults=True):
    """How a game broke, as plain data that can be sent and stored."""

    message: str
    place: str = ""  # the file and line in the game's code, if they are known
    trace: str = ""  # the game's part of a traceback
    seats: tuple[int, ...] = ()  # whose moves were being applied
    moves: tuple[str, ...] = ()  # one for each of `seats`

    def during(self) -> str:
        """Those moves in words, if there are any."""
        moves = zip(self.seats, self.moves, strict=False)
        return " and ".join(f"seat {seat}'s move {move[:80]!r}" for seat, move in moves)


class GameError(RefereeError):
    """A game raised or answered nonsense. It is never a bot's fault."""

    def __init__(self, game: str, problem: GameProblem) -> None:
        super().__init__(game, problem)
        self.game = game
        self.problem = problem

    def __str__(self) -> str:
        problem, during = self.problem, self.problem.during()
        return printable(
            f"the game {self.game} failed"
            + (f" on {during}" if during else "")
            + (f", at {problem.place}" if problem.place else "")
            + f": {problem.message}"
        )

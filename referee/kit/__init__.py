"""What a Python bot imports. docs/python-kit.md is its manual."""

from typing import TYPE_CHECKING

from referee.loading import without_collecting

with without_collecting():
    from referee.games.tic.actions import Ask, Call, Challenge, Draw, Give, Play, Swap, View
    from referee.games.tic.cards import DECK, TRAITS, Card
    from referee.games.tic.grid_solver import OutOfBudget, solve_grid
    from referee.kit.connection import run
    from referee.match.actions import Action, Move, Resign, Wait
    from referee.match.messages import End, Event, Start
    from referee.rules import IllegalAction

if TYPE_CHECKING:
    from referee.kit.simulation import Simulation, Turn
    from referee.match.record import Result
else:
    from referee.match.messages import Turn

    def __getattr__(name: str) -> type:
        """These load the whole table, which a bot that does not search can start without."""
        if name not in ("Result", "Simulation"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from referee.kit import simulation

        return getattr(simulation, name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = [
    "DECK",
    "TRAITS",
    "Action",
    "Ask",
    "Call",
    "Card",
    "Challenge",
    "Draw",
    "End",
    "Event",
    "Give",
    "IllegalAction",
    "Move",
    "OutOfBudget",
    "Play",
    "Resign",
    "Result",
    "Simulation",
    "Start",
    "Swap",
    "Turn",
    "View",
    "Wait",
    "run",
    "solve_grid",
]

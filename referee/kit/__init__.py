"""What a Python bot imports. docs/python-kit.md is its manual."""

from referee.games.actions import Action, Ask, Call, Challenge, Draw, Give, Play, Swap, Wait
from referee.games.cards import DECK, TRAITS, Card
from referee.games.game import IllegalAction, View
from referee.games.grid_solver import OutOfBudget, solve_grid
from referee.kit.connection import run
from referee.kit.simulation import Simulation
from referee.kit.turn import Turn
from referee.match.messages import End, Event, Start
from referee.match.record import Result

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
    "OutOfBudget",
    "Play",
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

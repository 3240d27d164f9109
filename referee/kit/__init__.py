"""What a Python bot imports. docs/python-kit.md is its manual."""

from referee.games.actions import Action, Ask, Call, Challenge, Draw, Give, Play, Swap, Wait
from referee.games.cards import DECK, TRAITS, Card
from referee.games.game import View
from referee.kit.connection import run
from referee.kit.turn import Turn
from referee.match.messages import End, Event, Start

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
    "Play",
    "Start",
    "Swap",
    "Turn",
    "View",
    "Wait",
    "run",
]

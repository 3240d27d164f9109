"""A turn as a Python bot receives it."""

import random
from collections.abc import Callable

import msgspec

from referee.games.actions import Action
from referee.games.game import View
from referee.match import messages
from referee.match.messages import Event, Start


class Turn(msgspec.Struct, frozen=True):
    id: int
    tick: int
    view: View
    events: list[Event]  # since the last turn
    legal: list[Action]
    last_think_us: int
    start: Start  # the game, this seat, the options and the bot's parameters
    history: list[Event]  # every event of the match so far
    random: random.Random  # seeded from `start.seed`, so that a lockstep match repeats


Bot = Callable[[Turn], Action]


class Seat:
    """One seat's memory of one match."""

    def __init__(self, start: Start) -> None:
        self._start = start
        self._history: list[Event] = []
        self._random = random.Random(start.seed)

    def take(self, turn: messages.Turn) -> Turn:
        self._history += turn.events
        return Turn(*msgspec.structs.astuple(turn), self._start, self._history, self._random)

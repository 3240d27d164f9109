"""The house bot `expert` as a function. Its strategies lie with their games."""

from referee.bots.house import load_strategies
from referee.match.actions import Action
from referee.match.messages import Turn

_STRATEGIES = load_strategies("expert")  # now, and not in a turn's think time


def play(turn: Turn) -> Action:
    return _STRATEGIES[turn.start.game](turn)

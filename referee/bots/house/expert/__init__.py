"""The house bot `expert`: a module a game, over shared card counting.

Its weights for the four TIC games were fitted by an evolution strategy, in two-seat matches against
the house bots.
"""

from referee.kit import Action, Turn

from . import go_ticking, gridsy, memory, old_maid, tic_a_long, times_a_ticking, war

RULES = {
    "times-a-ticking": times_a_ticking.play,
    "tic-a-long": tic_a_long.play,
    "go-ticking": go_ticking.play,
    "gridsy": gridsy.play,
    "war": war.play,
    "memory": memory.play,
    "old-maid": old_maid.play,
}


def play(turn: Turn) -> Action:
    return RULES[turn.start.game](turn)

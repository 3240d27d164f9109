"""Bots whose strength is known. Run as a program, this plays the one that `style` names."""

import math
from collections.abc import Mapping

from referee.bots.house import greedy, uniform
from referee.kit import Action, Move, Turn, run

_HEIGHT = 7  # bits in a column of Connect Four: six rows, and an empty one to part it from the next
_COLUMNS = (3, 2, 4, 1, 5, 0, 6)

# Kuhn's equilibrium with α = 1/3: in how many hands of three it bets or calls, for jack, queen and
# king. The key is what has been played so far, with p for a pass and b for a bet.
_KUHN = {"": (1, 0, 3), "p": (1, 0, 3), "b": (0, 1, 3), "pb": (0, 2, 3)}


def sloppy(turn: Turn) -> Action:
    """The house bot `greedy`, with one move in four at random."""
    return (uniform.play if turn.random.random() < 0.25 else greedy.play)(turn)


def honest_equilibrium(turn: Turn) -> Action:
    """The one with α = 0, which never opens with a bet. It is worth just the same."""
    return equilibrium(turn, _KUHN | {"": (0, 0, 0), "pb": (0, 1, 3)})


def always_bet(turn: Turn) -> Action:
    return Move("Bet")


def equilibrium(turn: Turn, thirds: Mapping[str, tuple[int, ...]] = _KUHN) -> Action:
    text = turn.state["text"]
    return Move("Bet" if kuhn_coin(turn.start.seed) < thirds[text[1:]][int(text[0])] else "Pass")


def kuhn_coin(seed: int) -> int:
    """No card has two mixed choices, so one coin of three sides is enough for a hand."""
    return seed % 3


def alpha_beta(turn: Turn, depth: int = 0) -> Action:
    """Plain Connect Four with no random choice: it seeks a win, and otherwise the middle."""
    discs = [0, 0]
    for column, seats in enumerate(turn.state["board"]):
        for row, seat in enumerate(seats):
            discs[seat != turn.start.seat] |= 1 << column * _HEIGHT + row
    depth = depth or int(turn.start.params["depth"])
    return Move(str(_search(discs[0], discs[1], depth, -math.inf, math.inf)[1]))


def _has_four(discs: int) -> bool:
    pairs = ((discs & discs >> step, step) for step in (1, _HEIGHT - 1, _HEIGHT, _HEIGHT + 1))
    return any(pair & pair >> 2 * step for pair, step in pairs)


def _search(ours: int, theirs: int, depth: int, alpha: float, beta: float) -> tuple[float, int]:
    best = (-math.inf, -1)
    for column in _COLUMNS:
        disc = (ours | theirs) + (1 << column * _HEIGHT) & 0b111111 << column * _HEIGHT
        if not disc:
            continue
        if _has_four(ours | disc):
            return depth, column
        value = -_search(theirs, ours | disc, depth - 1, -beta, -alpha)[0] if depth > 1 else 0
        if value > best[0]:
            best, alpha = (value, column), max(alpha, value)
        if alpha >= beta:
            break
    return best if best[1] >= 0 else (0, -1)


if __name__ == "__main__":
    _STYLES = {bot.__name__: bot for bot in (always_bet, equilibrium, alpha_beta)}
    run(lambda turn: _STYLES[turn.start.params["style"]](turn))

"""Call a grid if there is one. If not, go for the one that is fewest swaps away."""

from collections.abc import Sequence
from itertools import combinations

from referee.kit import Action, Call, Card, Draw, OutOfBudget, Swap, Turn, Wait, solve_grid

from .counting import BIT, FITS, cards_of, mask
from .effort import microseconds


class _Solver:
    """A look that runs out of nodes halves those of the next.

    Solo play takes only one look, and so does a race when that one runs out.
    """

    def __init__(self, turn: Turn) -> None:
        self.size = int(turn.start.options["size"])
        node_us = 3 * len(turn.view.hand) // 4
        nodes = microseconds(turn.start) // node_us
        looks_again = turn.view.centre and turn.start.clock != "race"
        self.nodes = max(nodes // 2 if looks_again else nodes, 2 * self.size**2)
        self.unsure = False

    def grid(self, cards: Sequence[Card]) -> tuple[Card, ...] | None:
        if self.nodes >= self.size**2:
            try:
                return solve_grid(cards, self.size, self.nodes)
            except OutOfBudget:
                self.nodes //= 2
        self.unsure = True
        return None


def play(turn: Turn) -> Action:
    view, solver = turn.view, _Solver(turn)
    if grid := solver.grid(view.hand):
        return Call(grid)
    if not view.centre:
        return Draw() if view.stock else Wait()
    hand = mask(view.hand)
    hurried = microseconds(turn.start) < 1000 or (solver.unsure and turn.start.clock == "race")
    if not hurried and (action := _towards_a_grid(turn, solver)):
        return action
    best = max(
        (Swap(give, take) for give in _worst_first(hand)[:2] for take in view.centre),
        key=lambda swap: _ease(hand ^ BIT[swap.give] ^ BIT[swap.take]),
    )
    if _ease(hand ^ BIT[best.give] ^ BIT[best.take]) > _ease(hand):
        return best
    # With proof that these cards make no grid, only another seat's swap can help.
    return turn.random.choice(turn.legal[:-1]) if hurried or solver.unsure else Wait()


def _towards_a_grid(turn: Turn, solver: _Solver) -> Action | None:
    hand = turn.view.hand
    # In a random order, or two experts would keep reaching for the same card.
    centre = turn.random.sample(turn.view.centre, len(turn.view.centre))
    for taken in (*combinations(centre, 1), *combinations(centre, 2), centre):
        if grid := solver.grid([*hand, *taken]):
            if spare := [card for card in hand if card not in grid]:
                give = next(card for card in _worst_first(mask(hand)) if card in spare)
                return Swap(give, next(card for card in taken if card in grid))
            return Call(grid)
    return None


def _worst_first(hand: int) -> list[Card]:
    return sorted(cards_of(hand), key=lambda card: (FITS[card] & hand).bit_count())


def _ease(hand: int) -> float:
    """Cards with few possible neighbours are what make a hand hard."""
    return -sum(0.5 ** (FITS[card] & hand).bit_count() for card in cards_of(hand))

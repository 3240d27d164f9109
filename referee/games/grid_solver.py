"""Finding a Gridsy grid among some cards, or proving that there is none.

A depth-first search that keeps, for each card, the set of cells still open to it. It branches on
the card with the fewest cells for the trouble that it has caused so far, and starts afresh with a
growing allowance, since an early mistake can cost millions of nodes. This is the dom/wdeg rule of
Boussemart, Hemery, Lecoutre and Sais (2004), with restarts.
"""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from referee.games.cards import Card

SIZES = range(3, 6)
_FIRST_ALLOWANCE = 40
_GROWTH = 1.3


class OutOfBudget(Exception):
    """The search used up its nodes with no grid found and none ruled out."""


def solve_grid(
    cards: Iterable[int], size: int, budget: int | None = None
) -> tuple[Card, ...] | None:
    """A size × size grid of some of the cards, row by row, or None if there is none.

    The same cards give the same answer, in any order. With a `budget`, `OutOfBudget` is raised
    after that many nodes.
    """
    if size not in SIZES:
        raise ValueError(f"a grid's size is {SIZES[0]} to {SIZES[-1]}, not {size}")
    search = _Search(sorted(set(map(Card, cards))), size)
    allowance, spent = _FIRST_ALLOWANCE, 0
    while budget is None or spent < budget:
        if budget is not None:
            allowance = min(allowance, budget - spent)
        try:
            return search.run(allowance)
        except OutOfBudget:
            spent += allowance
            allowance = int(allowance * _GROWTH)
    raise OutOfBudget(f"no answer in {budget} nodes")


class _Board(NamedTuple):
    """Sets of cells are bit masks, and a cell is a mask of one bit."""

    cells: int
    beside: dict[int, int]
    needing: tuple[int, ...]  # by a count of neighbours: the cells that have no more than that
    distinct: int  # one of each set of cells that turning or flipping the grid makes equal


@cache
def _board(size: int) -> _Board:
    spots = {(row, col): 1 << row * size + col for row in range(size) for col in range(size)}
    beside = {
        cell: sum(spots.get((row + r, col + c), 0) for r, c in ((0, 1), (1, 0), (0, -1), (-1, 0)))
        for (row, col), cell in spots.items()
    }
    needing = tuple(
        sum(cell for cell in beside if beside[cell].bit_count() <= count) for count in range(5)
    )
    distinct = sum(cell for (row, col), cell in spots.items() if row <= col <= (size - 1) // 2)
    return _Board(sum(beside), beside, needing, distinct)


class _Search:
    def __init__(self, cards: list[Card], size: int) -> None:
        self.cards = cards
        self.board = _board(size)
        self.spare = len(cards) - size * size
        self.friends = _friends(cards)
        degrees = [friends.bit_count() for friends in self.friends]
        self.open_cells = {i: self.board.needing[min(d, 4)] for i, d in enumerate(degrees)}
        self.trouble = [1 / (1 + degree) ** 2 for degree in degrees]
        self.grid: dict[int, Card] = {}
        self.nodes_left = 0

    def run(self, allowance: int) -> tuple[Card, ...] | None:
        self.nodes_left = allowance
        if self.spare < 0 or not self._fill(self.open_cells, self.board.cells, self.spare):
            return None
        return tuple(self.grid[cell] for cell in sorted(self.grid))

    def _fill(self, open_cells: dict[int, int], empty: int, spare: int) -> bool:
        if not empty:
            return True
        self.nodes_left -= 1
        if self.nodes_left < 0:
            raise OutOfBudget
        trouble = self.trouble
        once = twice = homeless = 0
        chosen, least = -1, 1e9
        for card, cells in open_cells.items():
            if cells:
                twice |= once & cells
                once |= cells
                if (ease := cells.bit_count() / trouble[card]) < least:
                    chosen, least = card, ease
            elif (homeless := homeless + 1) > spare:
                trouble[card] += 0.01
                return False
        if once != empty:
            return False
        if forced := once & ~twice:
            cell = forced & -forced
            chosen = next(card for card, cells in open_cells.items() if cells & cell)
            return self._place(chosen, cell, open_cells, empty, spare)
        cells = open_cells[chosen]
        if empty == self.board.cells:
            cells &= self.board.distinct
        while cells:
            cell = cells & -cells
            if self._place(chosen, cell, open_cells, empty, spare):
                return True
            cells ^= cell
        return homeless < spare and self._fill({**open_cells, chosen: 0}, empty, spare)

    def _place(
        self, card: int, cell: int, open_cells: dict[int, int], empty: int, spare: int
    ) -> bool:
        self.grid[cell] = self.cards[card]
        friends = self.friends[card]
        for_friends = ~cell
        for_others = ~(cell | self.board.beside[cell])
        rest = {
            other: cells & (for_friends if friends >> other & 1 else for_others)
            for other, cells in open_cells.items()
            if other != card
        }
        return self._fill(rest, empty ^ cell, spare)


def _friends(cards: list[Card]) -> list[int]:
    """For each card, the mask of the others that may lie beside it."""
    having: dict[str, int] = {}
    for index, card in enumerate(cards):
        for trait in card.traits:
            having[trait] = having.get(trait, 0) | 1 << index
    return [
        (having[number] | having[shape] | having[colour]) ^ 1 << index
        for index, (number, shape, colour) in enumerate(card.traits for card in cards)
    ]

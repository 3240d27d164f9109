"""Finding a Gridsy grid among some cards, or proving that there is none.

A depth-first search that keeps, for each card, the set of cells still open to it. It branches on
the card with the fewest cells for the trouble that it has caused so far, and starts afresh with a
doubled allowance, since an early mistake can cost millions of nodes. This is the dom/wdeg rule of
Boussemart, Hemery, Lecoutre and Sais (2004), with restarts.
"""

from collections.abc import Iterable
from functools import cached_property

from referee.games.tic.cards import Card

SIZES = range(3, 6)
_FIRST_ALLOWANCE = 40
_THOROUGH_FROM = 100  # most hands are solved before an allowance this large, and without pruning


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
    distinct = sorted(set(map(Card, cards)))
    if strays := [card for card in distinct if not card.tics]:
        raise ValueError(f"{strays[0]:d} is not a card")
    search = _GridSearch(distinct, size)
    allowance, spent = _FIRST_ALLOWANCE, 0
    while budget is None or spent < budget:
        if budget is not None:
            allowance = min(allowance, budget - spent)
        try:
            return search.run(allowance)
        except OutOfBudget:
            spent += allowance
            allowance *= 2
    raise OutOfBudget(f"no answer in {budget} nodes")


class _Board:
    """Sets of cells are bit masks, and a cell is a mask of one bit."""

    def __init__(self, size: int) -> None:
        spots = {(row, col): 1 << row * size + col for row in range(size) for col in range(size)}
        self.size = size
        self.cells = sum(spots.values())
        # One of each set of cells that turning or flipping the grid makes equal.
        self.distinct = sum(c for (row, col), c in spots.items() if row <= col <= (size - 1) // 2)
        self.diagonal = sum(cell for (row, col), cell in spots.items() if row == col)
        self.upper = sum(cell for (row, col), cell in spots.items() if row <= col)
        self._not_first = sum(cell for (_, col), cell in spots.items() if col > 0)
        self._not_last = self._not_first >> 1

    def around(self, cells: int) -> int:
        sideways = cells << 1 & self._not_first | cells >> 1 & self._not_last
        return sideways | (cells << self.size | cells >> self.size) & self.cells

    def with_neighbours(self, empty: int) -> tuple[int, int, int, int]:
        """The empty cells that have at most 0, 1, 2 and 3 empty neighbours."""
        west, east = empty << 1 & self._not_first, empty >> 1 & self._not_last
        north, south = empty << self.size, empty >> self.size
        across, down = west | east, north | south
        both_across, both_down = west & east, north & south
        return (
            empty & ~(across | down),
            empty & ~(both_across | both_down | across & down),
            empty & ~(both_across & down | both_down & across),
            empty & ~(both_across & both_down),
        )


_BOARDS = {size: _Board(size) for size in SIZES}


class _GridSearch:
    """A card is its index in `cards`, and sets of cards are bit masks too."""

    def __init__(self, cards: list[Card], size: int) -> None:
        self.cards = cards
        self.board = board = _BOARDS[size]
        self.spare = len(cards) - size * size
        self.friends = _friends(cards)
        degrees = [friends.bit_count() for friends in self.friends]
        room = board.with_neighbours(board.cells)
        self.open_cells = {i: room[d] if d < 4 else board.cells for i, d in enumerate(degrees)}
        self.trouble = [1 / (1 + degree) ** 2 for degree in degrees]
        self.grid: dict[int, Card] = {}
        self.nodes_left = 0
        self.thorough = False

    def run(self, allowance: int) -> tuple[Card, ...] | None:
        self.nodes_left = allowance
        self.thorough = allowance >= _THOROUGH_FROM
        unused = (1 << len(self.cards)) - 1
        if self.spare < 0 or not self._fill(self.open_cells, self.board.cells, unused):
            return None
        return tuple(self.grid[cell] for cell in sorted(self.grid))

    def _fill(self, open_cells: dict[int, int], empty: int, unused: int) -> bool:
        if not empty:
            return True
        self.nodes_left -= 1
        if self.nodes_left < 0:
            raise OutOfBudget
        if self.thorough:
            open_cells = self._pruned(open_cells, empty)
        trouble, spare = self.trouble, self.spare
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
            return self._place(chosen, cell, open_cells, empty, unused)
        cells = open_cells[chosen]
        if empty == self.board.cells:
            cells &= self.board.distinct
        elif empty | self.board.diagonal == self.board.cells:
            cells &= self.board.upper  # the grid so far is its own mirror image
        # Cells with few empty neighbours first: this card is the hardest to find them for.
        for snug in (*self.board.with_neighbours(empty), empty):
            for_now, cells = cells & snug, cells & ~snug
            while for_now:
                cell = for_now & -for_now
                if self._place(chosen, cell, open_cells, empty, unused):
                    return True
                for_now ^= cell
        return homeless < spare and self._fill(
            {**open_cells, chosen: 0}, empty, unused ^ 1 << chosen
        )

    @cached_property
    def _friend_lists(self) -> list[list[int]]:
        return [[i for i in range(len(self.cards)) if mask >> i & 1] for mask in self.friends]

    def _pruned(self, open_cells: dict[int, int], empty: int) -> dict[int, int]:
        """A card cannot lie beside an empty cell that none of its friends can fill."""
        kept = [0] * len(self.cards)
        for card, cells in open_cells.items():
            kept[card] = cells
        for card in open_cells:
            unfilled = empty
            for friend in self._friend_lists[card]:
                unfilled &= ~kept[friend]
                if not unfilled:
                    break
            else:
                kept[card] &= ~self.board.around(unfilled)
        return {card: kept[card] for card in open_cells}

    def _place(
        self, card: int, cell: int, open_cells: dict[int, int], empty: int, unused: int
    ) -> bool:
        self.grid[cell] = self.cards[card]
        empty ^= cell
        unused ^= 1 << card
        friends = self.friends
        its_friends = friends[card]
        apart = empty & ~self.board.around(cell)
        room = self.board.with_neighbours(empty)
        rest = {}
        for other, cells in open_cells.items():
            if its_friends >> other & 1:
                # It has one friend fewer to fill the empty cells around it.
                left = (friends[other] & unused).bit_count()
                rest[other] = cells & (room[left] if left < 4 else empty)
            elif other != card:
                rest[other] = cells & apart
        return self._fill(rest, empty, unused)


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

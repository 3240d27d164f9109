"""Gridsy: arrange one's cards in a square with no Nic across any edge."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import product, starmap
from math import isqrt
from typing import Any

from msgspec.structs import replace

from referee.games.tic.actions import DRAW, Call, Draw, Outcome, Swap, View
from referee.games.tic.cards import Card
from referee.games.tic.game import TicGame, house_strategies
from referee.games.tic.grid_solver import OutOfBudget, solve_grid
from referee.games.tic.guess import STOCK, CardHistory
from referee.match.actions import WAIT, Action, Wait
from referee.match.messages import Turn
from referee.rules import IllegalAction, Option
from referee.rules.spec import GameSpec

PAR_BUDGET = 200_000  # of the solver's nodes, for each number of draws


def edges(size: int) -> list[tuple[int, int]]:
    """The pairs of cells, counted row by row, that share an edge."""
    across = [(cell, cell + 1) for cell in range(size * size) if (cell + 1) % size]
    down = [(cell, cell + size) for cell in range(size * size - size)]
    return across + down


def nics(grid: Sequence[Card]) -> list[tuple[int, int]]:
    """The edges that spoil a square grid."""
    return [(a, b) for a, b in edges(isqrt(len(grid))) if grid[a].is_nic(grid[b])]


class Gridsy(TicGame):
    name = "gridsy"
    title = "Gridsy"
    summary = "Be first to lay out a square grid in which no neighbours are a Nic."
    seats = range(1, 5)
    declared_options = (Option("size", 4, range(3, 6), "the side of the grid"),)
    race = simultaneous = True
    draw_probability = 0.3
    lower_wins = False
    score_name = "grids"
    bots = house_strategies("gridsy")
    scene_class = "referee.games.tic.drawing:GridsyScene"
    encoding_class = "referee.games.tic.encodings:GridsyEncoding"

    @classmethod
    @cache
    def declaration(cls) -> GameSpec:
        return replace(super().declaration(), solo_score=("cards drawn", True))

    def setup(self) -> None:
        super().setup()
        self.size = int(self.options["size"])
        self.solo = self.players == 1
        self.hands = [self.take(self.size**2) for _ in range(self.players)]
        self.row = [] if self.solo else self.take(self.size)
        if not self.solo:
            self.stock.clear()
        self.been_in_centre = set(self.row)
        self.finished: frozenset[int] = frozenset()

    def centre(self) -> tuple[Card, ...]:
        return tuple(self.row)

    def legal(self, seat: int) -> list[Action]:
        if self.solo:
            return [DRAW, WAIT] if self.stock else [WAIT]
        return [*starmap(Swap, product(self.hands[seat], self.row)), WAIT]

    @classmethod
    def skips_forced_turns(cls, options: Mapping[str, Any]) -> bool:
        return False

    def apply(self, seat: int, action: Action) -> Outcome:
        match action:
            case Call(grid):
                return self._call(seat, grid)
            case Swap(give, take) if not self.solo:
                return self._swap(seat, give, take)
            case Draw() if self.solo:
                return self._draw(seat)
            case Wait():
                return "ok"
        if self.solo:
            raise IllegalAction("the solo game has only draw, call and wait")
        raise IllegalAction("this game has only swap, call and wait")

    def _call(self, seat: int, grid: tuple[Card, ...]) -> Outcome:
        if not len(grid) == len(set(grid)) == self.size**2:
            raise IllegalAction(f"a grid is {self.size**2} different cards")
        for card in grid:
            self.require_held(seat, card)
        if nics(grid):
            return "wrong"
        self.finished |= {seat}
        return "ok"

    def _swap(self, seat: int, give: Card, take: Card) -> Outcome:
        self.require_held(seat, give)
        if take not in self.been_in_centre:
            raise IllegalAction(f"{take} is not a centre card")
        if take not in self.row:
            return "too_slow"
        hand = self.hands[seat]
        hand[hand.index(give)] = take
        self.row[self.row.index(take)] = give
        self.been_in_centre.add(give)
        return "ok"

    def _draw(self, seat: int) -> Outcome:
        if not self.stock:
            raise IllegalAction("the stock is empty")
        self.hands[seat] += self.take(1)
        return "ok"

    def reason(self) -> str | None:
        return "gridsy" if self.finished else None

    def scores(self) -> list[int]:
        if self.solo:
            return [len(self.hands[0]) - self.size**2]
        return [int(seat in self.finished) for seat in range(self.players)]

    def solo_par(self) -> tuple[int, bool] | None:
        if not self.solo:
            return None
        draws = 0  # the loop ends, since the whole deck holds a grid
        try:
            while not solve_grid(self.hands[0] + self.stock[:draws], self.size, PAR_BUDGET):
                draws += 1
        except OutOfBudget:
            return draws, False
        return draws, True

    def view(self, seat: int) -> View:
        hands = tuple(map(tuple, self.hands))
        return View(hands[seat], self.centre(), self.hand_sizes(), len(self.stock), (), (), hands)

    def retrace(self, turn: Turn, history: CardHistory) -> None:
        self.hands = [list(hand) for hand in turn.view.open_hands]
        self.row = list(turn.view.centre)
        del self.stock[turn.view.stock :]
        swaps = [step.action for step in turn.history if isinstance(step.action, Swap)]
        self.been_in_centre = {*self.row, *(swap.take for swap in swaps)}
        for card in turn.view.hand:
            history.move(STOCK, turn.start.seat, card)

"""A comparison as one long series, which ends with the first deal that decides its test."""

from collections import Counter
from collections.abc import Sequence
from math import gcd
from typing import NamedTuple

from referee.ratings.sprt import SequentialTest
from referee.store.matches import Played
from referee.tournament.formats import Pairing
from referee.tournament.series import Seating, Series, Terms

_WORST_KEPT = 3
_CYCLES_AHEAD = 64  # enough to be worth starting processes for, and little to lose at a verdict


class Sides(NamedTuple):
    """Entrant numbers."""

    new: int
    old: int
    opponents: tuple[int, ...] = ()


class Setback(NamedTuple):
    """A deal in which NEW dropped points. The worst sorts first."""

    score: float
    margin: int  # NEW's lead in the game's own score, summed
    deal: int  # from 1
    match: int  # the number of NEW's worst match in it


def matches_a_deal(players: int, against_others: bool) -> int:
    return 2 * players if against_others else 2


class CompareSeries(Series):
    """NEW and OLD play each other; or each in turn takes a deal, alone or against opponents."""

    def __init__(self, terms: Terms, sides: Sides, elo0: float, elo1: float, limit: int) -> None:
        everyone = tuple(sorted((sides.new, sides.old, *sides.opponents)))
        super().__init__(terms, 1, 1, Pairing(everyone))
        self.sides = sides
        self._seats = terms.setting.players
        self.deal_length = matches_a_deal(self._seats, bool(sides.opponents))
        self.limit = limit - limit % self.deal_length
        # At two steps a point, so that a draw is a whole one.
        steps = 2 * self.deal_length * (self._seats - 1) if self._seats > 1 else 2
        self.test = SequentialTest(elo0, elo1, steps, indirect=bool(sides.opponents))
        self.faults = Counter[int]()  # by entrant
        self.setbacks: list[Setback] = []
        self._this_deal: list[Played] = []

    def cycle(self) -> int:
        opponents = len(self.sides.opponents)
        tables = opponents // gcd(opponents, self._seats - 1) if opponents else 1
        return tables * self.deal_length

    def seating(self, index: int) -> Seating:
        new, old, opponents = self.sides
        if self._seats > 1 and not opponents:
            return super().seating(index)
        deal_number, lane = divmod(index, self.deal_length)
        deal = self.terms.seed.derive("compared deal", deal_number)
        side, rotation = divmod(lane, self._seats)
        turns = range(deal_number * (self._seats - 1), (deal_number + 1) * (self._seats - 1))
        table = [(new, old)[side], *(opponents[turn % len(opponents)] for turn in turns)]
        order = deal.shuffled(table, "seating")  # the same for both sides: it goes by position
        seated = (*order[rotation:], *order[:rotation])
        return Seating(seated, deal, lane, wants_par=self._seats == 1 and side == 0)

    def needed(self) -> int:
        if self.test.verdict != "undecided":
            return self.played
        if self.sides.opponents:
            return min(self.limit, self.played + _CYCLES_AHEAD * self.cycle())
        return self.limit

    def count(self, match: Played) -> None:
        self.faults.update(e for e, f in zip(match.entrants, match.faults, strict=True) if f)
        self._this_deal.append(match)
        if len(self._this_deal) == self.deal_length:
            self._judge(self._this_deal)
            self._this_deal = []
        super().count(match)

    def decide(self) -> int | None:
        return self.sides.new if self.test.verdict == "stronger" else None

    def _judge(self, deal: Sequence[Played]) -> None:
        """Score a deal whose last match is about to be counted."""
        first_number = self.played + 2 - len(deal)
        if self._seats == 1:
            showings = [_solo_showing(*deal)]
        else:
            showings = [self._showing(match) for match in deal]
        steps, margin = map(sum, zip(*showings, strict=True))
        self.test.add(steps)
        if (score := steps / (len(self.test.counts) - 1)) < 1:
            own = showings[: self._seats]  # against others, NEW plays the first half
            worst = first_number + own.index(min(own))
            setback = Setback(score, margin, sum(self.test.counts), worst)
            self.setbacks = sorted([*self.setbacks, setback])[:_WORST_KEPT]

    def _showing(self, match: Played) -> tuple[int, int]:
        """In NEW's favour, steps and margin: for each seat that NEW beat, or that beat OLD."""
        is_new = self.sides.new in match.entrants
        seat = match.entrants.index(self.sides.new if is_new else self.sides.old)
        steps = margin = 0
        for other in set(range(self._seats)) - {seat}:
            ahead = _sign(match.ranks[other] - match.ranks[seat]) * (1 if is_new else -1)
            steps += 1 + ahead
            margin += ahead * abs(match.scores[seat] - match.scores[other])
        return steps, margin


def _solo_showing(new: Played, old: Played) -> tuple[int, int]:
    ahead = (new.solo_key < old.solo_key) - (new.solo_key > old.solo_key)
    return 1 + ahead, ahead * abs(new.scores[0] - old.scores[0])


def _sign(number: int) -> int:
    return (number > 0) - (number < 0)

"""A comparison as one long series, which ends with the first deal that decides its test."""

from collections import Counter
from collections.abc import Sequence
from math import gcd
from typing import NamedTuple

from referee.match.setting import Setting
from referee.ratings.sprt import SequentialTest
from referee.seeds import Seed
from referee.store.matches import PlayedMatch
from referee.tournament.formats import Pairing
from referee.tournament.series.dealers import Dealer, SeatedDeal, mirrored, rotated
from referee.tournament.series.series import Lineup, Series
from referee.tournament.series.stopping import Points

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
    margin: float  # NEW's lead in the game's own score, summed
    deal: int  # from 1
    match: int  # NEW's worst in it, by its place among those that count


def matches_a_deal(players: int, against_others: bool) -> int:
    return 2 * players if against_others else 2


def _cycle(sides: Sides, seats: int) -> int:
    opponents = len(sides.opponents)
    tables = opponents // gcd(opponents, seats - 1) if opponents else 1
    return tables * matches_a_deal(seats, bool(opponents))


def _in_turn(sides: Sides, seats: int, seed: Seed) -> Dealer:
    """NEW and then OLD takes a deal, alone or from every seat against the same opponents."""
    new, old, opponents = sides
    deal_length = matches_a_deal(seats, bool(opponents))

    def seating(index: int) -> SeatedDeal:
        deal_number, lane = divmod(index, deal_length)
        deal = seed.derive("compared deal", deal_number)
        side, rotation = divmod(lane, seats)
        turns = range(deal_number * (seats - 1), (deal_number + 1) * (seats - 1))
        table = [(new, old)[side], *(opponents[turn % len(opponents)] for turn in turns)]
        order = deal.shuffled(table, "seating")  # the same for both sides: it goes by position
        return SeatedDeal(rotated(order, rotation), deal, lane, wants_par=seats == 1 and side == 0)

    return Dealer(seating, deal_length, _cycle(sides, seats))


class CompareScore:
    """A `StopRule` that scores each deal for NEW, and stops when the test is decided."""

    def __init__(
        self, sides: Sides, setting: Setting, elo0: float, elo1: float, limit: int
    ) -> None:
        seats = setting.players
        self.sides, self._seats = sides, seats
        self._lower_is_better = setting.rules.lower_is_better(seats)
        self.played = 0
        self.deal_length = matches_a_deal(seats, bool(sides.opponents))
        self.limit = limit - limit % self.deal_length
        # At two steps a point, so that a draw is a whole one.
        steps = 2 * self.deal_length * (self._seats - 1) if self._seats > 1 else 2
        self.test = SequentialTest(elo0, elo1, steps, indirect=bool(sides.opponents))
        self.faults = Counter[int]()  # by entrant
        self.setbacks: list[Setback] = []
        self._this_deal: list[PlayedMatch] = []

    def needed(self, played: int, points: Points) -> int:
        if self.test.verdict != "undecided":
            return played
        if self.sides.opponents:
            return min(self.limit, played + _CYCLES_AHEAD * _cycle(self.sides, self._seats))
        return self.limit

    def count(self, match: PlayedMatch) -> None:
        self.played += 1
        self.faults.update(e for e, f in zip(match.entrants, match.faults, strict=True) if f)
        self._this_deal.append(match)
        if len(self._this_deal) == self.deal_length:
            self._judge(self._this_deal)
            self._this_deal = []

    def leaders(self, points: Points) -> list[int]:
        return [self.sides.new] if self.test.verdict == "stronger" else []

    def deal_score(self, deal: Sequence[PlayedMatch]) -> float:
        """NEW's, from 0 to 1."""
        return sum(steps for steps, _ in self._showings(deal)) / (len(self.test.counts) - 1)

    def _showings(self, deal: Sequence[PlayedMatch]) -> list[tuple[int, float]]:
        if self._seats == 1:
            return [_solo_showing(deal[0], deal[1], self._lower_is_better)]
        return [self._showing(match) for match in deal]

    def _judge(self, deal: Sequence[PlayedMatch]) -> None:
        first_number = self.played + 1 - len(deal)
        showings = self._showings(deal)
        steps, margin = sum(one[0] for one in showings), sum(one[1] for one in showings)
        self.test.add(steps)
        if (score := steps / (len(self.test.counts) - 1)) < 1:
            own = showings[: self._seats]  # against others, NEW plays the first half
            worst = first_number + own.index(min(own))
            setback = Setback(score, margin, sum(self.test.counts), worst)
            self.setbacks = sorted([*self.setbacks, setback])[:_WORST_KEPT]

    def _showing(self, match: PlayedMatch) -> tuple[int, float]:
        """In NEW's favour, steps and margin: for each seat that NEW beat, or that beat OLD."""
        is_new = self.sides.new in match.entrants
        seat = match.entrants.index(self.sides.new if is_new else self.sides.old)
        steps, margin = 0, 0.0
        for other in set(range(self._seats)) - {seat}:
            ahead = _sign(match.ranks[other] - match.ranks[seat]) * (1 if is_new else -1)
            steps += 1 + ahead
            margin += ahead * abs(match.scores[seat] - match.scores[other])
        return steps, margin


def compare_series(lineup: Lineup, score: CompareScore) -> Series:
    sides, seats = score.sides, lineup.setting.players
    everyone = tuple(sorted((sides.new, sides.old, *sides.opponents)))
    dealer = mirrored(everyone, lineup.seed, 1)
    if seats == 1 or sides.opponents:
        dealer = _in_turn(sides, seats, lineup.seed)
    return Series(lineup, 1, 1, Pairing(everyone), dealer, score)


def _solo_showing(new: PlayedMatch, old: PlayedMatch, lower_is_better: bool) -> tuple[int, float]:
    ours, theirs = new.solo_key(lower_is_better), old.solo_key(lower_is_better)
    ahead = (ours < theirs) - (ours > theirs)
    return 1 + ahead, ahead * abs(new.scores[0] - old.scores[0])


def _sign(number: int) -> int:
    return (number > 0) - (number < 0)

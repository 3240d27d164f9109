"""A comparison as one long series, which ends with the first deal that decides its test."""

from collections import Counter
from collections.abc import Sequence, Set
from functools import partial
from math import gcd
from statistics import fmean
from typing import NamedTuple

from referee.match.conditions import MatchConditions
from referee.results.ratings import inference
from referee.results.store.evidence import Deal, Repeats
from referee.results.store.matches import PlayedMatch
from referee.seeds import Seed
from referee.tournament.formats import Pairing
from referee.tournament.series import (
    Lineup,
    Points,
    SeatedDeal,
    SeatingPlan,
    Series,
    mirrored,
    rotated,
)

_WORST_KEPT = 3
_MOST_REPEATS = 30  # of deals, after which the bots are taken to have no other game in them
_CYCLES_AHEAD = 64  # enough to be worth starting processes for, and little to lose at a verdict


class Sides(NamedTuple):
    """Entrant numbers."""

    new: int
    old: int
    opponents: tuple[int, ...] = ()


class Setback(NamedTuple):
    """A deal in which NEW dropped points. The worst sorts first."""

    score: float  # from 0 to 1; with payoffs, NEW's gain
    margin: float  # NEW's lead in the game's own score, summed
    deal: int  # from 1
    match: int  # NEW's worst in it, by its place among those that count


def matches_a_deal(players: int, against_others: bool) -> int:
    return 2 * players if against_others else 2


class CompareScore:
    """A `StopRule` that scores each deal for NEW, and stops when the test is decided.

    `struck` has the deals that lost a match to a ruling. What is left of one would favour a side.
    """

    def __init__(
        self,
        sides: Sides,
        setting: MatchConditions,
        elo0: float,
        elo1: float,
        limit: int,
        struck: Set[int] = frozenset(),
    ) -> None:
        seats = setting.players
        self.sides, self._seats, self._setting, self.struck = sides, seats, setting, struck
        self.played = 0  # matches, those of struck deals too
        self.deals = 0  # that count
        self.deal_length = matches_a_deal(seats, bool(sides.opponents))
        self.limit = limit - limit % self.deal_length
        others = len(sides.opponents)
        self._cycle = self.deal_length * (others // gcd(others, seats - 1) if others else 1)
        # At two steps a point, so that a draw is a whole one.
        self._steps = 2 * self.deal_length * (seats - 1) if seats > 1 else 2
        self.places = inference.SequentialTest(
            elo0, elo1, self._steps, indirect=bool(sides.opponents)
        )
        self.test: inference.SequentialTest | inference.PayoffTest = self.places
        if setting.by_payoff:
            self.test = inference.PayoffTest(elo0, elo1, self.deal_length, setting.score_range)
        self.payoffs = inference.Payoffs(setting.score_range)  # NEW's
        self.record = Counter[int]()  # NEW's wins (1), draws (0) and losses (-1)
        self.faults = Counter[int]()  # by entrant
        self.games: set[int] = set()  # one number for each different match
        self.setbacks: list[Setback] = []
        self._repeats = Repeats(setting)

    @property
    def only_repeats(self) -> bool:
        """Whether the bots have played some games again, and never another in their place."""
        return self._repeats.held > 0

    @property
    def is_exhausted(self) -> bool:
        """Whether more deals would tell nothing new. A rare payoff is worth a longer wait."""
        most = inference.FEWEST_UNBOUNDED_DEALS if self._setting.by_payoff else _MOST_REPEATS
        return self._repeats.held >= most

    def series(self, lineup: Lineup) -> Series:
        everyone = tuple(sorted((self.sides.new, self.sides.old, *self.sides.opponents)))
        seating = mirrored(everyone, lineup.seed, 1)
        if self._seats == 1 or self.sides.opponents:
            of_match = partial(self._in_turn, lineup.seed)
            seating = SeatingPlan(of_match, self.deal_length, self._cycle)
        return Series(lineup, 1, 1, Pairing(everyone), seating, self)

    def needed(self, played: int, points: Points) -> int:
        if self.test.verdict != "undecided" or self.is_exhausted:
            return played
        if self.sides.opponents:
            return min(self.limit, played + _CYCLES_AHEAD * self._cycle)
        return self.limit

    def count(self, deal: Deal) -> None:
        self.played += len(deal)
        if len(deal) == self.deal_length and deal[0].deal not in self.struck:
            self._note(deal)
            for informative in self._repeats.sift(deal):
                self._weigh(informative)

    def leaders(self, points: Points) -> list[int]:
        return [self.sides.new] if self.test.verdict == "stronger" else []

    def lead(self, deal: Deal) -> float:
        """NEW's: from -1 to 1, or with payoffs its gain a match."""
        if self._setting.by_payoff:
            return fmean(self._gains(deal))
        return 2 * (sum(steps for steps, _ in self._showings(deal)) / self._steps) - 1

    def _in_turn(self, seed: Seed, index: int) -> SeatedDeal:
        """NEW and then OLD takes a deal, alone or from every seat against the same opponents."""
        (new, old, opponents), seats = self.sides, self._seats
        deal_number, slot = divmod(index, self.deal_length)
        deal = seed.derive("compared deal", deal_number)
        side, rotation = divmod(slot, seats)
        turns = range(deal_number * (seats - 1), (deal_number + 1) * (seats - 1))
        table = [(new, old)[side], *(opponents[turn % len(opponents)] for turn in turns)]
        order = deal.shuffled(table, "seating")  # the same for both sides: it goes by position
        return SeatedDeal(rotated(order, rotation), deal, slot, wants_par=seats == 1 and side == 0)

    def _weigh(self, deal: Deal) -> None:
        self.places.add(sum(steps for steps, _ in self._showings(deal)))
        if isinstance(self.test, inference.PayoffTest):
            self.test.add(self._gains(deal))
            self.payoffs.add([new for new, _ in self._paired_scores(deal)])

    def _note(self, deal: Deal) -> None:
        """All that is only reported."""
        self.deals += 1
        first_number = self.played + 1 - len(deal)
        for number, match in enumerate(deal, first_number):
            self.faults.update(e for e, f in zip(match.entrants, match.faults, strict=True) if f)
            self.games.add(-number if match.fingerprint is None else match.fingerprint)
        showings, lead = self._showings(deal), self.lead(deal)
        if self.sides.opponents or self._seats == 1:
            self.record[_sign(lead)] += 1
        else:
            self.record.update(steps - 1 for steps, _ in showings)
        own: Sequence[tuple[float, float]] = showings[: self._seats]  # NEW plays these
        score, best = sum(steps for steps, _ in showings) / self._steps, 1
        if self._setting.by_payoff:
            own, score, best = [(gain, 0) for gain in self._gains(deal)], lead, 0
        if score < best:
            margin, worst = sum(one[1] for one in showings), first_number + own.index(min(own))
            setback = Setback(score, margin, self.played // self.deal_length, worst)
            self.setbacks = sorted([*self.setbacks, setback])[:_WORST_KEPT]

    def _gains(self, deal: Deal) -> list[float]:
        return [self._setting.score_sign * (new - old) for new, old in self._paired_scores(deal)]

    def _paired_scores(self, deal: Deal) -> list[list[float]]:
        """NEW's and OLD's: in each match, or else from each seat. A fault is never ahead."""
        worse = min if self._setting.score_sign > 0 else max
        sides = [_seats_of(side, deal) for side in (self.sides.new, self.sides.old)]
        return [
            [worse(new[0], old[0]) if fault else score for score, fault in (new, old)]
            for new, old in zip(*sides, strict=True)
        ]

    def _showings(self, deal: Deal) -> list[tuple[int, float]]:
        if self._seats == 1:
            return [_solo_showing(deal[0], deal[1], self._setting.score_sign < 0)]
        return [self._showing(match) for match in deal]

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


def _solo_showing(new: PlayedMatch, old: PlayedMatch, lower_is_better: bool) -> tuple[int, float]:
    ours, theirs = new.solo_key(lower_is_better), old.solo_key(lower_is_better)
    ahead = (ours < theirs) - (ours > theirs)
    return 1 + ahead, ahead * abs(new.scores[0] - old.scores[0])


def _seats_of(entrant: int, deal: Deal) -> list[tuple[float, bool]]:
    """Its score in each of its matches, and whether it forfeited."""
    seats = [(match, match.entrants.index(entrant)) for match in deal if entrant in match.entrants]
    return [(match.scores[seat], match.forfeits[seat]) for match, seat in seats]


def _sign(number: float) -> int:
    return (number > 0) - (number < 0)

"""Bots of known skill, for checking what the ratings and the formats make of them."""

from collections.abc import Iterable, Iterator, Sequence
from math import sqrt
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from referee.results.ratings import BETA, Placings, Rating, Tally
from referee.results.ratings.models import Floats
from referee.seeds import Seed
from referee.tournament.formats import Format, FormatSetup, Pairing, SeriesResult

DRAW_PROBABILITY = 0.1
DRAW_MARGIN = NormalDist().inv_cdf((1 + DRAW_PROBABILITY) / 2) * sqrt(2) * BETA


class Figure(NamedTuple):
    what: str
    value: str
    met: bool = True  # its target, if it has one


class World:
    """A performance is skill plus noise of variance β², as TrueSkill supposes.

    The share `cards` of that variance stays with the seat through a deal, so mirroring cancels it.
    The share `suits` stays with the bot, so a mirrored match only repeats it.
    """

    def __init__(self, skills: Sequence[float], seed: int, cards: float = 0, suits: float = 0):
        self.skills = np.array(skills)
        self.seed = seed
        self.broken: set[int] = set()  # bots that fault in every match
        self.random = np.random.RandomState(seed)
        self._spreads = BETA * np.sqrt([[cards], [suits], [1 - cards - suits]])

    @classmethod
    def of(cls, bots: int, spread: float, seed: int, cards: float = 0, suits: float = 0) -> "World":
        skills = np.random.RandomState([seed, 1]).normal(25, spread, bots)
        return cls(skills.tolist(), seed, cards, suits)

    def field(self, seats: int = 2, max_matches: int | None = None, deals: int = 1) -> FormatSetup:
        return FormatSetup(
            ratings=(Rating(),) * len(self.skills),
            players=seats,
            seed=Seed(str(self.seed).encode()),
            draw_probability=DRAW_PROBABILITY,
            max_matches=max_matches,
            matches_per_series=deals * seats,
        )

    def deal(self, table: Sequence[int]) -> list[Placings]:
        seats = len(table)
        noise = self.random.standard_normal((2 + seats, seats))
        cards, suits = (noise[:2] * self._spreads[:2]).tolist()
        form = (self.skills[list(table)] + suits + noise[2:] * self._spreads[2]).tolist()
        matches = []
        for rotation, shown in enumerate(form):
            order = [(seat + rotation) % seats for seat in range(seats)]
            performances = [shown[bot] + cards[seat] for seat, bot in enumerate(order)]
            matches.append((tuple(table[bot] for bot in order), _ranks(performances)))
        return matches

    def series(self, pairing: Pairing, deals: int = 1) -> SeriesResult:
        results, scores = Tally(), dict.fromkeys(pairing.entrants, 0.0)
        if pairing.bye:
            return SeriesResult(pairing, None, (0.0,), 0, results)
        if broken := self.broken & set(scores):
            return self._forfeited(pairing, broken, deals)
        results.faultless.update(dict.fromkeys(scores, deals * len(scores)))
        played, leaders = 0, list(scores)
        while played < deals or (pairing.decisive and len(leaders) > 1):
            matches = self.deal(pairing.entrants)
            results.add_deal(matches)
            for seated, ranks in matches:
                for bot, rank in zip(seated, ranks, strict=True):
                    scores[bot] += (rank == 1) / min(ranks.count(1), 2)
            played += 1
            leaders = [bot for bot, score in scores.items() if score == max(scores.values())]
        winner = leaders[0] if len(leaders) == 1 else None
        return SeriesResult(pairing, winner, tuple(scores.values()), played * len(scores), results)

    def _forfeited(self, pairing: Pairing, broken: set[int], deals: int) -> SeriesResult:
        """The best of the working bots wins every match."""
        table, results = pairing.entrants, Tally()
        matches = deals * len(table)
        results.faults.update(dict.fromkeys(broken, matches))
        winner = max(set(table) - broken, key=self.skills.__getitem__, default=None)
        if winner is not None:
            ranks = _ranks([-1e9 if bot in broken else self.skills[bot] for bot in table])
            for _ in range(deals):
                results.add_deal([(table, ranks)] * len(table))
        scores = tuple(float(matches * (bot == winner and bot not in broken)) for bot in table)
        return SeriesResult(pairing, winner, scores, matches, results)

    def play(self, schedule: Format, deals: int = 1) -> Iterator[list[SeriesResult]]:
        while pairings := schedule.next_wave():
            wave = [self.series(pairing, deals) for pairing in pairings]
            schedule.absorb(wave)
            yield wave


def results_of(waves: Iterable[Iterable[SeriesResult]]) -> Tally:
    results = Tally()
    for wave in waves:
        for series in wave:
            results.merge(series.results)
    return results


def _ranks(performances: list[float]) -> tuple[int, ...]:
    """Each shares the place of the one just ahead if it is within the draw margin."""
    order = sorted(range(len(performances)), key=lambda seat: -performances[seat])
    ranks = [1] * len(order)
    for place in range(1, len(order)):
        ahead, seat = order[place - 1], order[place]
        tied = performances[ahead] - performances[seat] <= DRAW_MARGIN
        ranks[seat] = ranks[ahead] if tied else place + 1
    return tuple(ranks)


def ranks_of(values: Floats | Sequence[float]) -> Floats:
    """1 for the highest."""
    return 1 + np.argsort(np.argsort(-np.asarray(values))).astype(np.float64)

"""The ratings against the truth: whether order matters, and whether rank ranges hold."""

import time
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import trueskill

from benchmarks.statistics_world import DRAW_PROBABILITY, Figure, World, ranks_of, results_of
from referee.results.ratings import BETA, Placings, Tally
from referee.results.ratings.fit import rate
from referee.results.ratings.models import Floats
from referee.tournament.schedule import FORMATS

PlayedDeals = Sequence[Sequence[Placings]]

FAR, CLOSE = 2 * BETA, BETA / 2
SPREADS = {"sd 2β": FAR, "sd β/2": CLOSE}


def order() -> Iterator[Figure]:
    """8 bots (sd β), a round robin of 25 deals a pair played pair by pair; 30 runs, errors in μ"""
    errors: dict[str, list[list[np.floating]]] = {}
    for seed in range(30):
        world = World.of(8, BETA, seed)
        deals = [world.deal(pair) for pair in combinations(range(8), 2) for _ in range(25)]
        shuffled = [deals[at] for at in world.random.permutation(len(deals))]
        for name, method, played in (
            ("one pass, pair by pair", _one_pass, deals),
            ("one pass, shuffled", _one_pass, shuffled),
            ("referee", _all_at_once, deals),
        ):
            mu, backwards = _centred(method(played)), _centred(method(played[::-1]))
            error = mu - _centred(world.skills)
            errors.setdefault(name, []).append([np.abs(mu - backwards).max(), error.var()])
    for name, runs in errors.items():
        moved, squared = np.mean(runs, axis=0)
        text = f"reversing the order moves a bot by {moved:.2f}; RMS error {squared**0.5:.2f}"
        yield Figure(name, text, name != "referee" or moved == 0)


def _centred(skills: Floats | Sequence[float]) -> Floats:
    """Only differences mean anything."""
    return np.array(skills, np.float64) - np.mean(skills)


def _one_pass(deals: PlayedDeals) -> list[float]:
    package = trueskill.TrueSkill(tau=0, draw_probability=DRAW_PROBABILITY)
    ratings = [package.create_rating()] * 8
    for seated, ranks in (match for deal in deals for match in deal):
        updated = package.rate([(ratings[bot],) for bot in seated], ranks)
        for bot, (rating,) in zip(seated, updated, strict=True):
            ratings[bot] = rating
    return [rating.mu for rating in ratings]


def _all_at_once(deals: PlayedDeals) -> list[float]:
    results = Tally()
    for deal in deals:
        results.add_deal(deal)
    return [rating.mu for rating in rate(results, DRAW_PROBABILITY).values()]


class Scenario(NamedTuple):
    format: str
    bots: int
    seats: int = 2
    deals: int = 2
    cards: float = 0
    suits: float = 0
    system: str = "trueskill"
    outliers: tuple[float, ...] = ()  # skills that the first bots have instead of their own


_SCENARIOS = {
    "round robin of 16": Scenario("round-robin", 16),
    "the same, luck that mirroring cancels": Scenario("round-robin", 16, cards=0.8),
    "the same, luck that mirroring repeats": Scenario("round-robin", 16, suits=0.8),
    "the same, openskill": Scenario("round-robin", 16, system="openskill"),
    "round robin of 32, 4 seats": Scenario("round-robin", 32, seats=4, deals=1),
    "round robin of 64": Scenario("round-robin", 64, deals=1),
    "swiss of 64": Scenario("swiss", 64),
    "knockout of 64": Scenario("knockout", 64),
    "gauntlet of 64": Scenario("gauntlet", 64, deals=5),
    "ladder of 64": Scenario("ladder", 64, deals=1),
    "ladder of 16, one loses everything": Scenario("ladder", 16, deals=1, outliers=(-99,)),
    "round robin of 16, two lose and one wins everything": Scenario(
        "round-robin", 16, deals=1, outliers=(-199, -99, 199)
    ),
}


def ranges() -> Iterator[Figure]:
    """how often the 95% rank range holds the true rank, of 1,280 bots (target: 90–99%)"""
    for name, scenario in _SCENARIOS.items():
        held = {spread: coverage(scenario, SPREADS[spread], 1280) for spread in SPREADS}
        text = ", ".join(f"{spread}: {share:.1%}" for spread, share in held.items())
        yield Figure(name, text, all(0.9 <= share <= 0.99 for share in held.values()))


def coverage(scenario: Scenario, spread: float, bots_in_all: int) -> float:
    held = []
    for seed in range(bots_in_all // scenario.bots):
        world = World.of(scenario.bots, spread, seed, scenario.cards, scenario.suits)
        world.skills[: len(scenario.outliers)] = scenario.outliers
        schedule = FORMATS[scenario.format](world.field(scenario.seats, deals=scenario.deals))
        results = results_of(world.play(schedule, scenario.deals))
        stated = rate(results, DRAW_PROBABILITY, scenario.system).rank_ranges()
        truth = ranks_of(world.skills)
        held += [best <= truth[bot] <= worst for bot, (best, worst) in stated.items()]
    return float(np.mean(held))


def fitting() -> Iterator[Figure]:
    """CPU time for the ratings and the rank ranges of 400,000 matches"""
    for bots in (10, 1000):
        world, results = World.of(bots, BETA, 0), Tally()
        for one, step in world.random.randint((0, 1), bots, (200_000, 2)).tolist():
            results.add_deal(world.deal((one, (one + step) % bots)))
        started = time.process_time()
        ratings = rate(results, DRAW_PROBABILITY)
        rated = time.process_time()
        ratings.rank_ranges()
        text = f"{rated - started:.2f} s and {time.process_time() - rated:.2f} s"
        yield Figure(f"{bots:,} bots", text)

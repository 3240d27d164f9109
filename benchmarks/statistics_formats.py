"""What the ladder saves over random pairing, and what scheduling a large field costs."""

import time
import tracemalloc
from collections.abc import Callable, Iterator
from itertools import chain, islice

import numpy as np

from benchmarks.statistics_ratings import CLOSE, FAR
from benchmarks.statistics_world import DRAW_PROBABILITY, Figure, World, ranks_of
from referee.results.ratings import BETA, Rating, Tally
from referee.results.ratings.fit import rate
from referee.tournament.formats import Format, Pairing, SeriesResult
from referee.tournament.schedule import FORMATS

_BOTS = 64
_ENDLESS = 10**9
_LARGE_FIELD = 1001  # odd, so that there are byes to find


def ladder() -> Iterator[Figure]:
    """mean matches until 64 bots' leaderboard has a rank correlation of 0.95 with the truth"""
    for name, spread, runs, step, target in (
        ("sd 2β", FAR, 120, 8, 0.7),
        ("sd β/2", CLOSE, 40, 64, 1.0),
    ):
        needed = {
            pairing.__doc__: np.mean(
                [matches_needed(pairing, World.of(_BOTS, spread, s), step) for s in range(runs)]
            )
            for pairing in (by_ladder, by_chance, by_random_rounds)
        }
        own = needed.pop(by_ladder.__doc__)
        yield Figure(f"{name}, {runs} runs: ladder", f"{own:,.0f}")
        for baseline, matches in needed.items():
            text = f"{matches:,.0f}; the ladder needs {own / matches:.0%} (target: {target:.0%})"
            yield Figure(f"  {baseline}", text, own <= target * matches)


def by_ladder(world: World) -> Iterator[SeriesResult]:
    """ladder"""
    return chain.from_iterable(world.play(FORMATS["ladder"](world.field(max_matches=_ENDLESS))))


def by_chance(world: World) -> Iterator[SeriesResult]:
    """any two bots at random"""
    while True:
        yield world.series(Pairing(tuple(world.random.permutation(_BOTS)[:2].tolist())))


def by_random_rounds(world: World) -> Iterator[SeriesResult]:
    """random rounds in which every bot plays once"""
    while True:
        for pair in world.random.permutation(_BOTS).reshape(-1, 2).tolist():
            yield world.series(Pairing(tuple(pair)))


def matches_needed(
    pairing: Callable[[World], Iterator[SeriesResult]], world: World, step: int
) -> int:
    """Looks at the leaderboard after every `step` series; less often while it is far off."""
    played, results, matches = pairing(world), Tally(), 0
    correlation = 0.0
    while correlation < 0.95:
        for series in islice(played, step if correlation > 0.91 else 4 * step):
            results.merge(series.results)
            matches += series.matches
        ratings = rate(results, DRAW_PROBABILITY)
        shown = [ratings.get(bot, Rating()).conservative for bot in range(_BOTS)]
        correlation = np.corrcoef(ranks_of(world.skills), ranks_of(shown))[0, 1]
    return matches


def scheduling() -> Iterator[Figure]:
    """1,001 bots: CPU time of the slowest of 10 waves (target: under 10 s), and memory held"""
    for name, kind in FORMATS.items():
        seconds = {}
        for seats in (2, 4):
            world = World.of(_LARGE_FIELD, BETA, 0)
            seconds[seats] = max(islice(_timed_waves(world, kind(world.field(seats))), 10))
        text = ", ".join(f"{seats} seats: {took:.2f} s" for seats, took in seconds.items())
        yield Figure(name, text, max(seconds.values()) < 10)
    for name, budget in (("round-robin", None), ("ladder", _ENDLESS)):
        early, late = _most_held(name, budget, (40_000, 160_000))
        text = f"{early / 1e6:.1f} MB by 40,000 matches, {late / 1e6:.1f} MB by 160,000"
        yield Figure(f"{name}, memory", text, late < 1.2 * early)


def _timed_waves(world: World, schedule: Format) -> Iterator[float]:
    while True:
        started = time.process_time()
        if not (pairings := schedule.next_wave()):
            return
        took = time.process_time() - started
        wave = [world.series(pairing) for pairing in pairings]
        started = time.process_time()
        schedule.absorb(wave)
        yield took + time.process_time() - started


def _most_held(name: str, budget: int | None, marks: tuple[int, int]) -> list[int]:
    world = World.of(_LARGE_FIELD, BETA, 0)
    waves, matches, peaks = world.play(FORMATS[name](world.field(max_matches=budget))), 0, []
    tracemalloc.start()
    for mark in marks:
        while matches < mark:
            matches += sum(series.matches for series in next(waves))
        peaks.append(tracemalloc.get_traced_memory()[1])
    tracemalloc.stop()
    return peaks

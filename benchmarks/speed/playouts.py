"""Random playouts in the Python kit, as a search bot makes them."""

import random
import time
from collections.abc import Iterator
from functools import partial

from benchmarks.speed.bench import Bench
from benchmarks.speed.rows import Row
from referee.kit import Simulation


def at_random(bench: Bench) -> Iterator[Row]:
    for game, title in (("times-a-ticking", "Time's a Ticking"), ("tic-a-long", "Tic-a-Long")):
        (rate,) = bench.medians(partial(_rate, game, bench.seconds / 2))
        yield Row(f"random playouts of {title}", rate, "a CPU second")


def _rate(game: str, seconds: float) -> float:
    chance, count = random.Random(0), 0
    matches = [Simulation.deal(game, seed=seed) for seed in range(50)]
    began = time.process_time()
    while time.process_time() - began < seconds:
        matches[count % len(matches)].playout(chance)
        count += 1
    return count / (time.process_time() - began)

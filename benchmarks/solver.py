"""The Gridsy solver's CPU time on hands as dealt, and how often a solo deal's par is exact.

`python -m benchmarks.solver` takes about half a minute.
"""

import argparse
import random
import sys
import time

from referee.games.tic.cards import DECK, Card
from referee.games.tic.grid_solver import SIZES, solve_grid
from referee.games.tic.gridsy import Gridsy
from referee.rules.game import Shuffler

MEDIAN_MS, P99_MS = 2, 50


def _solo(size: int, deck: list[Card]) -> Gridsy:
    return Gridsy(1, {"size": size}, Shuffler(lambda _: deck))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deals", type=int, default=5000)
    deals = parser.parse_args().deals
    print(f"{deals} deals a size. Targets: median under {MEDIAN_MS} ms, 99th under {P99_MS} ms.")
    print("size  has a grid  median ms  99th ms  worst ms  mean par  par exact")
    missed = False
    for size in SIZES:
        chance = random.Random(size)
        decks = [chance.sample(DECK, len(DECK)) for _ in range(deals)]
        times, grids = [], 0
        for deck in decks:
            began = time.process_time()
            grids += solve_grid(deck[: size * size], size) is not None
            times.append(1000 * (time.process_time() - began))
        times.sort()
        median, p99 = times[deals // 2], times[deals * 99 // 100]
        pars = [par for deck in decks if (par := _solo(size, deck).solo_par())]
        draws, exact = (sum(column) / deals for column in zip(*pars, strict=True))
        print(
            f"{size}×{size} {grids / deals:12.1%} {median:10.2f} {p99:8.1f} {times[-1]:9.0f}"
            f" {draws:9.2f} {exact:10.2%}"
        )
        missed |= median >= MEDIAN_MS or p99 >= P99_MS
    sys.exit(missed)


if __name__ == "__main__":
    main()

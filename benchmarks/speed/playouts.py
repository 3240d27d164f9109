"""Random playouts in the Python kit, as a search bot makes them."""

from collections.abc import Iterator
from functools import partial

from benchmarks.speed.bench import Bench
from benchmarks.speed.installation import RELEASE, Installation
from benchmarks.speed.rows import Row

# The release has no `playout`, so there a random bot finishes a copy of the match.
_PLAY = """
import random, sys, time
from referee.kit import Simulation, Wait

chance, count = random.Random(0), 0
matches = [Simulation.deal(sys.argv[1], seed=seed) for seed in range(50)]

def at_random(turn):
    legal = turn.legal
    return chance.choice(legal[:-1] or legal if isinstance(legal[-1], Wait) else legal)

began = time.process_time()
while time.process_time() - began < float(sys.argv[2]):
    match = matches[count % len(matches)]
    match.playout(chance) if hasattr(match, "playout") else match.copy().finish(at_random)
    count += 1
print(count / (time.process_time() - began))
"""


def against_the_release(bench: Bench) -> Iterator[Row]:
    def rate(referee: Installation, game: str) -> float:
        return float(referee.run("-c", _PLAY, game, bench.seconds / 2))

    for game, title in (("times-a-ticking", "Time's a Ticking"), ("tic-a-long", "Tic-a-Long")):
        ours, theirs = bench.medians(
            partial(rate, bench.current, game), partial(rate, bench.release, game)
        )
        yield Row(f"random playouts of {title}", ours, "a CPU second", (RELEASE, theirs))

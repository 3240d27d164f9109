"""A made-up bot whose strength is a known function of its parameters, to try the tuner on.

Each parameter runs from -1 to 1 and starts at 0. Its best value is 0.2 to 0.6 away. Elo falls with
the weighted square of the distance along slightly rotated axes, and the start is 200 short.
"""

import math
import random
from collections.abc import Mapping
from statistics import fmean

from referee.bots.names import Range
from referee.tournament.spsa import Spsa

START_DEFICIT = 200
_TILT = 0.2  # radians: the spread of the turn between each pair of neighbouring axes


class Surface:
    def __init__(self, parameters: int, chance: random.Random) -> None:
        self.names = [f"p{number}" for number in range(parameters)]
        self._best = {
            name: chance.choice((-1, 1)) * chance.uniform(0.2, 0.6) for name in self.names
        }
        self._weights = [10 ** chance.random() for _ in self.names]
        self._turns = [chance.gauss(0, _TILT) for _ in self.names[1:]]
        self._scale = 1.0
        self._scale = START_DEFICIT / self.missing(dict.fromkeys(self.names, 0))

    def missing(self, values: Mapping[str, float]) -> float:
        """Elo below the best."""
        off = [values[name] - self._best[name] for name in self.names]
        for axis, turn in enumerate(self._turns):
            x, y, cos, sin = off[axis], off[axis + 1], math.cos(turn), math.sin(turn)
            off[axis : axis + 2] = cos * x - sin * y, sin * x + cos * y
        return self._scale * sum(w * x * x for w, x in zip(self._weights, off, strict=True))


def tune_once(parameters: int, matches: int, seed: int) -> float:
    """The Elo that is still missing. Each match is won or lost, and a deal is two of them."""
    chance = random.Random(f"{parameters} {seed}")
    surface = Surface(parameters, chance)
    start = dict.fromkeys(surface.names, 0.0)
    spsa = Spsa(dict.fromkeys(surface.names, Range(-1.0, 1.0)), start, matches // 2)
    while spsa.played < spsa.deals:
        direction = chance.choices((-1, 1), k=parameters)
        ours, theirs = spsa.probe(direction), spsa.probe([-sign for sign in direction])
        wins = 1 / (1 + 10 ** ((surface.missing(ours) - surface.missing(theirs)) / 400))
        spsa.add(direction, (chance.random() < wins) + (chance.random() < wins) - 1)
    return surface.missing(spsa.answer())


def mean_missing(parameters: int, matches: int, runs: int) -> float:
    return fmean(tune_once(parameters, matches, seed) for seed in range(runs))

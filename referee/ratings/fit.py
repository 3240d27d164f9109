"""Ratings from all results at once, by expectation propagation.

One pass of updates judges an early match by what was known then. Here each match is judged again
and again by what all the others say, until nothing moves (Dangauthier, Herbrich, Minka and Graepel,
"TrueSkill Through Time", 2007). All matches are updated together, so none comes first.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from referee.ratings import mirroring
from referee.ratings.evidence import Comparisons, comparisons, unpack
from referee.ratings.models import MODELS, Model
from referee.ratings.normal import Floats
from referee.ratings.rating import BETA, Rating, Ratings
from referee.ratings.results import Results
from referee.ratings.springs import Springs, totals

_MOST_STEPS = 200
_SLOWEST_PACE = 0.1
_LONGEST_STEP = 4 * BETA
_SETTLED = 1e-4
_ROUGHLY_SETTLED = 1e-2
_DECIMALS = 6  # so that rounding error does not part two bots with the same results


def fit(
    results: Results, draw_probability: float, system: str, priors: Mapping[int, Rating]
) -> Ratings:
    model = MODELS[system](draw_probability)
    players, batches = unpack(results)
    beliefs = _Beliefs([priors.get(player, Rating()) for player in players], model)
    correlation = 0.0
    if mirrored := [deals for deals in batches if deals.places.shape[1] > 1]:
        # What a mirrored match is worth shows in its surprises, and those take ratings to tell.
        beliefs.settle(comparisons(batches, model.longest_order, correlation), _ROUGHLY_SETTLED)
        correlation = mirroring.correlation(mirrored, model, beliefs.mean, 1 / beliefs.precision)
    if batches:
        beliefs.settle(comparisons(batches, model.longest_order, correlation), _SETTLED)
    mu, sigma = np.round([beliefs.mean, beliefs.precision**-0.5], _DECIMALS).tolist()
    return Ratings(dict(zip(players, map(Rating, mu, sigma), strict=True)), beliefs.springs)


class _Messages:
    """What each comparison of one kind currently tells its players. Arrays are [place, column]."""

    def __init__(self, about: Comparisons, model: Model) -> None:
        self.players, self.weight = about.players, about.weight
        self._pull = model.drawn if about.drawn else model.ordered
        self._one = np.minimum(about.weight, 1)  # a column may stand for many matches, or part of 1
        self._places = np.triu_indices(len(about.players), 1)
        self.pairs = self.players[np.array(self._places)]  # [2, pair of places, column]
        self.slope = np.zeros(about.players.shape)  # the push on each mean
        self.precision = np.zeros(about.players.shape)  # the gain in each 1/σ²
        self.coupling = np.zeros(self.pairs.shape[1:])  # the spring between each two places

    def renew(self, mean: Floats, precision: Floats, pace: float) -> None:
        """Take one match out of the ratings, and make the model's usual update for it."""
        variance = 1 / (precision[self.players] - self._one * self.precision)
        without = mean[self.players] - self._one * variance * self.slope
        self.slope, self.coupling = self._pull(without, variance)
        bend = self._by_place(self.coupling, self.coupling)
        self.precision += pace * (bend / (1 - self._one * variance * bend) - self.precision)

    def follow(self, step: Floats) -> None:
        """Ease each push by as much as the means have given way to it."""
        eased = self.coupling * (step[self.pairs[0]] - step[self.pairs[1]])
        self.slope -= self._by_place(eased, -eased)

    def _by_place(self, to_upper: Floats, to_lower: Floats) -> Floats:
        total = np.zeros(self.players.shape)
        for pair, (upper, lower) in enumerate(zip(*self._places, strict=True)):
            total[upper] += to_upper[pair]
            total[lower] += to_lower[pair]
        return total


class _Beliefs:
    def __init__(self, priors: Sequence[Rating], model: Model) -> None:
        self._model = model
        self._prior_mean = np.array([prior.mu for prior in priors], np.float64)
        self._prior_precision = np.array([prior.sigma**-2 for prior in priors], np.float64)
        self.mean, self.precision = self._prior_mean, self._prior_precision
        self.springs = Springs(self._prior_precision, np.zeros((2, 0), np.int64), np.zeros(0))

    def settle(self, evidence: Sequence[Comparisons], tolerance: float) -> None:
        """Renew the messages and move the means by Newton's method, until they stay put.

        Messages alone would take about a round a match to shift bots that have met often.
        """
        kinds = [_Messages(about, self._model) for about in evidence]
        size = len(self.mean)
        codes = np.concatenate([(kind.pairs[0] * size + kind.pairs[1]).ravel() for kind in kinds])
        met, spring_of = np.unique(codes, return_inverse=True)  # one spring for two who met often
        ends = np.stack(np.divmod(met, size))
        pace, last_swing = 1.0, np.zeros(size)
        for _ in range(_MOST_STEPS):
            force, precision = self._hear(kinds, pace)
            couplings = np.concatenate([(kind.weight * kind.coupling).ravel() for kind in kinds])
            stiffness = totals(spring_of, couplings, len(met))
            self.springs = Springs(self._prior_precision, ends, stiffness)
            step = self.springs.give(force)
            step /= max(1, np.abs(step).max() / _LONGEST_STEP)
            for kind in kinds:
                kind.follow(step)
            swing = precision**-0.5 - self.precision**-0.5
            self.mean, self.precision = self.mean + step, precision
            if max(np.abs(step).max(), np.abs(swing).max() / pace) < tolerance:
                return
            # After a clean sweep σ would swing to and fro for ever, unless it is slowed.
            if swing @ last_swing < -0.5 * last_swing @ last_swing:
                pace = max(0.7 * pace, _SLOWEST_PACE)
            last_swing = swing

    def _hear(self, kinds: Sequence[_Messages], pace: float) -> tuple[Floats, Floats]:
        """The net push on each mean, and each precision, from the prior and fresh messages."""
        force = self._prior_precision * (self._prior_mean - self.mean)
        precision = self._prior_precision.copy()
        for kind in kinds:
            kind.renew(self.mean, self.precision, pace)
            force += totals(kind.players, kind.weight * kind.slope, len(force))
            precision += totals(kind.players, kind.weight * kind.precision, len(force))
        return force, precision

"""Ratings from all results at once, by expectation propagation.

One pass of updates judges an early match by what was known then. Here each match is judged again
and again by what all the others say, until nothing moves (Dangauthier, Herbrich, Minka and Graepel,
"TrueSkill Through Time", 2007). All matches are updated together, so none comes first.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from referee.ratings import mirroring
from referee.ratings.evidence import Comparisons, comparisons, unpack
from referee.ratings.models import Model, OpenSkill, TrueSkill
from referee.ratings.normal import Floats, Ints
from referee.ratings.rating import BETA, Rating
from referee.ratings.results import Results

_MOST_STEPS = 100
_LONGEST_STEP = 4 * BETA
_SETTLED = 1e-4
_ROUGHLY_SETTLED = 1e-2
_DECIMALS = 6  # so that rounding error does not part two bots with the same results


def fit(
    results: Results, draw_probability: float, system: str, priors: Mapping[int, Rating]
) -> dict[int, Rating]:
    model = _model(system, draw_probability)
    players, batches = unpack(results)
    beliefs = _Beliefs([priors.get(player, Rating()) for player in players], model)
    correlation = 0.0
    if mirrored := [deals for deals in batches if deals.places.shape[1] > 1]:
        beliefs.settle(comparisons(batches, model.longest_order, correlation), _ROUGHLY_SETTLED)
        correlation = mirroring.correlation(mirrored, model, beliefs.mean, 1 / beliefs.precision)
    if batches:
        beliefs.settle(comparisons(batches, model.longest_order, correlation), _SETTLED)
    return dict(zip(players, beliefs.ratings(), strict=True))


def _model(system: str, draw_probability: float) -> Model:
    match system:
        case "trueskill":
            return TrueSkill(draw_probability)
        case "openskill":
            return OpenSkill()
    raise ValueError(f"unknown rating system {system!r}")


class _Messages:
    """What each comparison of one kind currently tells its players."""

    def __init__(self, about: Comparisons, model: Model) -> None:
        self.players, self.weight = about.players, about.weight
        self._pull = model.drawn if about.drawn else model.ordered
        self._one = np.minimum(about.weight, 1)
        self._first, self._second = np.triu_indices(len(about.players), 1)
        self.pairs = np.stack([self.players[self._first], self.players[self._second]])
        self.slope = np.zeros(about.players.shape)
        self.precision = np.zeros(about.players.shape)
        self.coupling = np.zeros(self.pairs.shape[1:])

    def renew(self, mean: Floats, precision: Floats) -> None:
        """Judge each comparison by what is believed without it."""
        variance = 1 / (precision[self.players] - self._one * self.precision)
        without = mean[self.players] - self._one * variance * self.slope
        self.slope, self.coupling = self._pull(without, variance)
        bend = self._by_place(self.coupling, self.coupling)
        self.precision = bend / (1 - self._one * variance * bend)

    def follow(self, step: Floats) -> None:
        """Allow for the means having moved."""
        eased = self.coupling * (step[self.pairs[0]] - step[self.pairs[1]])
        self.slope -= self._by_place(eased, -eased)

    def _by_place(self, to_first: Floats, to_second: Floats) -> Floats:
        total = np.zeros(self.players.shape)
        for pair, (first, second) in enumerate(zip(self._first, self._second, strict=True)):
            total[first] += to_first[pair]
            total[second] += to_second[pair]
        return total


class _Beliefs:
    def __init__(self, priors: Sequence[Rating], model: Model) -> None:
        self._model = model
        self._prior_mean = np.array([prior.mu for prior in priors], np.float64)
        self._prior_precision = np.array([prior.sigma**-2 for prior in priors], np.float64)
        self.mean, self.precision = self._prior_mean, self._prior_precision

    def ratings(self) -> list[Rating]:
        mu, sigma = np.round([self.mean, self.precision**-0.5], _DECIMALS).tolist()
        return list(map(Rating, mu, sigma))

    def settle(self, evidence: Sequence[Comparisons], tolerance: float) -> None:
        """Move the means by Newton's method. Messages alone would need about as many rounds as
        there are matches to shift bots that have played each other often."""
        kinds = [_Messages(about, self._model) for about in evidence]
        size = len(self.mean)
        codes = np.concatenate([(kind.pairs[0] * size + kind.pairs[1]).ravel() for kind in kinds])
        links, link_of = np.unique(codes, return_inverse=True)
        first, second = np.divmod(links, size)
        for _ in range(_MOST_STEPS):
            slope = self._prior_precision * (self._prior_mean - self.mean)
            precision = self._prior_precision.copy()
            for kind in kinds:
                kind.renew(self.mean, self.precision)
                slope += _totals(kind.players, kind.weight * kind.slope, size)
                precision += _totals(kind.players, kind.weight * kind.precision, size)
            couplings = np.concatenate([(kind.weight * kind.coupling).ravel() for kind in kinds])
            stiffness = _totals(link_of, couplings, len(links))
            step = _balance(slope, self._prior_precision, first, second, stiffness)
            step /= max(1, np.abs(step).max() / _LONGEST_STEP)
            for kind in kinds:
                kind.follow(step)
            moved = max(np.abs(step).max(), np.abs(precision**-0.5 - self.precision**-0.5).max())
            self.mean, self.precision = self.mean + step, precision
            if moved < tolerance:
                return


def _balance(force: Floats, anchor: Floats, first: Ints, second: Ints, stiffness: Floats) -> Floats:
    """How far `force` moves points that springs tie to the ground and, in pairs, to each other.

    Conjugate gradients, so that the cost follows the pairs that met and not all that could.
    """
    size = len(force)
    diagonal = anchor + _totals(first, stiffness, size) + _totals(second, stiffness, size)
    moved, left = np.zeros(size), force.copy()
    direction = left / diagonal
    error = left @ direction
    enough = max(error * 1e-8, 1e-20)
    for _ in range(2 * size):
        if error <= enough:
            break
        tension = stiffness * (direction[first] - direction[second])
        resisted = (
            anchor * direction + _totals(first, tension, size) - _totals(second, tension, size)
        )
        length = error / (direction @ resisted)
        moved += length * direction
        left -= length * resisted
        error, before = left @ (left / diagonal), error
        direction = left / diagonal + error / before * direction
    return moved


def _totals(index: Ints, values: Floats, size: int) -> Floats:
    return np.bincount(index.ravel(), values.ravel(), size).astype(np.float64, copy=False)

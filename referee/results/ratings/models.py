"""What one match says about its players, under each rating system, for many matches at once.

Arrays have a row for each finishing place, best first, and a column for each match.
"""

import math
from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from referee.results.ratings import BETA, CLASSIC
from referee.results.ratings.inference import elo_of

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

# Further out the tail underflows, and the corrections below are as good as straight lines.
_FAR = 35.0


class Derivatives(NamedTuple):
    """The derivatives of a result's log-probability with respect to the players' means."""

    slope: Floats  # by place
    coupling: Floats  # the mixed second derivative, for each two places in `combinations` order


class TrueSkill:
    """Herbrich, Minka and Graepel, "TrueSkill: A Bayesian Skill Rating System" (2006)."""

    longest_order = 8  # the most players whose finishing order `ordered` takes whole
    _SWEEPS = 3

    def __init__(self, draw_probability: float) -> None:
        from referee.results.ratings.classic import draw_margin

        self._margin = draw_margin(draw_probability)

    def ordered(self, mean: Floats, variance: Floats) -> Derivatives:
        if len(mean) > 2:
            return self._chain(mean, variance)
        spread = _spread(variance)
        rise, fall = _above((mean[0] - mean[1]) / spread, self._margin / spread)
        return _between_two(rise / spread, fall / spread**2)

    def drawn(self, mean: Floats, variance: Floats) -> Derivatives:
        spread = _spread(variance)
        rise, fall = _within((mean[0] - mean[1]) / spread, self._margin / spread)
        return _between_two(rise / spread, fall / spread**2)

    def expected_score(self, lead: Floats) -> Floats:
        return _cdf(lead / np.sqrt(2 * BETA**2 + self._margin**2))

    def _chain(self, mean: Floats, variance: Floats) -> Derivatives:
        """Each performance beat the next: pass that news down and up the order until it settles."""
        places = len(mean)
        own = 1 / (variance + BETA**2)  # the precision of each performance beforehand
        # A belief is a precision and a precision times a mean, so that combining two is adding.
        prior = np.stack([own, own * mean], axis=1)
        from_above, from_below = np.zeros_like(prior), np.zeros_like(prior)
        carried = np.zeros_like(mean)  # how much of a move in the next performance each follows
        down_and_up = [*range(places - 1), *range(places - 3, 0, -1)]
        for place in [*down_and_up * self._SWEEPS, 0]:
            upper = prior[place] + from_above[place]
            lower = prior[place + 1] + from_below[place + 1]
            high, low = upper[1] / upper[0], lower[1] / lower[0]
            spread = np.sqrt(1 / upper[0] + 1 / lower[0])
            rise, fall = _above((high - low) / spread, self._margin / spread)
            slope, bend = rise / spread, fall / spread**2
            # The shares of the two variances that this win leaves.
            upper_left, lower_left = 1 - bend / upper[0], 1 - bend / lower[0]
            from_below[place] = np.stack([bend, bend * high + slope]) / upper_left
            from_above[place + 1] = np.stack([bend, bend * low - slope]) / lower_left
            carried[place] = bend / (upper[0] * lower_left)
        precision, weighted = (prior + from_above + from_below).swapaxes(0, 1)
        # Two places are coupled as far as their performances now vary together.
        coupling = [
            own[i] * own[j] * carried[i:j].prod(axis=0) / precision[j]
            for i, j in combinations(range(places), 2)
        ]
        return Derivatives(own * (weighted / precision - mean), np.array(coupling))


class OpenSkill:
    """Bradley–Terry: Weng and Lin, "A Bayesian Approximation Method for Online Ranking" (2011).

    Their gamma is 1 here: a smaller one keeps σ up so that one pass can correct its early errors.
    """

    longest_order = 2

    def ordered(self, mean: Floats, variance: Floats) -> Derivatives:
        return self._scored(1.0, mean, variance)

    def drawn(self, mean: Floats, variance: Floats) -> Derivatives:
        return self._scored(0.5, mean, variance)

    def expected_score(self, lead: Floats) -> Floats:
        return _logistic(lead / np.sqrt(2 * BETA**2))

    def _scored(self, score: float, mean: Floats, variance: Floats) -> Derivatives:
        spread = _spread(variance)
        expected = _logistic((mean[0] - mean[1]) / spread)
        return _between_two((score - expected) / spread, expected * (1 - expected) / spread**2)


Model = TrueSkill | OpenSkill

MODELS: dict[str, Callable[[float], Model]] = {
    "trueskill": TrueSkill,
    CLASSIC: TrueSkill,  # whose rank ranges come from the fit, which knows who met whom
    "openskill": lambda draw_probability: OpenSkill(),  # a draw is half a win, however rare
}


def elo_difference(lead: float, draw_probability: float, system: str) -> float:
    """The Elo of the score that so much more μ is expected to bring, head to head."""
    model = MODELS[system](draw_probability)
    return elo_of(float(model.expected_score(np.array([lead]))[0]))


def _pdf(x: Floats) -> Floats:
    return np.exp(-0.5 * x * x) / math.sqrt(2 * math.pi)


def _cdf(x: Floats) -> Floats:
    scaled = np.ravel(x / -math.sqrt(2))
    return 0.5 * np.fromiter(map(math.erfc, scaled.data), np.float64, x.size).reshape(x.shape)


def _above(mean: Floats, margin: Floats) -> tuple[Floats, Floats]:
    """The rise in mean and the fall in variance of N(mean, 1), once known to exceed `margin`."""
    lead = np.maximum(mean - margin, -_FAR)
    rise = _pdf(lead) / _cdf(lead)
    return rise + lead - (mean - margin), rise * (rise + lead)


def _within(mean: Floats, margin: Floats) -> tuple[Floats, Floats]:
    """The same, once it is known to be within `margin` of zero."""
    distance = np.minimum(np.abs(mean), _FAR)
    high, low = margin - distance, -margin - distance
    mass = _cdf(high) - _cdf(low)
    rise = (_pdf(low) - _pdf(high)) / mass
    fall = rise * rise + (high * _pdf(high) - low * _pdf(low)) / mass
    return np.sign(mean) * (rise + distance - np.abs(mean)), fall


def _spread(variance: Floats) -> Floats:
    spread: Floats = np.sqrt(variance[0] + variance[1] + 2 * BETA**2)
    return spread


def _between_two(slope: Floats, coupling: Floats) -> Derivatives:
    return Derivatives(np.stack([slope, -slope]), coupling[np.newaxis])


def _logistic(x: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(x / 2)

"""The generalised sequential probability ratio test of a mean score.

It follows Van den Bergh's notes for fishtest, as fastchess does: each hypothesis is stood for by
the likeliest distribution of scores that has its mean. Samples are as in `referee.ratings.elo`.
"""

import math
from collections.abc import Sequence
from typing import Literal

from referee.ratings.elo import EloInterval, estimate, expected_score, mean_score, scores

SprtVerdict = Literal["stronger", "not stronger", "undecided"]

ALPHA = BETA = 0.05
LOWER = math.log(BETA / (1 - ALPHA))
UPPER = math.log((1 - BETA) / ALPHA)

# Shared among the possible scores and given to those not yet seen: 0.001 each, for five.
_UNSEEN = 0.005


class SequentialTest:
    """Takes scores one at a time, each a whole number of steps out of `steps`.

    `indirect` is for scores that are ½ plus half the difference of two bots' scores against
    others. Such a score shows half of the Elo difference.
    """

    def __init__(self, elo0: float, elo1: float, steps: int = 4, *, indirect: bool = False) -> None:
        self.counts = [0] * (steps + 1)
        self.llr = 0.0
        self._scale = 2 if indirect else 1
        self._bounds = elo0 / self._scale, elo1 / self._scale

    def add(self, score: int) -> None:
        self.counts[score] += 1
        self.llr = log_likelihood_ratio(self.counts, *self._bounds)

    @property
    def verdict(self) -> SprtVerdict:
        if self.llr >= UPPER:
            return "stronger"
        return "not stronger" if self.llr <= LOWER else "undecided"

    @property
    def score(self) -> float:
        return mean_score(self.counts)

    @property
    def estimate(self) -> EloInterval:
        return EloInterval(*(self._scale * elo for elo in estimate(self.counts)))


def log_likelihood_ratio(counts: Sequence[int], elo0: float, elo1: float) -> float:
    """Evidence that the difference is `elo1` (above `UPPER`) or `elo0` (below `LOWER`)."""
    if not any(counts):
        return 0.0
    weights = [count or _UNSEEN / len(counts) for count in counts]
    return _misfit(weights, expected_score(elo0)) - _misfit(weights, expected_score(elo1))


def _misfit(weights: Sequence[float], mean: float) -> float:
    """The log-likelihood that is lost by holding the scores to this mean.

    The likeliest such distribution divides each frequency by 1 + tilt × (score − mean), with the
    tilt that maximises the sum below. That is found by Newton's method, kept within a bracket.
    """
    sample = [(w, score - mean) for w, score in zip(weights, scores(weights), strict=True)]
    low, tilt, high = -1 / (1 - mean), 0.0, 1 / mean
    for _ in range(100):
        slope = bend = 0.0
        for weight, excess in sample:
            term = excess / (1 + tilt * excess)
            slope += weight * term
            bend += weight * term * term
        if slope * slope < 1e-12 * bend:
            break
        low, high = (tilt, high) if slope > 0 else (low, tilt)
        newton = tilt + slope / bend
        tilt = newton if low < newton < high else (low + high) / 2
    return sum(weight * math.log1p(tilt * excess) for weight, excess in sample)

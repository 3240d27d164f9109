"""95% intervals for a mean over deals, by empirical likelihood, and the Elo that scores show.

It assumes no bell curve, so it holds for lopsided scores and for rare large losses. It also allows
for results that have not come up yet, so deals that are all alike give no false certainty.

A sample counts how often each of some evenly spaced scores from 0 to 1 came up. For mirrored
pairs there are five: 0, ½, 1, 1½ and 2 points out of 2.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import NormalDist, fmean
from typing import NamedTuple

Z95 = NormalDist().inv_cdf(0.975)

Sample = Mapping[float, float]  # how often each value came up
Extremes = tuple[float, float]  # between which every value lies, seen or not

_FEW_VALUES = 32

_MOST_LOPSIDED = 0.001  # a clean sweep is worth infinitely many Elo; this calls it 1,200


class Interval(NamedTuple):
    mean: float
    low: float
    high: float


class Margins(NamedTuple):
    """How many standard errors an interval reaches to each side of the mean."""

    below: float = Z95
    above: float = Z95


USUAL_MARGINS = Margins()


class Payoffs:
    """One bot's scores. The matches of a deal share their luck, so a deal is one observation."""

    def __init__(self, score_range: Extremes | None) -> None:
        self._score_range = score_range
        self._deals = Counter[tuple[float, int]]()  # by total score and number of matches
        self._lowest, self._highest = score_range or (math.inf, -math.inf)

    def add(self, scores: Sequence[float]) -> None:
        """Its scores in one deal."""
        self._deals[sum(scores), len(scores)] += 1
        self._lowest, self._highest = min(self._lowest, *scores), max(self._highest, *scores)

    @property
    def has_range(self) -> bool:
        """Whether the game gave one, and has kept to it."""
        return (self._lowest, self._highest) == self._score_range

    @property
    def bounds(self) -> Extremes:
        """The game's range, or else a guess that leaves room on both sides of all seen so far."""
        if self.has_range:
            return self._lowest, self._highest
        middle = (self._lowest + self._highest) / 2
        reach = self._highest - self._lowest or 2 * abs(middle) or 1
        return middle - reach, middle + reach

    @property
    def kinds(self) -> int:
        """How many different results its deals have had."""
        return len(self._deals)

    def sample(self) -> Sample:
        """A value for each deal. One with fewer matches pulls less, so the mean is of matches."""
        if not self._deals:
            return {}
        matches = sum(count * times for (_, count), times in self._deals.items())
        mean = sum(total * times for (total, _), times in self._deals.items()) / matches
        usual = matches / self._deals.total()
        sample = defaultdict[float, float](float)
        for (total, count), times in self._deals.items():
            sample[mean + (total - mean * count) / usual] += times
        return sample

    def interval(self, margins: Margins = USUAL_MARGINS) -> Interval | None:
        """Of its mean score a match. None before its first deal."""
        return _mean_interval(self.sample(), self.bounds, margins) if self._deals else None


def mean_and_deviation(sample: Sample) -> tuple[float, float]:
    if len(sample) == 1:  # exactly
        return next(iter(sample)), 0.0
    weights = list(sample.values())
    mean = fmean(sample, weights)
    return mean, math.sqrt(fmean([(value - mean) ** 2 for value in sample], weights))


def _mean_interval(sample: Sample, bounds: Extremes, margins: Margins = USUAL_MARGINS) -> Interval:
    mean, size = mean_and_deviation(sample)[0], sum(sample.values())
    bounds = min(bounds[0], *sample), max(bounds[1], *sample)
    binned = _binned(sample, mean)

    def limit(outside: float, z: float) -> float:
        z *= 1 + (z * z + 1) / (4 * size)  # Student's correction, to its first term
        inside = mean
        while outside != (middle := (inside + outside) / 2) != inside:
            if abs(outside - inside) < 1e-5 * abs(outside - mean):
                break
            if misfit(binned, middle, bounds) > z * z / 2:
                outside = middle
            else:
                inside = middle
        return outside

    return Interval(mean, limit(bounds[0], margins.below), limit(bounds[1], margins.above))


def misfit(sample: Sample, mean: float, bounds: Extremes) -> float:
    """The log-likelihood that is lost by holding the values to this mean.

    The likeliest such distribution divides each frequency by 1 + tilt × (value − mean), and gives
    what is left to a bound. The tilt maximises the sum below, and is found by Newton's method.
    """
    if not bounds[0] < mean < bounds[1]:
        return 0.0 if all(value == mean for value in sample) else math.inf
    terms = [(weight, value - mean) for value, weight in sample.items()]
    inside = 1 - 1e-9  # so that rounding never gives a value at a bound no weight at all
    low, tilt, high = -inside / (bounds[1] - mean), 0.0, inside / (mean - bounds[0])
    for _ in range(40):
        slope = bend = 0.0
        for weight, excess in terms:
            term = excess / (1 + tilt * excess)
            slope += weight * term
            bend += weight * term * term
        if slope * slope <= 1e-12 * bend:
            break
        low, high = (tilt, high) if slope > 0 else (low, tilt)
        newton = tilt + slope / bend
        tilt = newton if low < newton < high else (low + high) / 2
    return sum(weight * math.log1p(tilt * excess) for weight, excess in terms)


def _binned(sample: Sample, mean: float) -> Sample:
    """Values within a quarter of each other's distance from the mean become their own mean."""
    if len(sample) <= _FEW_VALUES:
        return sample
    bins = defaultdict[tuple[bool, int], dict[float, float]](dict)
    for value, weight in sample.items():
        distance = abs(value - mean) or math.ulp(0)
        bins[value > mean, round(3 * math.log2(distance))][value] = weight
    return {fmean(one, list(one.values())): sum(one.values()) for one in bins.values()}


def expected_score(elo: float) -> float:
    return 0.5 + 0.5 * math.tanh(elo * math.log(10) / 800)


def elo_of(score: float) -> float:
    score = min(max(score, _MOST_LOPSIDED), 1 - _MOST_LOPSIDED)
    return 400 * math.log10(score / (1 - score))


def as_sample(counts: Sequence[float]) -> Sample:
    return {step / (len(counts) - 1): count for step, count in enumerate(counts) if count}


def mean_score(counts: Sequence[int]) -> float:
    points = sum(step * count for step, count in enumerate(counts))
    return points / (sum(counts) * (len(counts) - 1)) if any(counts) else 0.5


def estimate(counts: Sequence[int], margins: Margins = USUAL_MARGINS) -> Interval:
    if not any(counts):
        return Interval(0.0, elo_of(0), elo_of(1))
    return Interval(*map(elo_of, _mean_interval(as_sample(counts), (0, 1), margins)))

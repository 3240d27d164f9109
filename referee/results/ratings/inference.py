"""What deals say of a mean score: its 95% interval, its Elo, and sequential tests (SPRT) of it.

All go by empirical likelihood. That assumes no bell curve, so it holds for lopsided scores and for
rare large losses. It also allows for results that have not come up yet, so deals that are all alike
give no false certainty.

A sample counts how often each of some evenly spaced scores from 0 to 1 came up. For mirrored
pairs there are five: 0, ½, 1, 1½ and 2 points out of 2.

The sequential probability ratio tests of one bot against another, and the intervals that allow for
them, follow Van den Bergh's notes for fishtest. Each takes one deal at a time.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from statistics import NormalDist, fmean
from typing import Literal, NamedTuple

Z95 = NormalDist().inv_cdf(0.975)

Sample = Mapping[float, float]  # how often each value came up
Extremes = tuple[float, float]  # between which every value lies, seen or not

_FEW_VALUES = 32

_MOST_LOPSIDED = 0.001  # a clean sweep is worth infinitely many Elo; this calls it 1,200

SprtVerdict = Literal["stronger", "not stronger", "undecided"]

ALPHA = BETA = 0.05
LOWER = math.log(BETA / (1 - ALPHA))
UPPER = math.log((1 - BETA) / ALPHA)

# Where a game gives no range. A loss that comes once in 100 deals then shows 99 times in 100.
FEWEST_UNBOUNDED_DEALS = 500

# Shared among the possible scores and given to those not yet seen: 0.001 each, for five.
_UNSEEN = 0.005
_NORMALISED_ELO = 800 / math.log(10)  # for a lead of one standard deviation a match
_SAFE = math.log(2 / ALPHA)  # stricter than `UPPER`, which lopsided payoffs reach too easily
_CELLS = 200


class Interval(NamedTuple):
    mean: float
    low: float
    high: float


class Margins(NamedTuple):
    """How many standard errors an interval reaches to each side of the mean."""

    below: float = Z95
    above: float = Z95


_USUAL_MARGINS = Margins()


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

    def interval(self, margins: Margins = _USUAL_MARGINS) -> Interval | None:
        """Of its mean score a match. None before its first deal."""
        return _mean_interval(self.sample(), self.bounds, margins) if self._deals else None


def _mean_and_deviation(sample: Sample) -> tuple[float, float]:
    if len(sample) == 1:  # exactly
        return next(iter(sample)), 0.0
    weights = list(sample.values())
    mean = fmean(sample, weights)
    return mean, math.sqrt(fmean([(value - mean) ** 2 for value in sample], weights))


def _mean_interval(sample: Sample, bounds: Extremes, margins: Margins = _USUAL_MARGINS) -> Interval:
    mean, size = _mean_and_deviation(sample)[0], sum(sample.values())
    bounds = min(bounds[0], *sample), max(bounds[1], *sample)
    binned = _binned(sample, mean)

    def limit(outside: float, z: float) -> float:
        z *= 1 + (z * z + 1) / (4 * size)  # Student's correction, to its first term
        inside = mean
        while outside != (middle := (inside + outside) / 2) != inside:
            if abs(outside - inside) < 1e-5 * abs(outside - mean):
                break
            if _misfit(binned, middle, bounds) > z * z / 2:
                outside = middle
            else:
                inside = middle
        return outside

    return Interval(mean, limit(bounds[0], margins.below), limit(bounds[1], margins.above))


def _misfit(sample: Sample, mean: float, bounds: Extremes) -> float:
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


def _as_sample(counts: Sequence[float]) -> Sample:
    return {step / (len(counts) - 1): count for step, count in enumerate(counts) if count}


def mean_score(counts: Sequence[int]) -> float:
    points = sum(step * count for step, count in enumerate(counts))
    return points / (sum(counts) * (len(counts) - 1)) if any(counts) else 0.5


def estimate(counts: Sequence[int], margins: Margins = _USUAL_MARGINS) -> Interval:
    if not any(counts):
        return Interval(0.0, elo_of(0), elo_of(1))
    return Interval(*map(elo_of, _mean_interval(_as_sample(counts), (0, 1), margins)))


class SequentialTest:
    """For places. Each score is a whole number of steps out of `steps`.

    Each hypothesis is stood for by the likeliest distribution of scores that has its mean.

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
        return _verdict(self.llr)

    @property
    def score(self) -> float:
        return mean_score(self.counts)

    @property
    def estimate(self) -> Interval:
        means = [expected_score(elo) for elo in self._bounds]
        margins = _stopping_margins(_as_sample(self.counts), means, self.verdict)
        return Interval(*(self._scale * elo for elo in estimate(self.counts, margins)))


def log_likelihood_ratio(counts: Sequence[int], elo0: float, elo1: float) -> float:
    """Evidence that the difference is `elo1` (above `UPPER`) or `elo0` (below `LOWER`)."""
    if not any(counts):
        return 0.0
    sample = _as_sample([count or _UNSEEN / len(counts) for count in counts])
    worse, better = (_misfit(sample, expected_score(elo), (0, 1)) for elo in (elo0, elo1))
    return worse - better


def _verdict(llr: float) -> SprtVerdict:
    if llr >= UPPER:
        return "stronger"
    return "not stronger" if llr <= LOWER else "undecided"


class PayoffTest:
    """For payoffs. Its hypotheses are in normalised Elo: the mean gain over its deviation.

    A bot can win a little nearly always and lose it all in one match. So beside the likelihood
    ratio, a verdict needs so many deals that no result which has not come up could overturn it.
    """

    def __init__(
        self, elo0: float, elo1: float, matches_a_deal: int, score_range: Extremes | None
    ) -> None:
        self.llr = 0.0
        self.verdict: SprtVerdict = "undecided"
        self._unit = _NORMALISED_ELO / math.sqrt(matches_a_deal)
        # Each as a share of the gains' root mean square, which unlike their deviation is never 0
        # for a bot that always gains the same.
        self._shares = [elo / math.hypot(elo, self._unit) for elo in (elo0, elo1)]
        widest = score_range[1] - score_range[0] if score_range else None
        self._gains = Payoffs((-widest, widest) if widest else None)
        self._deals, self._sum, self._squares = 0, 0.0, 0.0

    def add(self, gains: Sequence[float]) -> None:
        """By how much NEW outscored OLD, from each seat of a deal."""
        self._gains.add(gains)
        gain = sum(gains) / len(gains)
        self._deals += 1
        self._sum += gain
        self._squares += gain * gain
        (low, high), total = self._shares, self._sum / (self._size or 1)
        self.llr = (high - low) * (total - self._deals * (high + low) / 2)
        verdict = _verdict(self.llr)
        is_sure = verdict != "undecided" and self._is_safe(verdict == "stronger")
        self.verdict = verdict if is_sure else "undecided"

    @property
    def is_too_short(self) -> bool:
        """To have met the rare results of a game that sets them no bounds."""
        return not self._gains.has_range and self._deals < FEWEST_UNBOUNDED_DEALS

    @property
    def margins(self) -> Margins:
        means = [share * self._size for share in self._shares]
        return _stopping_margins(self._gains.sample(), means, self.verdict)

    @property
    def gain(self) -> Interval | None:
        return self._gains.interval(self.margins)

    @property
    def estimate(self) -> Interval:
        """In normalised Elo, and like the logistic kind no further from 0 than a clean sweep."""
        sweep = estimate([]).high
        if not (gain := self.gain):
            return Interval(0.0, -sweep, sweep)
        deviation = _mean_and_deviation(self._gains.sample())[1] or math.ulp(0)
        return Interval(*(min(max(self._unit * (x / deviation), -sweep), sweep) for x in gain))

    @property
    def _size(self) -> float:
        return math.sqrt(self._squares / max(self._deals, 1))

    def _is_safe(self, is_stronger: bool) -> bool:
        rejected = self._shares[0] if is_stronger else self._shares[1]
        # A result of probability p adds to the deviation too, so it moves the share by √p at most.
        if (rejected < 0) == is_stronger and self._deals * rejected**2 >= UPPER:
            return True
        # The last check goes through every different gain, so among many it is made less often.
        if self.is_too_short or self._deals % (1 + self._gains.kinds // 100):
            return False
        return _misfit(self._gains.sample(), rejected * self._size, self._gains.bounds) >= _SAFE


def _stopping_margins(sample: Sample, hypotheses: Sequence[float], verdict: SprtVerdict) -> Margins:
    """A test tends to stop after a run of luck, so its interval must reach further back.

    As in fishtest, the evidence is taken for a Brownian motion between two barriers. A limit is
    the drift with which 2.5% of runs would end further to one side: sooner at that barrier, or
    nearer to it at this time. Distances are in standard errors, and the time is 1.
    """
    if not (size := sum(sample.values())) or not (spread := _mean_and_deviation(sample))[1]:
        return _USUAL_MARGINS
    error = spread[1] / math.sqrt(size)
    position = (spread[0] - sum(hypotheses) / 2) / error
    barrier = abs(position)
    if verdict == "undecided":
        barrier = max(barrier, UPPER * error / (hypotheses[1] - hypotheses[0]))
    if barrier > 8:  # so far that stopping makes next to no difference
        return _USUAL_MARGINS
    ends_higher = _chance_to_end_higher(position, max(barrier, 0.5))

    def drift(chance: float) -> float:
        low, high = position - 8, position + 8
        while high - low > 1e-3:
            middle = (low + high) / 2
            low, high = (middle, high) if ends_higher(middle) < chance else (low, middle)
        return (low + high) / 2

    # The motion is only a model of few or lopsided deals, so it never narrows the interval.
    return Margins(max(Z95, position - drift(0.025)), max(Z95, drift(0.975) - position))


def _chance_to_end_higher(position: float, barrier: float) -> Callable[[float], float]:
    """For a drift. The paths that have met no barrier are found by the method of images."""
    width = 2 * barrier / _CELLS
    places = [(cell + 0.5) * width - barrier for cell in range(_CELLS)]
    images = [(2 * barrier * n, -1 if n % 2 else 1) for n in range(-8, 9)]
    driftless = [
        width / math.sqrt(math.tau) * sum(s * math.exp(-((x - at) ** 2) / 2) for at, s in images)
        for x in places
    ]

    def chance(drift: float) -> float:
        def ends_at_top(start: float) -> float:
            pull = -2 * (drift or 1e-9)
            return math.expm1(pull * (start + barrier)) / math.expm1(pull * 2 * barrier)

        total = ends_at_top(0)
        for place, paths in zip(places, driftless, strict=True):
            higher = min(max((place - position) / width + 0.5, 0), 1)  # the share of its cell
            total += paths * math.exp(drift * (place - drift / 2)) * (higher - ends_at_top(place))
        return total

    return chance

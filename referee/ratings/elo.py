"""The logistic Elo difference that a sample of scores shows.

A sample counts how often each of some evenly spaced scores from 0 to 1 came up. For mirrored
pairs there are five: 0, ½, 1, 1½ and 2 points out of 2.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

_Z95 = 1.959963984540054
_MOST_LOPSIDED = 0.001  # a clean sweep is worth infinitely many Elo; this calls it 1,200


class EloInterval(NamedTuple):
    elo: float
    low: float  # with `high`, a 95% interval
    high: float


def expected_score(elo: float) -> float:
    return 0.5 + 0.5 * math.tanh(elo * math.log(10) / 800)


def elo_of(score: float) -> float:
    score = min(max(score, _MOST_LOPSIDED), 1 - _MOST_LOPSIDED)
    return 400 * math.log10(score / (1 - score))


def scores(counts: Sequence[float]) -> list[float]:
    return [step / (len(counts) - 1) for step in range(len(counts))]


def mean_score(counts: Sequence[int]) -> float:
    points = sum(step * count for step, count in enumerate(counts))
    return points / (sum(counts) * (len(counts) - 1)) if any(counts) else 0.5


def estimate(counts: Sequence[int]) -> EloInterval:
    total = sum(counts)
    if not total:
        return EloInterval(0.0, elo_of(0), elo_of(1))
    mean, sample = mean_score(counts), zip(counts, scores(counts), strict=True)
    error = _Z95 * math.sqrt(sum(count * (score - mean) ** 2 for count, score in sample)) / total
    # Scores that are all alike show no spread, yet a share this large could have gone unseen.
    unseen = 1 - 0.05 ** (1 / total)
    low, high = mean - max(error, unseen * mean), mean + max(error, unseen * (1 - mean))
    return EloInterval(elo_of(mean), elo_of(low), elo_of(high))

"""The logistic Elo difference that a sample of scores shows.

A sample counts how often each of some evenly spaced scores from 0 to 1 came up. For mirrored
pairs there are five: 0, ½, 1, 1½ and 2 points out of 2.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from referee.ratings.intervals import USUAL_MARGINS, Margins, Sample, mean_interval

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


def as_sample(counts: Sequence[float]) -> Sample:
    return {step / (len(counts) - 1): count for step, count in enumerate(counts) if count}


def mean_score(counts: Sequence[int]) -> float:
    points = sum(step * count for step, count in enumerate(counts))
    return points / (sum(counts) * (len(counts) - 1)) if any(counts) else 0.5


def estimate(counts: Sequence[int], margins: Margins = USUAL_MARGINS) -> EloInterval:
    if not any(counts):
        return EloInterval(0.0, elo_of(0), elo_of(1))
    return EloInterval(*map(elo_of, mean_interval(as_sample(counts), (0, 1), margins)))

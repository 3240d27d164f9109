"""Which ranks a bot could plausibly hold."""

from collections.abc import Sequence

import numpy as np

from referee.ratings.rating import Rating

_DRAWS = 2000
_TAIL = _DRAWS // 40


def plausible_ranks(ratings: Sequence[Rating]) -> list[tuple[int, int]]:
    """Draw every skill from its rating many times, and keep the middle 95% of each one's ranks."""
    ordered = sorted(ratings, key=lambda rating: (rating.mu, rating.sigma))
    # Unlike numpy's newer generators, this one's stream is the same in every release.
    skills = np.random.RandomState(0).standard_normal((_DRAWS, len(ordered)))
    skills *= [rating.sigma for rating in ordered]
    skills += [rating.mu for rating in ordered]
    ranks = np.empty(skills.shape, np.int32)
    np.put_along_axis(ranks, np.argsort(-skills), np.arange(1, len(ordered) + 1), axis=1)
    ranks.sort(axis=0)
    ranges: dict[Rating, tuple[int, int]] = {}
    for rating, best, worst in zip(
        ordered, ranks[_TAIL].tolist(), ranks[-1 - _TAIL].tolist(), strict=True
    ):
        twin_best, twin_worst = ranges.get(rating, (best, worst))
        ranges[rating] = min(best, twin_best), max(worst, twin_worst)
    return [ranges[rating] for rating in ratings]

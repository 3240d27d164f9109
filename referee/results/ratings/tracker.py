"""Ratings of results that keep coming, in bounded time and memory."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

from referee.results.ratings import Rating, Tally

if TYPE_CHECKING:
    from referee.results.ratings.ranks import FittedRatings


class RatingTracker(Tally):
    """Past `outcomes_kept` different outcomes, it keeps only their ratings, as priors."""

    def __init__(
        self,
        draw_probability: float,
        system: str,
        priors: Mapping[int, Rating] | None = None,
        outcomes_kept: float = math.inf,
    ) -> None:
        super().__init__()
        self._draw_probability, self._system = draw_probability, system
        self._priors, self._outcomes_kept = priors, outcomes_kept

    @property
    def is_full(self) -> bool:
        """The next `fit` makes room."""
        return len(self.outcomes) > self._outcomes_kept

    def fit(self) -> "FittedRatings":
        from referee.results.ratings.fit import rate

        ratings = rate(self, self._draw_probability, self._system, self._priors)
        if self.is_full:
            self._priors = dict(ratings)
            self.outcomes.clear()
        return ratings

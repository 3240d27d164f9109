"""Ratings of results that keep coming, in bounded time and memory."""

import math
from collections.abc import Mapping, Sequence

from referee.ratings.rating import CLASSIC, FittedRatings, Rating
from referee.ratings.results import Placings, Tally


def rate(
    results: Tally,
    draw_probability: float,
    system: str = "trueskill",
    priors: Mapping[int, Rating] | None = None,
) -> FittedRatings:
    """Every player's rating given all the results at once, so that their order cannot matter."""
    from referee.ratings.fit import fit

    return fit(results, draw_probability, system, priors or {})


class RatingTracker(Tally):
    """Past `outcomes_kept` different outcomes, it forgets them and keeps their ratings as priors.

    Under `trueskill-classic`, μ and σ follow the deals in the order in which they are added. The
    rank ranges still come from the fit, which alone knows who met whom.
    """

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
        self._classic = None
        if system == CLASSIC:
            from referee.ratings.classic import ClassicTrueSkill

            self._classic, self._system = ClassicTrueSkill(draw_probability), "trueskill"

    @property
    def is_full(self) -> bool:
        """The next `fit` makes room."""
        return len(self.outcomes) > self._outcomes_kept

    def add_deal(self, matches: Sequence[Placings]) -> None:
        super().add_deal(matches)
        if self._classic:
            for match in matches:
                self._classic.update(*match)

    def fit(self) -> FittedRatings:
        ratings = rate(self, self._draw_probability, self._system, self._priors)
        if self.is_full:
            self._priors = dict(ratings)
            self.outcomes.clear()
        if self._classic:
            ratings.update(self._classic.ratings)
        return ratings

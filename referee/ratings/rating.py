"""Beliefs about bots' skills, on TrueSkill's usual scale."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import msgspec

if TYPE_CHECKING:
    from referee.ratings.precision import PrecisionMatrix

CLASSIC = "trueskill-classic"
SYSTEMS = ("trueskill", "openskill", CLASSIC)
BETA = 25 / 6  # the standard deviation of one match's performance about the skill


class Rating(msgspec.Struct, frozen=True):
    mu: float = 25.0
    sigma: float = 25 / 3

    @property
    def conservative(self) -> float:
        """A skill that the bot almost surely has: 0 for one that has not played."""
        return self.mu - 3 * self.sigma


class FittedRatings(dict[int, Rating]):
    """By player, along with the precision matrix of the fit."""

    def __init__(self, ratings: Mapping[int, Rating], matrix: "PrecisionMatrix") -> None:
        super().__init__(ratings)
        self._fitted, self._matrix = list(ratings.values()), matrix

    def rank_ranges(self, among: Iterable[int] | None = None) -> dict[int, tuple[int, int]]:
        """The best and worst rank between which each true rank is 95% likely to be.

        `among` leaves the other players out of the ranking, but their matches still count.
        """
        from referee.ratings.ranks import plausible_ranks

        chosen = self.keys() if among is None else set(among)
        ranked = {player: at for at, player in enumerate(self) if player in chosen}
        ranges = plausible_ranks(self._fitted, list(ranked.values()), self._matrix)
        return dict(zip(ranked, ranges, strict=True))

"""The `trueskill` package's own update, one match at a time. Only this module imports it."""

import warnings
from collections.abc import Sequence
from contextlib import suppress

from referee.results.ratings import Rating, by_player

# A stray backslash in its source draws a warning whenever Python has to compile it.
warnings.filterwarnings("ignore", ".*invalid escape sequence", module=".*trueskill")
import trueskill  # noqa: E402


def _environment(draw_probability: float) -> trueskill.TrueSkill:
    # A game that declares no draws can still have one, as when two seats fault.
    return trueskill.TrueSkill(tau=0, draw_probability=min(max(draw_probability, 0.001), 0.99))


def draw_margin(draw_probability: float) -> float:
    """Two performances that are closer than this are a draw."""
    return float(trueskill.calc_draw_margin(_environment(draw_probability).draw_probability, 2))


class ClassicTrueSkill:
    def __init__(self, draw_probability: float) -> None:
        self._environment = _environment(draw_probability)
        self.ratings: dict[int, Rating] = {}

    def update(self, seated: Sequence[int], ranks: Sequence[int]) -> None:
        if len(set(seated)) < len(seated):
            seated, ranks = by_player(seated, ranks)
        if len(seated) < 2:
            return
        before = (self.ratings.get(player, Rating()) for player in seated)
        teams = [(self._environment.create_rating(one.mu, one.sigma),) for one in before]
        with suppress(FloatingPointError):  # it cannot rate an upset of hundreds of points
            for player, (after,) in zip(seated, self._environment.rate(teams, ranks), strict=True):
                self.ratings[player] = Rating(after.mu, after.sigma)

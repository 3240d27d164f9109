"""What each entrant of a series has come to so far."""

from collections import Counter
from typing import NamedTuple

from referee.match.setting import Setting
from referee.store.matches import MATCH_SCORE, PlayedMatch

TIMEOUTS_TO_FORFEIT = 3


class Scorecard(NamedTuple):
    """By entrant."""

    points: dict[int, int]  # outright wins
    scores: dict[int, float]  # match points; or payoffs, signed so that more is better
    timeouts_in_a_row: Counter[int]
    forfeited: set[int]

    def copy(self) -> "Scorecard":
        points, scores, timeouts, forfeited = self
        return Scorecard(points.copy(), scores.copy(), timeouts.copy(), forfeited.copy())

    def add(self, match: PlayedMatch, setting: Setting) -> None:
        seats = zip(match.entrants, match.outcomes, match.scores, match.faults, strict=True)
        for entrant, outcome, score, fault in seats:
            self.points[entrant] += outcome == "win"
            gain = setting.score_sign * score if setting.by_payoff else MATCH_SCORE[outcome]
            # Rounded, so that the same payoffs in another order come to a draw.
            self.scores[entrant] = round(self.scores[entrant] + gain, 9)
            streak = self.timeouts_in_a_row[entrant] + 1 if fault == "timeout" else 0
            self.timeouts_in_a_row[entrant] = streak
            if streak >= TIMEOUTS_TO_FORFEIT:
                self.forfeited.add(entrant)

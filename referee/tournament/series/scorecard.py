"""What each entrant of a series has come to so far."""

from collections import Counter
from typing import NamedTuple

from referee.store.matches import MATCH_SCORE, PlayedMatch

TIMEOUTS_TO_FORFEIT = 3


class Scorecard(NamedTuple):
    """By entrant."""

    points: dict[int, int]
    scores: dict[int, float]
    timeouts_in_a_row: Counter[int]
    forfeited: set[int]

    def copy(self) -> "Scorecard":
        points, scores, timeouts, forfeited = self
        return Scorecard(points.copy(), scores.copy(), timeouts.copy(), forfeited.copy())

    def add(self, match: PlayedMatch) -> None:
        seats = zip(match.entrants, match.outcomes, match.faults, strict=True)
        for entrant, outcome, fault in seats:
            self.points[entrant] += outcome == "win"
            self.scores[entrant] += MATCH_SCORE[outcome]
            streak = self.timeouts_in_a_row[entrant] + 1 if fault == "timeout" else 0
            self.timeouts_in_a_row[entrant] = streak
            if streak >= TIMEOUTS_TO_FORFEIT:
                self.forfeited.add(entrant)

"""When a series stops, and who has won it."""

from collections.abc import Mapping
from typing import Protocol, Self

import msgspec

from referee.store.matches import PlayedMatch
from referee.tournament.settings.config import TournamentConfig

EXTRA_DEALS = 5  # for a drawn series that must have a winner, before lots are drawn

Points = Mapping[int, float]  # by entrant: outright wins, or else its total payoff


class StopRule(Protocol):
    def count(self, match: PlayedMatch) -> None:
        """Take note of the next match, once its deal or the series is over."""

    def needed(self, played: int, points: Points) -> int:
        """How many matches the series is now certain to take; `played` once it is over."""

    def leaders(self, points: Points) -> list[int]:
        """The winner; or those who share first place; or nobody."""


class Length(msgspec.Struct, frozen=True, kw_only=True):
    """First to so many points, or else so many deals."""

    points_to_win: int | None = None
    deals: int | None = None
    most_matches: int | None = None  # what is left of a budget
    decisive: bool = False  # a draw goes to extra deals
    has_winner: bool = True

    @classmethod
    def of(
        cls, config: TournamentConfig, most_matches: int | None = None, decisive: bool = False
    ) -> Self:
        return cls(
            points_to_win=config.points_to_win,
            deals=config.deals,
            most_matches=most_matches,
            decisive=decisive,
            has_winner=config.players > 1,
        )

    def count(self, match: PlayedMatch) -> None:
        """The points say all that it needs."""

    def needed(self, played: int, points: Points) -> int:
        seats, target = len(points), self.points_to_win
        most = 3 * seats * target if target else seats * (self.deals or 0)
        most = min(most, self.most_matches or most)
        if target and played < most:
            return min(most, played + target - int(max(points.values())))
        if played < most or not self.decisive:
            return most
        if played % seats:
            return played + -played % seats
        undecided = len(self.leaders(points)) > 1 and played < most + EXTRA_DEALS * seats
        return played + seats * undecided

    def leaders(self, points: Points) -> list[int]:
        most = max(points.values())
        return [entrant for entrant in points if points[entrant] == most and self.has_winner]

"""The ratings of a setting whose matches never end, refitted in bounded time and memory."""

from collections.abc import Sequence

from referee.ratings import Rating
from referee.store import Store
from referee.store.contests import other_evidence
from referee.store.evidence import Evidence, Strength, setting_deals
from referee.store.matches import PlayedMatch, last_match_id
from referee.store.ratings import save_setting_ratings
from referee.store.tournaments import Tournament
from referee.throttle import Throttle

OUTCOMES_KEPT = 50_000


class RunningRatings:
    """The stored matches are read once, and again only if another tournament changes them."""

    def __init__(self, store: Store, contest: Tournament) -> None:
        self._store, self._contest = store, contest
        self._system: str = contest.config["rating"]
        self._throttle = Throttle(seconds=1, factor=10)
        self._other_evidence: list[tuple[int, int]] | None = None
        self.refit()

    def of(self, player_id: int) -> Rating:
        return self._estimates.get(player_id, Strength()).rating

    def matches_of(self, player_id: int) -> int:
        return self._evidence.matches[player_id]

    def is_failing(self, player_id: int) -> bool:
        return self._evidence.results.is_failing(player_id)

    def add(self, deal: Sequence[PlayedMatch]) -> None:
        """A deal that has just been stored, with player ids in its seats."""
        self._evidence.add(list(deal))
        self._stale = True

    def keep_current(self) -> None:
        if self._stale and self._throttle.due:
            self.refit()

    def mark_stale(self) -> None:
        """Rank ranges are among the bots that are left, so they change when one goes."""
        self._stale = True

    def refit(self) -> None:
        with self._throttle:
            if other_evidence(self._store, self._contest) != self._other_evidence:
                self._read_all()
            setting_id, through = self._contest.setting_id, last_match_id(self._store)
            self._estimates = save_setting_ratings(
                self._store, setting_id, self._system, through, self._evidence
            )
        self._stale = False

    def _read_all(self) -> None:
        setting = self._contest.setting
        self._evidence: Evidence = Evidence(setting, self._system, OUTCOMES_KEPT)
        with self._store.snapshot():
            self._other_evidence = other_evidence(self._store, self._contest)
            for deal in setting_deals(self._store, self._contest.setting_id, setting, self._system):
                self.add(deal)

"""The ratings of a setting whose matches never end, refitted in bounded time and memory."""

from collections import Counter
from collections.abc import Sequence

from referee.ratings import Rating, RatingTracker
from referee.store import Store
from referee.store.contests import other_evidence
from referee.store.evidence import add_evidence, setting_deals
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
        return self._ratings.get(player_id, Rating())

    def matches_of(self, player_id: int) -> int:
        return self._matches[player_id]

    def is_failing(self, player_id: int) -> bool:
        return self._results.is_failing(player_id)

    def add(self, deal: Sequence[PlayedMatch]) -> None:
        """A deal that has just been stored, with player ids in its seats."""
        for match in add_evidence(self._results, deal, self._contest.setting):
            self._matches.update(set(match.entrants))
        self._stale = True
        if self._results.is_full:
            self._results.fit()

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
            self._ratings = self._results.fit()
            setting_id, through = self._contest.setting_id, last_match_id(self._store)
            save_setting_ratings(
                self._store, setting_id, self._system, through, self._ratings, self._matches
            )
        self._stale = False

    def _read_all(self) -> None:
        setting = self._contest.setting
        self._matches = Counter[int]()
        self._results: RatingTracker = RatingTracker(
            setting.rules.draw_probability, self._system, outcomes_kept=OUTCOMES_KEPT
        )
        with self._store.snapshot():
            self._other_evidence = other_evidence(self._store, self._contest)
            for deal in setting_deals(self._store, self._contest.setting_id, setting, self._system):
                self.add(deal)

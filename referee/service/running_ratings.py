"""The ratings of a setting whose matches never end, refitted in bounded time and memory."""

import time
from collections import Counter
from collections.abc import Sequence

from referee.ratings import Rating, Ratings, Results, rate
from referee.store import Store
from referee.store.contests import other_evidence
from referee.store.evidence import add_evidence, setting_deals
from referee.store.matches import Played, last_match_id
from referee.store.ratings import save_setting_ratings
from referee.store.tournaments import Tournament

# Past this many different outcomes, the ratings so far stand in for them.
OUTCOMES_KEPT = 50_000

_FIT_SECONDS = 1
_PLAY_A_FIT = 10  # times as long as the last one took, so that fits never dominate


class RunningRatings:
    """The stored matches are read once, and again only if another tournament changes them."""

    def __init__(self, store: Store, contest: Tournament) -> None:
        self._store, self._contest = store, contest
        self._system: str = contest.config["rating"]
        self._next_fit = 0.0
        self._other_evidence: list[tuple[int, int]] | None = None
        self._results, self._matches = Results(), Counter[int]()
        self._priors: dict[int, Rating] = {}
        self.refit()

    def of(self, player_id: int) -> Rating:
        return self._ratings.get(player_id, Rating())

    def matches_of(self, player_id: int) -> int:
        return self._matches[player_id]

    def add(self, deal: Sequence[Played]) -> None:
        """A deal that has just been stored, with player ids in its seats."""
        for match in add_evidence(self._results, deal):
            self._matches.update(set(match.entrants))
        self._stale = True
        if len(self._results.outcomes) > OUTCOMES_KEPT + len(self._priors):
            self._priors, self._results = dict(self._fit()), Results()
            for player in self._priors:  # alone at a table: no evidence, but it stays rated
                self._results.add_deal([((player,), (1,))])

    def keep_current(self) -> None:
        if self._stale and time.monotonic() >= self._next_fit:
            self.refit()

    def mark_stale(self) -> None:
        """Rank ranges are among the bots that are left, so they change when one goes."""
        self._stale = True

    def refit(self) -> None:
        started = time.monotonic()
        if other_evidence(self._store, self._contest) != self._other_evidence:
            self._read_all()
        self._ratings = self._fit()
        setting_id, through = self._contest.setting_id, last_match_id(self._store)
        save_setting_ratings(
            self._store, setting_id, self._system, through, self._ratings, self._matches
        )
        self._stale = False
        self._next_fit = started + max(_FIT_SECONDS, _PLAY_A_FIT * (time.monotonic() - started))

    def _read_all(self) -> None:
        self._results, self._matches, self._priors = Results(), Counter(), {}
        with self._store.snapshot():
            self._other_evidence = other_evidence(self._store, self._contest)
            for deal in setting_deals(self._store, self._contest.setting_id, self._contest.setting):
                self.add(deal)

    def _fit(self) -> Ratings:
        draw_probability = self._contest.setting.rules.draw_probability
        return rate(self._results, draw_probability, self._system, self._priors)

"""The one loop that plays series and stores their matches."""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from referee.arena.job import Executor, MatchResult
from referee.bots.errors import ArchiveLostError
from referee.errors import InputError, RefereeError
from referee.results.config import TournamentConfig
from referee.results.store import Store, tournaments
from referee.results.store.bots import restore_archive
from referee.results.store.database import now
from referee.results.store.game_errors import BrokenMatch, add_game_error, set_aside_in_series
from referee.results.store.games import restore_game
from referee.results.store.matches import PlayedMatch, add_matches, last_match_id, series_matches
from referee.results.store.ratings import refresh_ratings
from referee.results.store.tournaments import Tournament
from referee.rules.game import GameError
from referee.times import Throttle
from referee.tournament.dispatch import Dispatcher
from referee.tournament.series import Series

_SAVE_SECONDS = 0.25
_QUICKLY_RATED = 10_000  # matches; more would keep an interrupted user waiting
_MOST_RESTORES = 3  # of lost archives, with no match played in between


class SavedMatch(NamedTuple):
    id: int
    series: Series
    labels: list[str]  # by seat
    played: PlayedMatch
    result: MatchResult


class SavedFailure(NamedTuple):
    id: int  # in `game_errors`
    labels: list[str]  # by seat
    match: BrokenMatch
    error: GameError


class BrokenGameError(RefereeError):
    """The game failed, and the run has stopped. What was played before is stored."""

    def __init__(self, failure: SavedFailure) -> None:
        super().__init__(str(failure.error))
        self.failure = failure


class Progress(NamedTuple):
    """Reported once a run is stored, then a few times a second, and once when it is over."""

    name: str  # to resume it by
    tournament: Tournament  # what is being played, which in a tuning may be its closing comparison
    sandbox: bool | None  # as it was asked for, which holds for this run only
    share: float = 0  # of the whole, from 0 to 1
    text: str = ""
    saved: Sequence[SavedMatch] = ()  # since the last report
    set_aside: Sequence[SavedFailure] = ()
    rated: bool = False  # the stored ratings have just been brought up to date
    finished: bool = False


class Runner:
    """`play` takes a wave of series to its end. An endless ladder, whose series come and go, calls
    its steps instead: `add`, `advance` and `save`.

    With `deal_by_deal`, a series plays one deal at a time, and each is stored at once and whole.
    So no reader of the database can give away a deal that is still to be mirrored.

    `reopen` gives new workers, should the cache be emptied under the old ones.

    `config` is that of this run. A game that fails raises `BrokenGameError`, or with its
    `keep_going` has its deal set aside.
    """

    def __init__(
        self,
        store: Store,
        tournament: Tournament,
        config: TournamentConfig,
        executor: Executor,
        reopen: Callable[[], Executor] | None = None,
        *,
        deal_by_deal: bool = False,
    ) -> None:
        self.store, self.tournament, self.config = store, tournament, config
        self.begun = Progress(tournament.name, tournament, config.sandbox)
        self._unsaved_failures: list[tuple[Series, BrokenMatch]] = []
        self._executor, self._deal_by_deal = executor, deal_by_deal
        self._reopen, self._restores = reopen, 0
        self._dispatcher = Dispatcher(executor, deal_by_deal)
        self._unfinished: dict[int, Series] = {}  # by number
        self._unsaved: dict[Series, list[tuple[PlayedMatch, MatchResult]]] = {}
        self._rating = Throttle(seconds=5, factor=20, due=False)
        self._ratings_are_stale = False

    def play(self, wave: Sequence[Series]) -> Iterator[Progress]:
        """Unfinished series, as `restore` returns them. Yields a few times a second."""
        self.add(wave)
        save_at = time.monotonic()
        while self._unfinished:
            self.advance(max(0, save_at - time.monotonic()))
            if time.monotonic() < save_at and self._unfinished and not self._deal_by_deal:
                continue
            progress = self.save()
            if self._ratings_are_stale and self._rating.due:
                with self._rating:  # which also times what the caller does with new ratings
                    self._rate()
                    yield progress._replace(rated=True)
            else:
                yield progress
            save_at = time.monotonic() + _SAVE_SECONDS

    def add(self, wave: Sequence[Series]) -> None:
        self._unfinished |= {series.number: series for series in wave}
        self._dispatcher.add(wave)

    def drop(self, series: Series) -> None:
        """Play no more of it, and forget those of its matches that are not stored."""
        self._unsaved.pop(series, None)
        self._unsaved_failures = [one for one in self._unsaved_failures if one[0] is not series]
        if self._unfinished.pop(series.number, None):
            self._dispatcher.remove(series)

    def advance(self, timeout: float) -> None:
        """Keep the workers busy, and count the results that come within `timeout` seconds."""
        self._dispatcher.hand_out()
        for batch in self._collect(timeout):
            self._restores = 0
            self._dispatcher.take_back(batch)
            for result in batch:
                self._count(result)
        self._dispatcher.hand_out()  # so that they play while we save

    def save(self) -> Progress:
        """Store the matches that have been counted."""
        ready = {}
        for series, matches in list(self._unsaved.items()):
            whole = len(matches)
            if self._deal_by_deal and not series.finished:
                whole -= whole % series.seating.matches_a_deal
            if whole:
                ready[series] = matches[:whole]
                del matches[:whole]
            if not matches:
                del self._unsaved[series]
        failures, self._unsaved_failures = self._unsaved_failures, []
        if not ready and not failures:
            return self.begun
        with self.store.transaction():
            ids = count(last_match_id(self.store) + 1)
            add_matches(self.store, self.tournament, [m for some in ready.values() for m in some])
            set_aside = [self._save_failure(*failure) for failure in failures]
            changed = dict.fromkeys([*ready, *(series for series, _ in failures)])
            tournaments.save_series(
                self.store, self.tournament, [series.stored() for series in changed]
            )
        self._ratings_are_stale = True
        saved = [
            SavedMatch(next(ids), series, series.lineup.labels(played.entrants), played, result)
            for series in ready
            for played, result in ready[series]
        ]
        return self.begun._replace(saved=saved, set_aside=set_aside)

    def finish(self) -> None:
        self._executor.finish()
        self.close()
        self._rate()
        tournaments.update_tournament(self.store, self.tournament, finished_at=now())

    def interrupt(self) -> None:
        """What is not stored is dropped: the signal that stops us may have killed bots first."""
        self.close()
        if last_match_id(self.store) < _QUICKLY_RATED:
            self._rate()

    def close(self) -> None:
        self._executor.close()

    def _collect(self, timeout: float) -> list[list[MatchResult]]:
        try:
            return self._executor.collect(timeout)
        except ArchiveLostError:
            self._restores += 1
            if not self._reopen or self._restores > _MOST_RESTORES:
                raise
        self.close()  # their bots may have seen deals that must now be played again
        lineups = {id(one.lineup): one.lineup for one in self._unfinished.values()}.values()
        for digest in {bot.digest for lineup in lineups for bot in lineup.entrants.values()}:
            restore_archive(self.store, digest)
        restore_game(self.store, self.tournament.setting.rules)
        self._executor = self._reopen()
        self._dispatcher.start_over(self._executor)
        return []

    def _count(self, result: MatchResult) -> None:
        # A series that stops as soon as it has evidence enough leaves results over.
        if not (series := self._unfinished.get(result.series)):
            return
        unsaved = self._unsaved.setdefault(series, [])
        unsaved += series.accept(result)
        while broken := series.broken:
            if not self.config.keep_going:
                self.save()
                self.interrupt()
                raise BrokenGameError(self._save_failure(series, broken))
            self._unsaved_failures.append((series, broken))
            unsaved += series.set_aside(broken)
        if series.finished:
            self._dispatcher.remove(self._unfinished.pop(series.number))

    def _save_failure(self, series: Series, broken: BrokenMatch) -> SavedFailure:
        id_ = add_game_error(self.store, self.tournament, broken, set_aside=self.config.keep_going)
        error = GameError(self.tournament.setting.game, broken.problem)
        return SavedFailure(id_, series.lineup.labels(broken.entrants), broken, error)

    def _rate(self) -> None:
        if self.tournament.is_rated:
            refresh_ratings(self.store, self.tournament, system=self.tournament.config.rating)
        self._ratings_are_stale = False


def restore(store: Store, tournament: Tournament, wave: Sequence[Series]) -> list[Series]:
    """Have each count what is stored of it, store the new ones, and return the unfinished."""
    new = []
    for series in wave:
        found = list(tournaments.list_series(store, tournament, series.number, 1))
        if not found or found[0].number != series.number:
            new.append(series.stored())
            continue
        if found[0].entrants != series.pairing.entrants:
            raise InputError(
                f"{tournament.name!r} was scheduled by another version of referee, and this "
                "one would pair its bots differently. Finish it with the one that began it."
            )
        set_aside = set_aside_in_series(store, tournament, series.number)
        series.recount(series_matches(store, tournament, series.number), set_aside)
    tournaments.save_series(store, tournament, new)
    return [series for series in wave if not series.finished]

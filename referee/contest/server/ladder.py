"""The endless ladder: a series for each worker, chosen as the last one ends."""

import math
import secrets
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import closing, suppress
from itertools import groupby

from msgspec.structs import replace

from referee.arena.job import Executor
from referee.contest.server.log import log
from referee.contest.server.participants import LadderField, Opponents
from referee.contest.server.records import LadderRecords
from referee.errors import MachineError
from referee.results.config import TournamentConfig
from referee.results.ratings import Rating
from referee.results.store import Store, contests
from referee.results.store.database import DatabaseLostError
from referee.results.store.evidence import Evidence, Strength, setting_deals
from referee.results.store.matches import PlayedMatch, count_tables, last_match_id
from referee.results.store.ratings import save_setting_ratings
from referee.results.store.tournaments import Tournament, stored_book
from referee.seeds import Seed
from referee.text import summary_of
from referee.times import Throttle
from referee.tournament.formats import Pairing
from referee.tournament.formats.ladder import Meetings
from referee.tournament.formats.matchmaking import most_informative_pairings
from referee.tournament.runner import Runner, SavedFailure, SavedMatch, restore
from referee.tournament.series import Length, Lineup, Series, mirrored, solo

_SUSPECT_AFTER = 3  # failures on its own moves
_PROVEN_AFTER = 6
_SUSPECT_SHARE = 0.1  # of its matches
_MARGIN = 5  # failures, so that a few lucky matches among the others prove nothing

OUTCOMES_KEPT = 50_000

MATCHES_A_NEWCOMER = 1000  # played without a rest, by whichever bots they teach most about

_LOOK_SECONDS = 0.1
_CHOICE_SECONDS = 15
_RECOVERY_SECONDS = 10


class ContestLadder:
    def __init__(
        self,
        store: Store,
        contest: Tournament,
        config: TournamentConfig,
        opponents: Opponents,
        rest_seconds: float,
        records: LadderRecords,
    ) -> None:
        self._store, self._contest, self._config = store, contest, config
        self._rest_seconds = rest_seconds
        self._seats = max(2, config.players)
        # Series numbers alone would come round again after a backup is restored.
        self._seed = Seed(contest.seed.encode()).derive("run", secrets.token_hex(16))
        self._book = stored_book(store, contest.setting.book)
        self._participants = LadderField(store, contest, opponents)
        self._ratings = RunningRatings(store, contest)
        self._game_failures = GameFailureCounts()
        self._records, self._recording = records, Throttle(seconds=1, factor=1)
        self._series = contests.last_series(store, contest)
        self._playing: list[Series] = []
        self._last_series: dict[int, int | None] = {}  # by entrant
        self._owed = 0  # matches to play before it rests
        self._last_began = -math.inf
        self._meetings = Meetings()
        for table, times in count_tables(store, contest) if contest.setting.by_payoff else ():
            self._meetings.add(table, times)

    def run(self, open_executor: Callable[[], Executor], stop: threading.Event) -> None:
        """Until `stop`. It outlasts the machine's failures, none of which is a bot's loss."""
        store, contest, config = self._store, self._contest, replace(self._config, keep_going=True)
        while not stop.is_set():
            try:
                with closing(open_executor()) as executor:
                    self._recover(executor)
                    runner = Runner(
                        store, contest, config, executor, open_executor, deal_by_deal=True
                    )
                    with closing(runner):
                        while not stop.is_set():
                            self._step(runner, executor.capacity, stop)
            except DatabaseLostError:
                raise
            except MachineError as error:
                log("ladder-paused", seconds=_RECOVERY_SECONDS, error=error)
                stop.wait(_RECOVERY_SECONDS)
        with suppress(MachineError):  # the next start does the same
            contests.close_series(self._store, self._contest)
            self._ratings.refit()

    def _recover(self, executor: Executor) -> None:
        """Give up the series that were cut short, and bench any bot that cannot start here."""
        suspects = [one for series in self._playing for one in series.lineup.entrants.values()]
        self._playing = []
        contests.close_series(self._store, self._contest)
        self._participants.restore_files()
        for entrant, ready in zip(suspects, executor.prepare(suspects), strict=True):
            if ready.problem:
                log("benched", bot=entrant.label, reason=summary_of(ready.problem))
                self._participants.bench(entrant.id)

    def _step(self, runner: Runner, capacity: int, stop: threading.Event) -> None:
        while len(self._playing) < capacity and (series := self._next_series()):
            runner.add(restore(self._store, self._contest, [series]))
            self._playing.append(series)
        runner.advance(_LOOK_SECONDS)
        if self._participants.refresh():
            self._follow_participants(runner)
        if not stop.is_set():  # whatever stops the server may have killed the bots first
            progress = runner.save()
            self._record_failures(progress.set_aside)
            self._record(progress.saved)
            self._bench_breakers(runner)
        self._ratings.keep_current()
        if self._recording.due or stop.is_set():
            with self._recording:
                self._records.left_out = self._participants.left_out
                self._records.update(self._store, self._participants.active)

    def _follow_participants(self, runner: Runner) -> None:
        members = self._participants.active
        for number in members.keys() - self._last_series.keys():
            played = self._ratings.matches_of(self._participants.player_ids[number])
            self._owed += max(0, MATCHES_A_NEWCOMER - played)
        self._owed = min(self._owed, MATCHES_A_NEWCOMER * len(members))
        self._last_series = {number: self._last_series.get(number) for number in members}
        for series in list(self._playing):
            if not members.keys() >= set(series.pairing.entrants):
                runner.drop(series)
                contests.close_series(self._store, self._contest, series.number)
                self._playing.remove(series)
        self._ratings.mark_stale()
        if len(members) < self._seats:
            log("waiting", bots=len(members), needed=self._seats)

    def _free_entrants(self) -> list[int]:
        """A bot is in one series at a time, so a slow one holds up one worker at most."""
        waited = time.monotonic() - self._last_began
        busy = {number for series in self._playing for number in series.pairing.entrants}
        resting = not self._owed and waited < self._rest_seconds
        # With most bots busy, those that have just met would only meet again.
        little_choice = 2 * len(busy) >= len(self._participants.active) and waited < _CHOICE_SECONDS
        if resting or little_choice:
            return []
        return [number for number in self._participants.active if number not in busy]

    def _next_table(self, free: Sequence[int]) -> tuple[int, ...]:
        """Entrant numbers; none if it is better to wait."""
        seed = self._seed.derive("pairing", self._series)
        if self._contest.setting.by_payoff:
            field = list(self._participants.active)
            busy = set(field) - set(free)
            tables = self._meetings.even_tables(field, self._seats, 1, seed, busy)
            return tables[0].entrants if tables else ()
        lasts = (self._last_series.get(number) for number in free)
        players = self._participants.player_ids
        tables = most_informative_pairings(
            [self._ratings.of(players[number]) for number in free],
            [None if last is None else self._series - last for last in lasts],
            seats=self._seats,
            tables=1,
            seed=seed,
            failing=[
                self._ratings.is_failing(players[number]) or self._game_failures.is_suspect(number)
                for number in free
            ],
            can_wait=bool(self._playing),
        )
        return tuple(free[index] for index in tables[0].entrants) if tables else ()

    def _next_series(self) -> Series | None:
        free = self._free_entrants()
        if len(free) < self._seats or not (table := self._next_table(free)):
            return None
        seated = {number: self._participants.active[number] for number in table}
        self._series += 1
        self._last_series |= dict.fromkeys(seated, self._series)
        self._last_began = time.monotonic()
        number, pairing = self._series, Pairing(tuple(seated))
        seating = mirrored(pairing.entrants, self._seed, number)
        if self._config.players == 1:  # two bots play the same new deals, and each deal ranks them
            seating = solo(pairing.entrants, self._seed, "deal", number, wants_par=True)
        lineup = Lineup(self._contest.setting, self._seed, seated, book=self._book)
        return Series(lineup, number, number, pairing, seating, Length.of(self._config))

    def _bench_breakers(self, runner: Runner) -> None:
        for number in self._game_failures.proven():
            members = self._participants.active
            if number in members and len(members) > self._seats:
                label = members[number].label
                log("benched", bot=label, reason="the game keeps failing on its moves")
                self._participants.bench(number)
                self._follow_participants(runner)

    def _record_failures(self, failures: Sequence[SavedFailure]) -> None:
        self._owed = max(0, self._owed - len(failures))
        for failure in failures:
            self._game_failures.add_failure(failure.match.entrants, failure.match.movers)
            log("set-aside", id=failure.id, bots=" v ".join(failure.labels), error=failure.error)

    def _record(self, saved: Sequence[SavedMatch]) -> None:
        self._owed = max(0, self._owed - len(saved))
        for _, deal in groupby(saved, lambda match: match.played.deal):
            self._ratings.add([self._participants.by_player(match.played) for match in deal])
        for match in saved:
            self._game_failures.add_match(match.played.entrants)
            for fault in match.result.faults:
                log("fault", match=match.id, bot=match.labels[fault.seat], kind=fault.kind)
        for series in [series for series in self._playing if series.finished]:
            self._playing.remove(series)
            self._meetings.add(series.pairing.entrants)
            labels = {number: one.label for number, one in series.lineup.entrants.items()}
            winner = None if series.winner is None else labels[series.winner]
            bots = " v ".join(labels.values())
            log("series", number=series.number, bots=bots, matches=series.played, winner=winner)


class RunningRatings:
    """The stored matches are read once, and again only if another tournament changes them."""

    def __init__(self, store: Store, contest: Tournament) -> None:
        self._store, self._contest = store, contest
        self._system: str = contest.config.rating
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
            if contests.other_evidence(self._store, self._contest) != self._other_evidence:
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
            self._other_evidence = contests.other_evidence(self._store, self._contest)
            for deal in setting_deals(self._store, self._contest.setting_id, setting, self._system):
                self.add(deal)


class GameFailureCounts:
    """Tells a bot that keeps making the game fail from a game that fails whoever plays it.

    It counts by entrant, since the server started.
    """

    def __init__(self) -> None:
        self._matches = self._failures = 0
        self._seated = Counter[int]()
        self._seated_at_failure = Counter[int]()
        self._moved_at_failure = Counter[int]()

    def add_match(self, entrants: Collection[int]) -> None:
        self._matches += 1
        self._seated.update(entrants)

    def add_failure(self, entrants: Collection[int], movers: Collection[int]) -> None:
        self.add_match(entrants)
        self._failures += 1
        self._seated_at_failure.update(entrants)
        self._moved_at_failure.update(movers)

    def is_suspect(self, entrant: int) -> bool:
        """Its matches teach little, so the others should mostly play among themselves."""
        caused = self._moved_at_failure[entrant]
        return caused >= max(_SUSPECT_AFTER, _SUSPECT_SHARE * self._seated[entrant])

    def proven(self) -> list[int]:
        """Those on whose moves the game fails over twice as often as in matches without them."""
        return [
            entrant
            for entrant, caused in self._moved_at_failure.items()
            if caused >= _PROVEN_AFTER
            and caused / self._seated[entrant] * (self._matches - self._seated[entrant])
            >= 2 * (self._failures - self._seated_at_failure[entrant]) + _MARGIN
        ]

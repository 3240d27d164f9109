"""The endless ladder: a series for each worker, chosen as the last one ends."""

import math
import secrets
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress

from referee.arena.job import Executor, MatchResult
from referee.errors import MachineError
from referee.seeds import Seed
from referee.service.bout import Bout, Deal, SoloBout
from referee.service.contest import Opponent
from referee.service.events import log
from referee.service.field import Field, Member
from referee.service.running_ratings import RunningRatings
from referee.store import Store, contests
from referee.store.matches import add_matches, last_match_id
from referee.store.tournaments import Tournament, save_series
from referee.tournament.formats import Pairing
from referee.tournament.formats.matchmaking import most_telling
from referee.tournament.series import Terms
from referee.tournament.settings import Settings

MATCHES_A_NEWCOMER = 1000  # played without a rest, by whichever bots they teach most about

_LOOK_SECONDS = 0.1
_CHOICE_SECONDS = 15
_RECOVERY_SECONDS = 10


class Ladder:
    def __init__(
        self,
        store: Store,
        contest: Tournament,
        settings: Settings,
        opponents: Sequence[Opponent],
        rest_seconds: float,
    ) -> None:
        self._store, self._contest, self._settings = store, contest, settings
        self._rest_seconds = rest_seconds
        self._seats = max(2, settings.players)
        # Series numbers alone would come round again after a backup is restored.
        self._seed = Seed(contest.seed.encode()).derive("run", secrets.token_hex(16))
        self._field = Field(store, contest, opponents)
        self._ratings = RunningRatings(store, contest)
        self._logs = contests.RecentLogs(store, contest)
        self._series = contests.last_series(store, contest)
        self._bouts: dict[int, Bout] = {}  # by number; each has one batch with the executor
        self._last_series: dict[int, int | None] = {}  # by entrant
        self._owed = 0  # matches to play before it rests
        self._last_began = -math.inf

    def run(self, open_executor: Callable[[], Executor], stop: threading.Event) -> None:
        """Until `stop`. It outlasts the machine's failures, none of which is a bot's loss."""
        while not stop.is_set():
            try:
                with closing(open_executor()) as executor:
                    self._recover(executor)
                    while not stop.is_set():
                        self._step(executor, stop)
            except MachineError as error:
                log("ladder-paused", seconds=_RECOVERY_SECONDS, error=error)
                stop.wait(_RECOVERY_SECONDS)
        with suppress(MachineError):  # the next start does the same
            contests.close_series(self._store, self._contest)
            self._ratings.refit()

    def _recover(self, executor: Executor) -> None:
        """Give up the series that were cut short, and bench any bot that cannot start here."""
        bouts, self._bouts = self._bouts.values(), {}
        suspects = [entrant for bout in bouts for entrant in bout.terms.entrants.values()]
        contests.close_series(self._store, self._contest)
        self._field.restore_files()
        for entrant, ready in zip(suspects, executor.prepare(suspects), strict=True):
            if ready.problem:
                log("benched", bot=entrant.label, reason=ready.problem.partition("\n")[0])
                self._field.bench(entrant.id)

    def _step(self, executor: Executor, stop: threading.Event) -> None:
        self._follow_field()
        while len(self._bouts) < executor.capacity and (bout := self._next_bout()):
            executor.submit(bout.take_jobs(self._seats))
        for batch in executor.collect(_LOOK_SECONDS):
            self._follow_field()
            # Whatever stops the server may have killed the bots first.
            if (bout := self._bouts.get(batch[0].series)) and not stop.is_set():
                self._take_in(bout, batch)
                if not bout.finished:
                    executor.submit(bout.take_jobs(self._seats))
        self._ratings.keep_current()

    def _follow_field(self) -> None:
        if not self._field.refresh():
            return
        members = self._field.members
        for number in members.keys() - self._last_series.keys():
            played = self._ratings.matches_of(members[number].player_id)
            self._owed += max(0, MATCHES_A_NEWCOMER - played)
        self._owed = min(self._owed, MATCHES_A_NEWCOMER * len(members))
        self._last_series = {number: self._last_series.get(number) for number in members}
        for bout in list(self._bouts.values()):
            if not members.keys() >= set(bout.pairing.entrants):
                contests.close_series(self._store, self._contest, bout.number)
                del self._bouts[bout.number]
        self._ratings.mark_stale()
        if len(members) < self._seats:
            log("waiting", bots=len(members), needed=self._seats)

    def _free_members(self) -> list[Member]:
        """A bot is in one series at a time, so a slow one holds up one worker at most."""
        waited = time.monotonic() - self._last_began
        busy = {number for bout in self._bouts.values() for number in bout.pairing.entrants}
        resting = not self._owed and waited < self._rest_seconds
        # With most bots busy, those that have just met would only meet again.
        little_choice = 2 * len(busy) >= len(self._field.members) and waited < _CHOICE_SECONDS
        if resting or little_choice:
            return []
        return [member for number, member in self._field.members.items() if number not in busy]

    def _next_bout(self) -> Bout | None:
        if len(free := self._free_members()) < self._seats:
            return None
        lasts = (self._last_series.get(member.entrant.id) for member in free)
        (table,) = most_telling(
            [self._ratings.of(member.player_id) for member in free],
            [None if last is None else self._series - last for last in lasts],
            seats=self._seats,
            tables=1,
            seed=self._seed.derive("pairing", self._series),
        )
        seated = {free[index].entrant.id: free[index].entrant for index in table.entrants}
        settings = self._settings
        terms = Terms(
            setting=self._contest.setting,
            seed=self._seed,
            entrants=seated,
            points_to_win=settings.points_to_win,
            deals=settings.deals,
        )
        self._series += 1
        kind = SoloBout if settings.players == 1 else Bout
        bout = self._bouts[self._series] = kind(terms, self._series, Pairing(tuple(seated)))
        save_series(self._store, self._contest, [bout.stored()])
        self._last_series |= dict.fromkeys(seated, self._series)
        self._last_began = time.monotonic()
        return bout

    def _take_in(self, bout: Bout, batch: list[MatchResult]) -> None:
        deals = bout.whole_deals(batch)
        if deals:
            self._store_deals(bout, deals)
        for deal in deals:
            self._owed = max(0, self._owed - len(deal))
            self._ratings.add([self._field.by_player(played) for played, _ in deal])
        if bout.finished:
            del self._bouts[bout.number]
            labels = {number: one.label for number, one in bout.terms.entrants.items()}
            winner = None if bout.winner is None else labels[bout.winner]
            bots = " v ".join(labels.values())
            log("series", number=bout.number, bots=bots, matches=bout.played, winner=winner)

    def _store_deals(self, bout: Bout, deals: list[Deal]) -> None:
        matches = [match for deal in deals for match in deal]
        with self._store.transaction():
            first_id = last_match_id(self._store) + 1
            add_matches(self._store, self._contest, matches)
            save_series(self._store, self._contest, [bout.stored()])
            for match_id, (played, result) in enumerate(matches, first_id):
                for seat, number in enumerate(played.entrants):
                    if result.seats[seat].log:
                        self._logs.add(bout.terms.entrants[number].label, match_id, seat)
        for match_id, (played, result) in enumerate(matches, first_id):
            for fault in result.faults:
                label = bout.terms.entrants[played.entrants[fault.seat]].label
                log("fault", match=match_id, bot=label, kind=fault.kind)

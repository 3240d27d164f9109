"""A stored tournament in play: its runner, and what is kept current while it runs."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Protocol

from referee.arena.job import Executor
from referee.errors import InputError, MachineError
from referee.match.live import Failure
from referee.seeds import Seed
from referee.store import Store
from referee.store.matches import count_matches
from referee.store.ratings import refresh_ratings
from referee.store.tournaments import Tournament, list_entrants
from referee.text import counted
from referee.tournament.entrants import seatable
from referee.tournament.runner import Runner, Stored
from referee.tournament.series import Terms
from referee.tournament.settings import Settings

_CHECKPOINT_SECONDS = 5
_PLAY_A_CHECKPOINT = 20  # times as long as the last one took, so that they never dominate


class Progress(NamedTuple):
    share: float  # of the whole, from 0 to 1
    text: str


class Watcher(Protocol):
    def note(self, text: str) -> None: ...

    def begin(self, tournament: Tournament) -> None:
        """It is stored, so from now on it can be resumed."""

    def progress(self, progress: Progress) -> None: ...

    def end(self) -> None:
        """It is finished."""


class Run:
    def __init__(
        self,
        store: Store,
        tournament: Tournament,
        settings: Settings,
        executor: Executor,
        watcher: Watcher,
    ) -> None:
        self.store, self.tournament, self.settings = store, tournament, settings
        self.entrants = list_entrants(store, tournament)
        self.terms = Terms(
            setting=tournament.setting,
            seed=Seed(tournament.seed.encode()),
            entrants={one.number: seatable(store, one, settings.sandbox) for one in self.entrants},
            absent={
                one.number: Failure("crash", f"forfeited: {one.forfeit}")
                for one in self.entrants
                if one.forfeit
            },
            points_to_win=settings.points_to_win,
            deals=settings.deals,
        )
        self.runner = Runner(store, tournament, executor, self._on_save)
        self.matches = count_matches(store, tournament)
        self.progress: Callable[[], Progress] = lambda: Progress(0, self.matches_so_far())
        self._watcher = watcher
        self._faults_told: set[tuple[int, str]] = set()
        self._next_checkpoint = time.monotonic() + _CHECKPOINT_SECONDS
        self._matches_at_checkpoint = 0

    def matches_so_far(self) -> str:
        return counted(self.matches, "match", "matches")

    def checkpoint(self) -> None:
        """Bring the ratings and the report up to date."""
        started = time.monotonic()
        refresh_ratings(self.store, self.tournament)
        self.write_report()
        self._matches_at_checkpoint = self.matches
        took = time.monotonic() - started
        self._next_checkpoint = started + max(_CHECKPOINT_SECONDS, _PLAY_A_CHECKPOINT * took)

    def write_report(self) -> None:
        if self.settings.report:
            from referee.store.tournaments import get_tournament
            from referee.viewer.report import write_report

            current = get_tournament(self.store, self.tournament.name)
            try:
                write_report(self.store, Path(self.settings.report), current)
            except InputError as error:  # too late for bad input, which changes nothing
                raise MachineError(str(error)) from None

    def _on_save(self, saved: Stored) -> None:
        self.matches += len(saved)
        self._tell_of_new_faults(saved)
        self._watcher.progress(self.progress())
        if self.matches > self._matches_at_checkpoint and time.monotonic() > self._next_checkpoint:
            self.checkpoint()

    def _tell_of_new_faults(self, saved: Stored) -> None:
        for played, match in saved:
            for fault in match.faults:
                entrant = played.entrants[fault.seat]
                if (entrant, fault.kind) not in self._faults_told:
                    self._faults_told.add((entrant, fault.kind))
                    label = self.terms.entrants[entrant].label
                    self._watcher.note(f"Fault by {label} ({fault.kind}): {fault.detail}")

"""A process that keeps one arena, and the coordinator's handle on it."""

import io
import sys
from collections.abc import Sequence
from queue import Empty
from typing import cast

from referee.arena.game.journal import GameJournal
from referee.arena.game.watchdog import GameWatchdog
from referee.arena.job import Entrant, Hosting, MatchJob, MatchResult, ProcessKey, Readiness
from referee.errors import MachineError, RefereeError
from referee.process.child import ChildFailed, ChildProcess, ParentProcess

WorkerRequest = Entrant | Sequence[MatchJob]
WorkerReply = Readiness | list[MatchResult] | RefereeError

_PARK_AFTER_SECONDS = 0.05  # of having nothing to play


class WorkerDied(MachineError):
    broken: MatchResult | None = None
    """The match whose game it was running, if any."""
    was_killed = False
    """From outside, as Linux does when memory runs out, so perhaps through no fault of a game."""


class Worker(ChildProcess):
    def __init__(self, hosting: Hosting) -> None:
        super().__init__(_serve)
        self.held: set[ProcessKey] = set()
        self._watchdog: GameWatchdog | None = None
        self.send(hosting)

    def call(self, request: WorkerRequest) -> WorkerReply:
        jobs = () if isinstance(request, Entrant) else request
        journal_path = None
        if not self._watchdog and any(job.setting.declaration for job in jobs):
            try:
                self._watchdog = GameWatchdog(self)
            except MachineError as error:
                return error
            journal_path = self._watchdog.path
        self.send((request, journal_path))
        try:
            reply, self.held = self.receive()
        except ChildFailed as cause:
            died = WorkerDied(f"A worker process failed twice at the same task: {cause}")
            if self._watchdog:
                died.broken = self._watchdog.broken_match(jobs)
                died.was_killed = self.exit_code == -9 and not self._watchdog.saw_hang
            return died
        return cast(WorkerReply, reply)

    def finish(self) -> None:
        """Ask it to dismiss its bots, and to exit once they have. It must be idle."""
        self.send((None, None))


def _serve(coordinator: ParentProcess) -> None:
    from referee.arena.arena import Arena  # which the coordinator has no need to load

    sys.stdin = io.StringIO()  # so that a game's `input` takes none of our messages
    journal = GameJournal()
    with Arena(coordinator.receive(), journal) as arena:
        while True:
            try:
                request, journal_path = coordinator.receive(_PARK_AFTER_SECONDS)
            except Empty:
                arena.park()
                request, journal_path = coordinator.receive()
            if request is None:
                return
            if journal_path:
                journal.open(journal_path)
            reply: WorkerReply
            try:
                if isinstance(request, Entrant):
                    reply = arena.prepare(request)
                else:
                    reply = arena.play_batch(request)
            except RefereeError as error:
                reply = error
            coordinator.send((reply, arena.held))

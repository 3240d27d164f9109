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
    """It ended without a reply."""


class Worker(ChildProcess):
    def __init__(self, hosting: Hosting, hosts_games: bool) -> None:
        """Unless it `hosts_games`, a game in Python gets a process of its own."""
        super().__init__(_serve)
        self.held: set[ProcessKey] = set()
        self._awaits_game = hosts_games
        self.send(hosting)

    def call(self, request: WorkerRequest) -> WorkerReply:
        jobs = () if isinstance(request, Entrant) else request
        journal_path = None
        if self._awaits_game and any(job.setting.declaration for job in jobs):
            try:
                journal_path = GameWatchdog(self).path  # which lasts as long as this worker
            except MachineError as error:
                return error
            self._awaits_game = False
        self.send((request, journal_path))
        try:
            reply, self.held = self.receive()
        except ChildFailed as cause:
            return WorkerDied(f"A worker process failed twice at the same task: {cause}")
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

"""Plays batches of matches in worker processes on this machine."""

import contextlib
import itertools
import threading
import time
from collections import deque
from collections.abc import Sequence
from queue import Empty, SimpleQueue
from typing import Self, cast

from referee.arena.cores import default_jobs
from referee.arena.job import Entrant, Hosting, MatchJob, MatchResult, Readiness
from referee.arena.worker import STOP_SECONDS, Outcome, Request, Worker, WorkerDied
from referee.errors import MachineError, RefereeError

__all__ = ["LocalExecutor", "default_jobs"]

_CHOICES = 32  # how far down the queue a free worker looks, and how often a task is passed over


class _Task:
    def __init__(self, request: Request, outcomes: SimpleQueue[Outcome]) -> None:
        self.request = request
        self.outcomes = outcomes
        self.passed_over = 0
        jobs = () if isinstance(request, Entrant) else request
        self.needs = {(entrant.id, job.lane) for job in jobs for entrant in job.seats}


class _Slot:
    """A place for one worker, and the thread that waits on it."""

    def __init__(self) -> None:
        self.worker: Worker | None = None
        self.inbox: SimpleQueue[_Task | None] = SimpleQueue()

    def starts_for(self, task: _Task) -> int:
        """How many bot processes it would have to start."""
        return len(task.needs - self.worker.held if self.worker else task.needs)


class LocalExecutor:
    """An `Executor`. Any thread may `prepare`, `play` or `submit`; one at a time may `collect`."""

    batch_seconds = 0.1

    def __init__(self, hosting: Hosting, jobs: int) -> None:
        self._hosting = hosting
        self._jobs = jobs
        self._lock = threading.Lock()
        self._queue: deque[_Task] = deque()
        self._slots: list[_Slot] = []
        self._idle: list[_Slot] = []
        self._finished: SimpleQueue[Outcome] = SimpleQueue()
        self._error: RefereeError | None = None
        self._closed = False

    @property
    def capacity(self) -> int:
        return self._jobs

    def prepare(self, entrants: Sequence[Entrant]) -> list[Readiness]:
        tasks = [_Task(entrant, SimpleQueue()) for entrant in entrants]
        self._enqueue(tasks, first=True)
        readiness = []
        for task in tasks:
            if isinstance(outcome := task.outcomes.get(), RefereeError):
                raise outcome
            readiness.append(cast(Readiness, outcome))
        return readiness

    def play(self, batch: Sequence[MatchJob]) -> list[MatchResult]:
        """Wait for this one batch, which `collect` does not see."""
        self._enqueue([task := _Task(list(batch), SimpleQueue())], first=False)
        if isinstance(outcome := task.outcomes.get(), RefereeError):
            raise outcome
        return cast(list[MatchResult], outcome)

    def submit(self, batch: Sequence[MatchJob]) -> None:
        self._enqueue([_Task(list(batch), self._finished)], first=False)

    def collect(self, timeout: float) -> list[list[MatchResult]]:
        """An error is raised only when the batches that finished before it have been returned."""
        batches: list[list[MatchResult]] = []
        with contextlib.suppress(Empty):
            while not self._error:
                outcome = self._finished.get(timeout=0 if batches else max(0, timeout))
                if isinstance(outcome, RefereeError):
                    self._error = outcome
                else:
                    batches.append(cast(list[MatchResult], outcome))
        if self._error and not batches:
            error, self._error = self._error, None
            raise error
        return batches

    def close(self) -> None:
        with self._lock:
            self._closed = True
            slots, self._slots = self._slots, []
            while self._queue:
                self._queue.pop().outcomes.put(_stopped())
        workers = [worker for slot in slots if (worker := slot.worker)]
        for slot in slots:
            slot.inbox.put(None)
        for worker in workers:
            worker.dismiss()
        kill_at = time.monotonic() + STOP_SECONDS
        for worker in workers:
            worker.reap(kill_at)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _enqueue(self, tasks: list[_Task], first: bool) -> None:
        with self._lock:
            if self._closed:
                raise _stopped()
            if first:
                self._queue.extendleft(reversed(tasks))
            else:
                self._queue.extend(tasks)
            self._hand_out()

    def _hand_out(self) -> None:
        while self._queue and (self._idle or self._add_slot()):
            oldest = self._queue[0]
            choices = itertools.islice(
                self._queue, 1 if oldest.passed_over >= _CHOICES else _CHOICES
            )
            slot, task = min(
                ((slot, task) for task in choices for slot in self._idle),
                key=lambda pair: pair[0].starts_for(pair[1]),
            )
            oldest.passed_over += 1
            self._queue.remove(task)
            self._idle.remove(slot)
            slot.inbox.put(task)

    def _add_slot(self) -> bool:
        if len(self._slots) >= self._jobs:
            return False
        slot = _Slot()
        try:
            threading.Thread(target=self._drive, args=(slot,), daemon=True).start()
        except RuntimeError:
            raise MachineError("This machine can start no more threads. Lower --jobs.") from None
        self._slots.append(slot)
        self._idle.append(slot)
        return True

    def _drive(self, slot: _Slot) -> None:
        while task := slot.inbox.get():
            outcome = self._attempt(slot, task)
            if isinstance(outcome, WorkerDied):
                outcome = self._attempt(slot, task)
            with self._lock:
                self._idle.append(slot)
                task.outcomes.put(outcome)
                self._hand_out()

    def _attempt(self, slot: _Slot, task: _Task) -> Outcome:
        with self._lock:  # so that `close` misses no worker
            if self._closed:
                return _stopped()
            try:
                worker = slot.worker = slot.worker or Worker(self._hosting)
            except MachineError as error:
                return error
        outcome = worker.call(task.request)
        if isinstance(outcome, WorkerDied):
            slot.worker = None
        return outcome


def _stopped() -> MachineError:
    return MachineError("The workers have been stopped.")

"""Plays batches of matches in worker processes on this machine, and says how many fit on it."""

import contextlib
import itertools
import math
import os
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, cast

from referee.arena.job import Entrant, LaunchOptions, MatchJob, MatchResult, ProcessKey, Readiness
from referee.bots.process import toolchains
from referee.bots.process.child import STOP_SECONDS, ChildFailed, ChildProcess, ParentProcess
from referee.errors import MachineError, RefereeError
from referee.loading import without_collecting

_Request = Entrant | Sequence[MatchJob]
_Reply = Readiness | list[MatchResult] | RefereeError

_CHOICES = 32  # how far down the queue a free worker looks, and how often a task is passed over
_FINISH_SECONDS = 20  # a worker sees its bots out sooner, however busy the machine
_PARK_AFTER_SECONDS = 0.05  # of having nothing to play


class _Task:
    def __init__(self, request: _Request, replies: SimpleQueue[_Reply] | None = None) -> None:
        self.request = request
        self.replies = replies or SimpleQueue()
        self.passed_over = 0
        jobs = () if isinstance(request, Entrant) else request
        self.needs = {key for job in jobs for key in job.processes}

    def result(self) -> Any:
        if isinstance(reply := self.replies.get(), RefereeError):
            raise reply
        return reply


class _Worker:
    """A place for one process that keeps an arena, and for the thread that waits on it."""

    def __init__(self) -> None:
        self.process: ChildProcess | None = None
        self.held: set[ProcessKey] = set()  # the bots that it has running
        self.inbox: SimpleQueue[_Task | None] = SimpleQueue()


class LocalExecutor(contextlib.AbstractContextManager["LocalExecutor"]):
    """An `Executor`. Any thread may `prepare`, `play` or `submit`; one at a time may `collect`."""

    batch_seconds = 0.1

    def __init__(self, launching: LaunchOptions, jobs: int) -> None:
        self._launching = launching
        self.capacity = jobs
        self._lock = threading.Lock()
        self._queue: deque[_Task] = deque()
        self._workers: list[_Worker] = []
        self._idle: list[_Worker] = []
        self._finished: SimpleQueue[_Reply] = SimpleQueue()
        self._error: RefereeError | None = None
        self._closed = False

    def prepare(self, entrants: Sequence[Entrant]) -> list[Readiness]:
        tasks = [_Task(entrant) for entrant in entrants]
        self._enqueue(tasks, first=True)
        return [task.result() for task in tasks]

    def play(self, batch: Sequence[MatchJob]) -> list[MatchResult]:
        """Wait for this one batch, which `collect` does not see."""
        self._enqueue([task := _Task(list(batch))], first=False)
        return cast(list[MatchResult], task.result())

    def submit(self, batch: Sequence[MatchJob]) -> None:
        self._enqueue([_Task(list(batch), self._finished)], first=False)

    def collect(self, timeout: float) -> list[list[MatchResult]]:
        """An error is raised only when the batches that finished before it have been returned."""
        batches: list[list[MatchResult]] = []
        with contextlib.suppress(Empty):
            while not self._error:
                reply = self._finished.get(timeout=0 if batches else max(0, timeout))
                if isinstance(reply, RefereeError):
                    self._error = reply
                else:
                    batches.append(cast(list[MatchResult], reply))
        if self._error and not batches:
            error, self._error = self._error, None
            raise error
        return batches

    def finish(self) -> None:
        with self._lock:
            self._closed = True
            processes = [worker.process for worker in self._idle if worker.process]
        for process in processes:
            process.send(None)  # it dismisses its bots, and exits once they have
        give_up_at = time.monotonic() + _FINISH_SECONDS
        for process in processes:
            process.await_exit(give_up_at)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            workers, self._workers = self._workers, []
            while self._queue:
                self._queue.pop().replies.put(_stopped())
        processes = [process for worker in workers if (process := worker.process)]
        for worker in workers:
            worker.inbox.put(None)
        for process in processes:
            process.dismiss()
        kill_at = time.monotonic() + STOP_SECONDS
        for process in processes:
            process.reap(kill_at)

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
        while self._queue and (self._idle or self._add_worker()):
            oldest = self._queue[0]
            choices = itertools.islice(
                self._queue, 1 if oldest.passed_over >= _CHOICES else _CHOICES
            )
            worker, task = min(
                ((worker, task) for task in choices for worker in self._idle),
                key=lambda pair: len(pair[1].needs - pair[0].held),  # the bots to be started
            )
            oldest.passed_over += 1
            self._queue.remove(task)
            self._idle.remove(worker)
            worker.inbox.put(task)

    def _add_worker(self) -> bool:
        if len(self._workers) >= self.capacity:
            return False
        worker = _Worker()
        try:
            threading.Thread(target=self._drive, args=(worker,), daemon=True).start()
        except RuntimeError:
            raise MachineError("This machine can start no more threads. Lower --jobs.") from None
        self._workers.append(worker)
        self._idle.append(worker)
        return True

    def _drive(self, worker: _Worker) -> None:
        while task := worker.inbox.get():
            reply = self._call(worker, task.request)
            with self._lock:
                self._idle.append(worker)
                task.replies.put(reply)
                self._hand_out()

    def _call(self, worker: _Worker, request: _Request) -> _Reply:
        """If its process dies, a new one gets a second try."""
        for _ in range(2):
            try:
                process = self._process_of(worker)
                process.send(request)
                reply, worker.held = process.receive()
                return cast(_Reply, reply)
            except ChildFailed as failure:
                worker.process, worker.held, cause = None, set(), failure
            except MachineError as error:
                return error
        return MachineError(f"A worker process failed twice at the same task: {cause}")

    def _process_of(self, worker: _Worker) -> ChildProcess:
        with self._lock:  # so that `close` misses no process
            if self._closed:
                raise _stopped()
            if not worker.process:
                worker.process = ChildProcess(_serve)
                worker.process.send((self._launching, toolchains.FOUND))
            return worker.process


def _stopped() -> MachineError:
    return MachineError("The workers have been stopped.")


def _serve(coordinator: ParentProcess) -> None:
    with without_collecting():
        from referee.arena.arena import Arena  # which the coordinator has no need to load

    launching, found = coordinator.receive()
    toolchains.FOUND.update(found)
    with Arena(launching) as arena:
        while True:
            try:
                request = coordinator.receive(_PARK_AFTER_SECONDS)
            except Empty:
                arena.park()
                request = coordinator.receive()
            if request is None:
                return
            reply: _Reply
            try:
                if isinstance(request, Entrant):
                    reply = arena.prepare(request)
                else:
                    reply = arena.play_batch(request)
            except RefereeError as error:
                reply = error
            coordinator.send((reply, arena.held))


def default_jobs(players: int) -> int:
    return jobs_for(available_cores(), players)


def jobs_for(cores: int, players: int) -> int:
    """One match a core; fewer for tables of more than three, whose seats may all think at once."""
    return max(1, cores * 3 // max(3, players))


def available_cores(root: Path = Path("/")) -> int:
    """Those that this process may run on, or fewer if its control group has a quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, min([cores or 1, *map(math.ceil, _quotas(root))]))


def _quotas(root: Path) -> Iterator[float]:
    """In cores, of this process's control group and those above it, in either version."""
    try:
        memberships = (root / "proc/self/cgroup").read_text().splitlines()
    except OSError:
        return
    for _, controllers, name in (line.split(":", 2) for line in memberships):
        if controllers and "cpu" not in controllers.split(","):
            continue
        files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
        group = Path(name.lstrip("/"))
        for each in (group, *group.parents):
            folder = root / "sys/fs/cgroup" / controllers / each
            with contextlib.suppress(OSError, ValueError):  # no such file, or "max"
                words = " ".join((folder / file).read_text() for file in files).split()
                quota, period = map(int, words)
                if quota > 0:
                    yield quota / period

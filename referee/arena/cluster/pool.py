"""A Dask cluster's workers as they come and go, and which of them gets each piece of work."""

import asyncio
import contextlib
import operator
import pickle
import pkgutil
import shutil
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence, Set
from typing import Any, Concatenate, ParamSpec, TypeVar, cast
from uuid import uuid4

import msgspec
from distributed import Client

from referee.arena.cluster.host import LOADED_RELEASE, Reservation, WorkerService, serve
from referee.arena.job import KEPT_PROCESSES, Entrant, MatchJob, MatchResult, ProcessKey, Readiness
from referee.bots.errors import ArchiveLostError, GameBuildError
from referee.bots.snapshot import archive_path
from referee.errors import InputError, MachineError
from referee.text import counted

P = ParamSpec("P")
A = TypeVar("A")
T = TypeVar("T")

_MOST_UPLOADS = 3  # of one archive, for one call

WAIT_SECONDS = 120  # for a worker to join, when none is left that can do the work

_LOOK_SECONDS = 0.5
_SCHEDULER_SECONDS = 60
_MOST_LOSSES = 5  # of one batch, which may be what is killing the workers
_UPLOADS = 4  # at once, since each is held in memory
_LEFT = "It has left."
_MEND = "Mend or add one, or leave out --cluster."


class _WorkerLost(Exception):
    """The worker has left, or is of no use. What it was doing must be done elsewhere."""


class _RemoteWorker:
    def __init__(
        self, client: Client, address: str, reservation: Reservation, uploads: asyncio.Semaphore
    ) -> None:
        self.address, self.jobs = address, reservation.jobs
        self.checked = False
        self.problem: str | None = None
        """Why it was given up, once it has been."""
        self.load = 0
        self.tried: dict[str, Readiness] = {}
        """By digest."""
        self.held: list[ProcessKey] = []
        """The bots that it has most likely kept running, the longest unused first."""
        self._client, self._uploads = client, uploads
        self._reservation = reservation
        self._trials: dict[str, asyncio.Lock] = {}
        self._calls: set[asyncio.Future[Any]] = set()
        # Looked up by name on the worker, so that the scheduler needs no referee of its own.
        name = f"{serve.__module__}:{serve.__name__}"
        self._serve = self._submit(self._reservation.key, pkgutil.resolve_name, name)

    async def check(self) -> str | None:
        caveat = await self._call(WorkerService.check)
        self.checked = True
        return caveat

    async def try_out(self, entrant: Entrant) -> Readiness:
        """Send, build and start it, once for each version."""
        digest = entrant.digest
        async with self._trials.setdefault(digest, asyncio.Lock()):
            if digest not in self.tried:
                self.tried[digest] = await self._call_with_archives(WorkerService.prepare, entrant)
        return self.tried[digest]

    async def play(self, batch: Sequence[MatchJob]) -> list[MatchResult]:
        return await self._call_with_archives(WorkerService.play, batch)

    def may_run(self, digests: Iterable[str]) -> bool:
        """Whether it is in use, and none of these has failed its trial here."""
        usable = self.checked and not self.problem
        return usable and not any(self.tried[one].problem for one in digests if one in self.tried)

    def give_up(self, problem: str) -> None:
        """This ends its reservation, and so its bots."""
        self.problem = self.problem or problem
        self._serve.release()
        for call in self._calls:
            call.cancel()

    async def _call_with_archives(self, method: Callable[[WorkerService, A], T], argument: A) -> T:
        """Send each archive that it turns out to lack, and ask again."""
        sent: Counter[str] = Counter()
        while isinstance(reply := await self._call(method, argument), ArchiveLostError):
            sent[reply.digest] += 1
            if sent[reply.digest] > _MOST_UPLOADS:
                self.give_up("Something keeps deleting the bots in its cache.")
            async with self._uploads:
                await self._call(WorkerService.install, reply.digest, _read_archive(reply.digest))
        return reply

    async def _call(
        self, method: Callable[Concatenate[WorkerService, P], T], *arguments: P.args, **_: P.kwargs
    ) -> T:
        if self.problem:
            raise _WorkerLost
        request = pickle.dumps((self._reservation, method, arguments))
        key = f"referee-{method.__name__}-{uuid4().hex}"
        future = self._submit(key, operator.call, self._serve, LOADED_RELEASE, request)
        self._calls.add(call := asyncio.ensure_future(future))
        try:
            await asyncio.wait([call])
        finally:
            self._calls.remove(call)
            future.release()
        if isinstance(reply := _reply_to(call), str):
            self.give_up(reply)
            raise _WorkerLost
        if isinstance(answer := pickle.loads(reply), GameBuildError):
            raise answer
        return cast(T, answer)

    def _submit(self, key: str, function: Callable[..., object], *arguments: object) -> Any:
        return self._client.submit(function, *arguments, key=key, workers=[self.address])


def _read_archive(digest: str) -> bytes:
    try:
        return archive_path(digest).read_bytes()
    except FileNotFoundError:
        raise ArchiveLostError(digest) from None


def _reply_to(call: asyncio.Future[bytes | str]) -> bytes | str:
    if call.cancelled():
        return "Its task was cancelled."
    if isinstance(error := call.exception(), ImportError):
        return f"It cannot load referee ({error}). Install this one there, and restart it."
    return f"It failed with {error!r}." if error else call.result()


class WorkerPool:
    """`reserve` says what to ask of a worker with so many threads."""

    def __init__(
        self, client: Client, reserve: Callable[[int], Reservation], note: Callable[[str], None]
    ) -> None:
        self.capacity = 0
        self.workers: dict[str, _RemoteWorker] = {}
        self._client, self._reserve, self._note = client, reserve, note
        self._uploads = asyncio.Semaphore(_UPLOADS)
        self._joining: set[asyncio.Task[None]] = set()
        self._working: dict[str, Entrant] = {}  # by digest: those that have started somewhere
        self._has_begun = False
        self._told: set[object] = set()

    async def follow(self) -> None:
        """Keep up with the workers for ever. Raises `OSError` if the scheduler is lost."""
        while self._client.status == "running":
            async with asyncio.timeout(_SCHEDULER_SECONDS):
                threads = await self._client.nthreads()  # type: ignore[no-untyped-call]
            for address in self.workers.keys() - threads.keys():
                self.workers[address].give_up(_LEFT)
                self._report(self.workers.pop(address))
            for address in threads.keys() - self.workers.keys():
                reservation = self._reserve(threads[address])
                worker = _RemoteWorker(self._client, address, reservation, self._uploads)
                self.workers[address] = worker
                self._joining.add(joining := asyncio.create_task(self._admit(worker)))
                joining.add_done_callback(self._joining.remove)
            await asyncio.sleep(_LOOK_SECONDS)
        raise ConnectionError("the connection was closed")

    async def assemble(self, seconds: float) -> str:
        """Give the workers so long to join and to answer, and say what they come to."""
        give_up_at = time.monotonic() + seconds
        while (self._joining or not self.workers) and time.monotonic() < give_up_at:
            await asyncio.sleep(_LOOK_SECONDS / 10)
        if not self.workers:
            raise InputError(
                "cluster: the scheduler has no workers. Run `dask worker ADDRESS` on each machine, "
                "then this command again."
            )
        workers = counted(len(await self._able_workers(())), "worker")
        return f"{workers}, for {counted(self.capacity, 'match', 'matches')} at once"

    async def prepare(self, entrants: Sequence[Entrant]) -> list[Readiness]:
        room = asyncio.Semaphore(max(1, 2 * self.capacity))

        async def in_turn(entrant: Entrant) -> Readiness:
            async with room:
                return await self._try_out(entrant)

        by_digest = {entrant.digest: entrant for entrant in entrants}
        found = await asyncio.gather(*map(in_turn, by_digest.values()))
        readiness = dict(zip(by_digest, found, strict=True))
        return [msgspec.structs.replace(readiness[one.digest], entrant=one.id) for one in entrants]

    async def play(self, batch: Sequence[MatchJob]) -> list[MatchResult]:
        """On a worker that has shown it can start these bots, so that their faults are theirs."""
        self._has_begun = True
        seated = {
            (entrant.id, job.process_slot): entrant
            for job in batch
            for seat, entrant in enumerate(job.seats)
            if seat not in job.forfeits
        }
        entrants = {entrant.digest: entrant for entrant in seated.values()}
        working = entrants.keys() & self._working.keys()
        losses = 0
        while losses < _MOST_LOSSES:
            with self._using(worker := await self._choose(working, seated.keys())):
                for entrant in entrants.values():
                    await worker.try_out(entrant)
                if worker.may_run(working):
                    return await worker.play(batch)
                self._report_failures(worker, working)
            losses += bool(worker.problem)
        raise MachineError(
            f"{losses} workers in a row were lost while they had the same matches. See their "
            "logs; if a bot is using up their memory, play it in the sandbox."
        )

    async def _try_out(self, entrant: Entrant) -> Readiness:
        """On one worker, or if that fails on all: only then is the failure the bot's own."""
        digest = entrant.digest
        trials: dict[_RemoteWorker, Readiness] = {}

        async def try_on(worker: _RemoteWorker) -> None:
            with self._using(worker):
                trials[worker] = await worker.try_out(entrant)

        while not trials:
            await try_on(await self._choose([digest]))
        if all(trial.problem for trial in trials.values()):
            await asyncio.gather(*(try_on(one) for one in self.workers.values() if one.may_run(())))
        worker = min(trials, key=lambda one: _severity(trials[one]))
        if not (best := trials[worker]).problem:
            self._working[digest] = entrant
            for tried in trials:
                self._report_failures(tried, [digest])
            return best
        problem = f"On {worker.address}: {best.problem}"
        if best.missing_tool and shutil.which(best.missing_tool):
            raise MachineError(f"No worker can run {entrant.label}. {problem}")
        return msgspec.structs.replace(best, problem=problem)

    async def _choose(
        self, digests: Collection[str], needs: Set[ProcessKey] = frozenset()
    ) -> _RemoteWorker:
        """The least busy worker, and of those one that has the bots running."""
        worker = min(
            await self._able_workers(digests),
            key=lambda worker: (
                worker.load // worker.jobs,
                len(needs - set(worker.held)),
                worker.load,
            ),
        )
        held = [*(key for key in worker.held if key not in needs), *needs]
        worker.held = held[-KEPT_PROCESSES * worker.jobs :]
        return worker

    @contextlib.contextmanager
    def _using(self, worker: _RemoteWorker) -> Iterator[None]:
        """If it is lost, the block ends early."""
        worker.load += 1
        try:
            yield
        except _WorkerLost:
            self._report(worker)
        finally:
            worker.load -= 1

    async def _able_workers(self, digests: Collection[str]) -> list[_RemoteWorker]:
        give_up_at = time.monotonic() + WAIT_SECONDS
        while not (able := [worker for worker in self.workers.values() if worker.may_run(digests)]):
            if time.monotonic() > give_up_at:
                raise MachineError(f"For {WAIT_SECONDS} s no worker could play. {_MEND}")
            if not self._joining and self._client.status == "running":
                if not self._has_begun:
                    raise InputError(f"cluster: none of its workers can be used. {_MEND}")
                self._tell("waiting", f"Waiting up to {WAIT_SECONDS} s for a worker that can play.")
            await asyncio.sleep(_LOOK_SECONDS / 10)
        return able

    async def _admit(self, worker: _RemoteWorker) -> None:
        with self._using(worker):
            if caveat := await worker.check():
                self._note(f"Worker {worker.address}: {caveat}")
            self._told.discard("waiting")
            self._count()

    def _report(self, worker: _RemoteWorker) -> None:
        self._count()
        if worker.problem == _LEFT:
            self._tell(
                worker, f"Worker {worker.address} has left. Its matches will be played again."
            )
        elif self._client.status == "running":
            self._tell(worker, f"Worker {worker.address} is set aside. {worker.problem}")

    def _report_failures(self, worker: _RemoteWorker, digests: Collection[str]) -> None:
        for digest in digests:
            if (readiness := worker.tried[digest]).problem:
                self._tell(
                    (worker, readiness.missing_tool or digest),
                    f"Worker {worker.address} cannot run {self._working[digest].label}, which will "
                    f"play on the others. {readiness.problem}",
                )

    def _tell(self, subject: object, text: str) -> None:
        if subject not in self._told:
            self._told.add(subject)
            self._note(text)

    def _count(self) -> None:
        self.capacity = sum(worker.jobs for worker in self.workers.values() if worker.may_run(()))


def _severity(trial: Readiness) -> tuple[bool, bool]:
    """Least for a success; a failure with the tools at hand says more than one without."""
    return bool(trial.problem), bool(trial.missing_tool)

"""A Dask cluster's workers as they come and go, and which of them gets each piece of work."""

import asyncio
import contextlib
import shutil
import time
from collections.abc import Callable, Collection, Iterator, Sequence, Set

import msgspec
from distributed import Client

from referee.arena.cluster.remote_worker import RemoteWorker, WorkerLost
from referee.arena.job import (
    KEPT_PROCESSES,
    Entrant,
    Hosting,
    MatchJob,
    MatchResult,
    ProcessKey,
    Readiness,
)
from referee.errors import InputError, MachineError
from referee.text import counted

WAIT_SECONDS = 120  # for a worker to join, when none is left that can do the work

_LOOK_SECONDS = 0.5
_SCHEDULER_SECONDS = 60
_MOST_LOSSES = 5  # of one batch, which may be what is killing the workers
_UPLOADS = 4  # at once, since each is held in memory
_LEFT = "It has left."
_MEND = "Mend or add one, or leave out --cluster."


class WorkerPool:
    """`jobs_for` says how many matches a worker with so many threads plays at once."""

    def __init__(
        self,
        client: Client,
        hosting: Hosting,
        jobs_for: Callable[[int], int],
        note: Callable[[str], None],
    ) -> None:
        self.capacity = 0
        self.workers: dict[str, RemoteWorker] = {}
        self._client, self._hosting, self._jobs_for, self._note = client, hosting, jobs_for, note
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
                jobs = self._jobs_for(threads[address])
                worker = RemoteWorker(self._client, address, self._hosting, jobs, self._uploads)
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
            (entrant.id, job.lane): entrant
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
        trials: dict[RemoteWorker, Readiness] = {}

        async def try_on(worker: RemoteWorker) -> None:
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
    ) -> RemoteWorker:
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
    def _using(self, worker: RemoteWorker) -> Iterator[None]:
        """If it is lost, the block ends early."""
        worker.load += 1
        try:
            yield
        except WorkerLost:
            self._report(worker)
        finally:
            worker.load -= 1

    async def _able_workers(self, digests: Collection[str]) -> list[RemoteWorker]:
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

    async def _admit(self, worker: RemoteWorker) -> None:
        with self._using(worker):
            if caveat := await worker.check():
                self._note(f"Worker {worker.address}: {caveat}")
            self._told.discard("waiting")
            self._count()

    def _report(self, worker: RemoteWorker) -> None:
        self._count()
        if worker.problem == _LEFT:
            self._tell(
                worker, f"Worker {worker.address} has left. Its matches will be played again."
            )
        elif self._client.status == "running":
            self._tell(worker, f"Worker {worker.address} is set aside. {worker.problem}")

    def _report_failures(self, worker: RemoteWorker, digests: Collection[str]) -> None:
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

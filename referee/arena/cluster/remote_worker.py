"""One Dask worker, as the coordinator sees it."""

import asyncio
import operator
import pickle
import pkgutil
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Concatenate, ParamSpec, TypeVar, cast
from uuid import uuid4

from distributed import Client

from referee.arena.cluster.host import LOADED_RELEASE, Reservation, WorkerService, serve
from referee.arena.game.errors import GameBuildError
from referee.arena.job import Entrant, Hosting, MatchJob, MatchResult, ProcessKey, Readiness
from referee.bots.errors import ArchiveLostError
from referee.bots.snapshot import archive_path

P = ParamSpec("P")
A = TypeVar("A")
T = TypeVar("T")

_MOST_UPLOADS = 3  # of one archive, for one call


class WorkerLost(Exception):
    """The worker has left, or is of no use. What it was doing must be done elsewhere."""


class RemoteWorker:
    def __init__(
        self, client: Client, address: str, hosting: Hosting, jobs: int, uploads: asyncio.Semaphore
    ) -> None:
        self.address, self.jobs = address, jobs
        self.checked = False
        self.problem: str | None = None
        """Why it was given up, once it has been."""
        self.load = 0
        self.tried: dict[str, Readiness] = {}
        """By digest."""
        self.held: list[ProcessKey] = []
        """The bots that it has most likely kept running, the longest unused first."""
        self._client, self._uploads = client, uploads
        self._reservation = Reservation(f"referee-reservation-{uuid4().hex}", hosting, jobs)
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
            raise WorkerLost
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
            raise WorkerLost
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

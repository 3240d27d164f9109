"""One Dask worker, as the coordinator sees it."""

import asyncio
import operator
import pickle
import pkgutil
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Concatenate, ParamSpec, TypeVar, cast
from uuid import uuid4

from distributed import Client

from referee.arena.cluster_worker import LOADED_RELEASE, Host, Lease, serve
from referee.arena.job import Entrant, Hosting, MatchJob, MatchResult, ProcessKey, Readiness
from referee.bots.snapshot import archive_path

P = ParamSpec("P")
T = TypeVar("T")


class SiteLost(Exception):
    """The worker has left, or is of no use. What it was doing must be done elsewhere."""


class Site:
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
        self.last_needed: set[ProcessKey] = set()
        self._client, self._uploads = client, uploads
        self._lease = Lease(f"referee-lease-{uuid4().hex}", hosting, jobs)
        self._trials: dict[str, asyncio.Lock] = {}
        self._calls: set[asyncio.Future[Any]] = set()
        # Looked up by name on the worker, so that the scheduler needs no referee of its own.
        name = f"{serve.__module__}:{serve.__name__}"
        self._serve = self._submit(self._lease.key, pkgutil.resolve_name, name)

    async def check(self) -> str | None:
        caveat = await self._call(Host.check)
        self.checked = True
        return caveat

    async def try_out(self, entrant: Entrant) -> Readiness:
        """Send, build and start it, once for each version."""
        digest = entrant.digest
        async with self._trials.setdefault(digest, asyncio.Lock()):
            while digest not in self.tried:
                if readiness := await self._call(Host.prepare, entrant):
                    self.tried[digest] = readiness
                else:
                    async with self._uploads:
                        await self._call(Host.install, digest, archive_path(digest).read_bytes())
        return self.tried[digest]

    async def play(self, batch: Sequence[MatchJob]) -> list[MatchResult]:
        return await self._call(Host.play, batch)

    def may_run(self, digests: Iterable[str]) -> bool:
        """Whether it is in use, and none of these has failed its trial here."""
        usable = self.checked and not self.problem
        return usable and not any(self.tried[one].problem for one in digests if one in self.tried)

    def give_up(self, problem: str) -> None:
        """This ends its lease, and so its bots."""
        self.problem = self.problem or problem
        self._serve.release()
        for call in self._calls:
            call.cancel()

    async def _call(
        self, method: Callable[Concatenate[Host, P], T], *arguments: P.args, **_: P.kwargs
    ) -> T:
        if self.problem:
            raise SiteLost
        request = pickle.dumps((self._lease, method, arguments))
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
            raise SiteLost
        return cast(T, pickle.loads(reply))

    def _submit(self, key: str, function: Callable[..., object], *arguments: object) -> Any:
        return self._client.submit(function, *arguments, key=key, workers=[self.address])


def _reply_to(call: asyncio.Future[bytes | str]) -> bytes | str:
    if call.cancelled():
        return "Its task was cancelled."
    if isinstance(error := call.exception(), ImportError):
        return f"It cannot load referee ({error}). Install this one there, and restart it."
    return f"It failed with {error!r}." if error else call.result()

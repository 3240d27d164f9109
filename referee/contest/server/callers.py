"""Who is calling, their share of the server, and how a failure reaches them, on any transport."""

import asyncio
import contextlib
import sqlite3
import threading
import traceback
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar, TypeVarTuple

import grpc

from referee.contest.admission import Code, Refusal
from referee.contest.server.log import log
from referee.contest.server.visible import VisibleResults
from referee.errors import InputError, RefereeError
from referee.results.store import Store
from referee.results.store.database import DatabaseLockedError
from referee.results.store.disclosure import WithheldError
from referee.results.store.roster import token_owner
from referee.text import MIB

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_READERS, _WRITERS = 12, 4

CALLS_AT_ONCE = 100
UPLOADS_AT_ONCE = 4

SMALL_REPLAY = MIB // 2  # every connection may hold one
LARGEST_UNPACKED = 64 * MIB  # of a replay that must be in memory as a whole
TOO_LARGE = "this replay is too large to send in this way. Its organiser can `referee export` it."

_QUERIES_AT_ONCE = 2
_LONGEST_MESSAGE = 2000  # bytes; clients drop a status that is longer than 8 KiB when escaped


class StorePool:
    """Each thread keeps a connection: opening one costs more than most queries.

    Writers have threads of their own, so that a reader never waits for another program's lock.
    """

    def __init__(self, first: Store, stopping: threading.Event) -> None:
        self.path, self._first, self._stopping = first.path, first, stopping
        self._readers = ThreadPoolExecutor(_READERS, "reader")
        self._writers = ThreadPoolExecutor(_WRITERS, "writer")
        self._stores: dict[int, Store] = {}  # by thread

    async def run(self, work: Callable[[Store, *Arguments], T], *arguments: *Arguments) -> T:
        reading = self._readers.submit(lambda: self._connected(work, *arguments))
        return await asyncio.wrap_future(reading)

    async def write(self, work: Callable[[Store, *Arguments], T], *arguments: *Arguments) -> T:
        return await asyncio.wrap_future(self.submit(work, *arguments))

    def submit(self, work: Callable[[Store, *Arguments], T], *arguments: *Arguments) -> Future[T]:
        """Work that writes. It outwaits any lock, for as long as the server runs."""

        def patiently() -> T:
            while not self._stopping.is_set():
                with contextlib.suppress(DatabaseLockedError):
                    return self._connected(work, *arguments)
            return self._connected(work, *arguments)

        return self._writers.submit(patiently)

    def close(self) -> None:
        for threads in (self._readers, self._writers):
            threads.shutdown(cancel_futures=True)
        for store in self._stores.values():
            store.connection.close()

    def _connected(self, work: Callable[[Store, *Arguments], T], *arguments: *Arguments) -> T:
        if not (store := self._stores.get(thread := threading.get_ident())):
            store = Store(self.path, stopping=self._stopping, same_file_as=self._first)
            self._stores[thread] = store
            store.rows("PRAGMA synchronous = FULL")  # what is acknowledged outlasts a power cut
            store.rows("PRAGMA cache_size = 16")  # pages; any other's write empties it anyway
        try:
            return work(store, *arguments)
        except sqlite3.DatabaseError:
            with self._stores.pop(thread):  # which closes it, and explains the error
                raise


class _Share:
    """What one owner, or one address without a token, has in use."""

    def __init__(self) -> None:
        self.calls = 0
        self.queries = asyncio.Semaphore(_QUERIES_AT_ONCE)
        self.uploads = asyncio.Semaphore(UPLOADS_AT_ONCE)


class ReplayPlaces:
    """They bound how many replays are in memory."""

    def __init__(self, in_all: int, a_visitor: int) -> None:
        self._in_all, self._a_visitor = in_all, a_visitor
        self._taken = Counter[str]()

    @contextlib.contextmanager
    def place_for(self, visitor: str) -> Iterator[None]:
        if self._taken.total() >= self._in_all or self._taken[visitor] >= self._a_visitor:
            raise Refusal("RESOURCE_EXHAUSTED", "too many replays are being opened. Try again.")
        self._taken[visitor] += 1
        try:
            yield
        finally:
            self._taken -= Counter([visitor])


class Caller:
    def __init__(self, pool: StorePool, token: str, owner: str, share: _Share) -> None:
        self.owner = owner  # empty without a token
        self.uploads = share.uploads
        self._pool, self._token, self._queries = pool, token, share.queries

    async def run(self, work: Callable[[Store], T], place: asyncio.Semaphore | None = None) -> T:
        # In this order, so that one who waits for their own queries holds no shared place.
        async with self._queries, place or contextlib.nullcontext():
            return await _to_its_end(self._pool.run(self._if_still_allowed, work))

    async def write(self, work: Callable[[Store], T]) -> T:
        return await _to_its_end(self._pool.write(self._if_still_allowed, work))

    def _if_still_allowed(self, store: Store, work: Callable[[Store], T]) -> T:
        """The token is looked up every time, so that a revocation also ends calls under way."""
        _owner_of(store, self._token)
        return work(store)

    async def read(
        self, query: Callable[[VisibleResults], T], place: asyncio.Semaphore | None = None
    ) -> T:
        def at_one_moment(store: Store) -> T:
            with store.snapshot():
                return query(VisibleResults(store, self.owner))

        return await self.run(at_one_moment, place)


async def _to_its_end(work: Awaitable[T]) -> T:
    """Its thread goes on, so hanging up must not free the caller's place."""
    running = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        await asyncio.gather(running, return_exceptions=True)
        raise


class Authenticator:
    def __init__(self, pool: StorePool, private: bool) -> None:
        self._pool, self._private = pool, private
        self._shares: dict[tuple[str, str], _Share] = {}

    @contextlib.asynccontextmanager
    async def calling(
        self, token: str, peer: str, needs_token: bool = False
    ) -> AsyncIterator[Caller]:
        """`token` is hashed, or empty. `peer` ends in `:PORT`.

        A failure in the block is logged and becomes a `Refusal`.
        """
        owner = ""
        try:
            if not token and (needs_token or self._private):
                raise Refusal(
                    "UNAUTHENTICATED",
                    "this needs a token from the organiser. Give it with --token, or set "
                    "REFEREE_API_TOKEN.",
                )
            owner = await self._pool.run(_owner_of, token) if token else ""
            with self._share_of(owner, peer) as share:
                yield Caller(self._pool, token, owner, share)
        except InputError as error:
            code: Code = "FAILED_PRECONDITION" if isinstance(error, WithheldError) else "NOT_FOUND"
            code = error.code if isinstance(error, Refusal) else code
            message = str(error).replace(f"{self._pool.path} has ", "the server has ")
            message = message.encode(errors="replace")[:_LONGEST_MESSAGE].decode(errors="ignore")
            log("refused", peer=peer, owner=owner or None, status=code, reason=message)
            raise Refusal(code, message) from None
        except (RefereeError, OSError) as error:
            log("call-failed", owner=owner or None, error=error)
            message = "the server has trouble. Try again, or tell its owner."
            raise Refusal("UNAVAILABLE", message) from None
        except grpc.aio.BaseError:  # the call is over
            raise
        except Exception:
            log("call-failed", owner=owner or None, error=traceback.format_exc())
            raise Refusal("INTERNAL", "the server failed. Tell the organiser.") from None

    @contextlib.contextmanager
    def _share_of(self, owner: str, peer: str) -> Iterator[_Share]:
        key = (owner, "" if owner else peer.rpartition(":")[0])
        share = self._shares.setdefault(key, _Share())
        if share.calls >= CALLS_AT_ONCE:
            raise Refusal(
                "RESOURCE_EXHAUSTED", f"you have reached the limit of {CALLS_AT_ONCE} open calls."
            )
        share.calls += 1
        try:
            yield share
        finally:
            share.calls -= 1
            if not share.calls:
                del self._shares[key]


def _owner_of(store: Store, token: str) -> str:
    if not token:
        return ""
    if owner := token_owner(store, token):
        return owner
    raise Refusal(
        "UNAUTHENTICATED", "the token is unknown or has been revoked. Ask the organiser for one."
    )

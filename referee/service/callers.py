"""Who is calling, their share of the server, and how a failure reaches them."""

import asyncio
import contextlib
import traceback
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any, TypeVar

import grpc

from referee.errors import InputError, RefereeError
from referee.service.database import Database
from referee.service.events import log
from referee.service.refusal import Refusal
from referee.service.visible import Visible
from referee.store import Store
from referee.store.tokens import token_owner

T = TypeVar("T")
Context = grpc.aio.ServicerContext[Any, Any]

CALLS_AT_ONCE = 100
UPLOADS_AT_ONCE = 4

_QUERIES_AT_ONCE = 2
_LONGEST_MESSAGE = 2000  # bytes; clients drop a status that is longer than 8 KiB when escaped


class _Share:
    """What one owner, or one address without a token, has in use."""

    def __init__(self) -> None:
        self.calls = 0
        self.queries = asyncio.Semaphore(_QUERIES_AT_ONCE)
        self.uploads = asyncio.Semaphore(UPLOADS_AT_ONCE)


class Caller:
    def __init__(self, database: Database, token: str, owner: str, share: _Share) -> None:
        self.owner = owner  # empty without a token
        self.uploads = share.uploads
        self._database, self._token, self._queries = database, token, share.queries

    async def run(self, work: Callable[[Store], T]) -> T:
        """The token is looked up every time, so that a revocation also ends calls under way."""

        def if_still_allowed(store: Store) -> T:
            _owner_of(store, self._token)
            return work(store)

        async with self._queries:
            running = asyncio.ensure_future(self._database.run(if_still_allowed))
            try:
                return await asyncio.shield(running)
            except asyncio.CancelledError:
                # Its thread goes on, so hanging up must not free the caller's place.
                await asyncio.gather(running, return_exceptions=True)
                raise

    async def read(self, query: Callable[[Visible], T]) -> T:
        def at_one_moment(store: Store) -> T:
            with store.snapshot():
                return query(Visible(store, self.owner))

        return await self.run(at_one_moment)


class Callers:
    def __init__(self, database: Database, private: bool) -> None:
        self._database, self._private = database, private
        self._shares: dict[tuple[str, str], _Share] = {}

    @contextlib.asynccontextmanager
    async def answering(self, context: Context, needs_token: bool = False) -> AsyncIterator[Caller]:
        owner = ""
        try:
            if not (token := _token_in(context)) and (needs_token or self._private):
                raise Refusal(
                    "UNAUTHENTICATED",
                    "this needs a token from the organiser. Give it with --token, or set "
                    "REFEREE_API_TOKEN.",
                )
            owner = await self._database.run(_owner_of, token) if token else ""
            with self._share_of(owner, context.peer()) as share:
                yield Caller(self._database, token, owner, share)
        except InputError as error:
            code = error.code if isinstance(error, Refusal) else "NOT_FOUND"
            message = str(error).replace(f"{self._database.path} has ", "the server has ")
            message = message.encode(errors="replace")[:_LONGEST_MESSAGE].decode(errors="ignore")
            log("refused", peer=context.peer(), owner=owner or None, status=code, reason=message)
            await context.abort(grpc.StatusCode[code], message)
        except (RefereeError, OSError) as error:
            log("call-failed", owner=owner or None, error=error)
            await context.abort(
                grpc.StatusCode.UNAVAILABLE, "the server has trouble. Try again, or tell its owner."
            )
        except grpc.aio.BaseError:
            raise
        except Exception:
            log("call-failed", owner=owner or None, error=traceback.format_exc())
            await context.abort(grpc.StatusCode.INTERNAL, "the server failed. Tell the organiser.")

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


def _token_in(context: Context) -> str:
    given = (value for key, value in context.invocation_metadata() or () if key == "authorization")
    return str(next(given, "")).strip().rpartition(" ")[2]


def _owner_of(store: Store, token: str) -> str:
    if not token:
        return ""
    if owner := token_owner(store, token):
        return owner
    raise Refusal(
        "UNAUTHENTICATED", "the token is unknown or has been revoked. Ask the organiser for one."
    )

"""From a request to a caller of the service, and from a failure to a page."""

import asyncio
import contextlib
import secrets
import time
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import NamedTuple, TypeVar
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from referee.contest.admission import Refusal
from referee.contest.server.callers import Caller
from referee.contest.server.server import ServiceParts
from referee.contest.server.visible import VisibleResults
from referee.contest.web import responses
from referee.contest.web.replays import ReplayPlaces, ReplayRenderer
from referee.contest.web.starters import Starters
from referee.results.store import Store, report_queries
from referee.results.store.report_queries import FaultBrief, Loss, OutcomeCounts
from referee.results.store.tournaments import Tournament, list_entrants
from referee.times import Throttle

SESSION_SECONDS = 14 * 86_400
SESSIONS_A_TOKEN = 20

_SHOWN = 5  # losses, and faults of each kind

T = TypeVar("T")

CROSS_SITE = Refusal("PERMISSION_DENIED", "that form was not sent from this contest's pages.")


class _Session(NamedTuple):
    token: str
    ends_at: float


class SessionStore:
    """Who has signed in. A cookie holds a random key, and the token stays in memory here."""

    def __init__(self, port: int, has_tls: bool, public_origin: str | None) -> None:
        # Browsers share a host's cookies among its ports. With the prefix no other host can set it.
        self._cookie = f"{'__Host-' * has_tls}referee-{port}"
        self._has_tls, self._public_origin = has_tls, public_origin
        self._by_key: dict[str, _Session] = {}
        self._keys: dict[str, deque[str]] = defaultdict(deque)  # by token, oldest first

    def token_of(self, request: Request) -> str:
        """Empty if nobody is signed in. Whether it is still good is the authenticator's to say."""
        session = self._by_key.get(request.cookies.get(self._cookie, ""))
        return session.token if session and time.time() < session.ends_at else ""

    def begin(self, token: str, request: Request, response: Response) -> None:
        key, keys = secrets.token_urlsafe(32), self._keys[token]
        self._by_key[key] = _Session(token, time.time() + SESSION_SECONDS)
        keys.append(key)
        if len(keys) > SESSIONS_A_TOKEN:
            self._by_key.pop(keys.popleft(), None)
        # The browser knows of a proxy's TLS even if we were not told.
        secure = self._has_tls or request.headers.get("origin", "").startswith("https:")
        response.set_cookie(self._cookie, key, SESSION_SECONDS, secure=secure, httponly=True)

    def end(self, request: Request, response: Response) -> None:
        self._by_key.pop(request.cookies.get(self._cookie, ""), None)
        response.delete_cookie(self._cookie, secure=self._has_tls, httponly=True)

    def is_cross_site(self, request: Request) -> bool:
        """Whether a form may have come from a page that is not ours. No page sets these headers.

        The cookie's SameSite would not do alone: to it, a student's page on another host of the
        same university is the same site.
        """
        if request.method != "POST":
            return False
        if source := request.headers.get("sec-fetch-site"):  # sent only with TLS or on loopback
            return source != "same-origin"
        if self._public_origin:
            return request.headers.get("origin") != self._public_origin
        try:
            origin = urlsplit(request.headers.get("origin", "")).netloc
        except ValueError:
            return True
        return not origin or origin != request.headers.get("host")


class EntrantRecord(NamedTuple):
    """For its owner alone: a fault's detail quotes its log."""

    outcomes: OutcomeCounts = OutcomeCounts()
    fault_count: int = 0
    faults: tuple[FaultBrief, ...] = ()
    losses: tuple[tuple[Loss, str | None], ...] = ()  # each with the winner's name


class LadderSummaries:
    """Figures that take a pass over the whole ladder. All visitors share one recent copy."""

    def __init__(self, contest: Tournament) -> None:
        self._contest = contest
        self._records: dict[int, EntrantRecord] = {}
        self._throttle = Throttle(seconds=2, factor=20)
        self._refreshing = asyncio.Lock()

    async def own_records(self, caller: Caller) -> dict[tuple[str, int], EntrantRecord]:
        """By the name and version of each of the caller's bots."""
        async with self._refreshing:
            if self._throttle.due:
                with self._throttle:
                    self._records = await caller.run(self._read)
        own = await caller.read(lambda seen: seen.own_entrants(self._contest))
        return {
            (one.name, one.version): self._records.get(one.number, EntrantRecord()) for one in own
        }

    def _read(self, store: Store) -> dict[int, EntrantRecord]:
        with store.snapshot():
            names = {one.number: one.label for one in list_entrants(store, self._contest)}
            outcomes = report_queries.by_seat(store, self._contest)
            counts = report_queries.fault_counts(store, self._contest)
            faults = report_queries.first_faults(store, self._contest, _SHOWN)
            losses = report_queries.worst_losses(store, self._contest, _SHOWN)
        return {
            entrant: EntrantRecord(
                OutcomeCounts(*map(sum, zip(*seats.values(), strict=True))),
                sum(counts.get(entrant, {}).values()),
                tuple(faults.get(entrant, ())),
                tuple(
                    (loss, None if loss.winner is None else names[loss.winner])
                    for loss in losses.get(entrant, ())
                ),
            )
            for entrant, seats in outcomes.items()
        }


class Site(NamedTuple):
    service: ServiceParts
    sessions: SessionStore
    starters: Starters
    replays: ReplayRenderer
    large_files: ReplayPlaces
    summaries: LadderSummaries
    page_places: asyncio.Semaphore


class Visit(NamedTuple):
    site: Site
    request: Request
    caller: Caller

    @property
    def visitor(self) -> str:
        """The owner, or else the address."""
        return self.caller.owner or (self.request.client.host if self.request.client else "")

    async def read(self, query: Callable[[VisibleResults], T]) -> T:
        return await self.caller.read(query, self.site.page_places)

    async def page(self, template: str, **values: object) -> Response:
        service = self.site.service
        facts = await self.read(lambda seen: seen.contest(service.contest, service.game.is_offered))
        return responses.page(template, 200, contest=facts, **values)

    def number(self, parameter: str) -> int | None:
        if not (text := self.request.query_params.get(parameter)):
            return None
        if not (text.isascii() and text.isdigit() and len(text) < 19):
            raise Refusal("INVALID_ARGUMENT", f"`{parameter}` must be a whole number.")
        return int(text)


RouteHandler = Callable[[Visit], Awaitable[Response]]


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


@contextlib.asynccontextmanager
async def visiting(request: Request, token: str, needs_token: bool) -> AsyncIterator[Visit]:
    site, peer = site_of(request), ":".join(map(str, request.client or ("", 0)))
    async with site.service.authenticator.calling(token, peer, needs_token) as caller:
        yield Visit(site, request, caller)


def page_route(line: str, handler: RouteHandler, needs_token: bool = False) -> Route:
    """For a browser, which is known by its cookie."""

    async def answer(request: Request) -> Response:
        sessions = site_of(request).sessions
        if sessions.is_cross_site(request):
            return responses.failure_page(CROSS_SITE)
        token = sessions.token_of(request)
        try:
            async with visiting(request, token, needs_token) as visit:
                return await handler(visit)
        except Refusal as failure:
            if failure.code != "UNAUTHENTICATED":
                return responses.failure_page(failure, signed_in=bool(token))
        why = "?lost" if request.method == "POST" else "?revoked" if token else ""
        response = RedirectResponse(f"/sign-in{why}", 303)
        sessions.end(request, response)
        return response

    method, path = line.split()
    return Route(path, answer, methods=[method])


def api_route(line: str, handler: RouteHandler) -> Route:
    """For a program. A cookie counts for nothing here, so no other site can act through one."""

    async def answer(request: Request) -> Response:
        token = request.headers.get("authorization", "").strip().rpartition(" ")[2]
        try:
            if not token:
                raise Refusal("UNAUTHENTICATED", "send the header Authorization: Bearer TOKEN.")
            async with visiting(request, token, needs_token=True) as visit:
                return await handler(visit)
        except Refusal as failure:
            return responses.failure_json(failure)

    method, path = line.split()
    return Route(path, answer, methods=[method])

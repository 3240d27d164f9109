"""From a request to a caller of the service, and from a failure to a page."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import NamedTuple, TypeVar
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from referee.contest.admission import Refusal
from referee.contest.server.callers import Caller, ReplayPlaces
from referee.contest.server.server import ServiceParts
from referee.contest.server.visible import VisibleResults
from referee.contest.web import responses
from referee.contest.web.replays import ReplayRenderer
from referee.contest.web.sessions import Sessions
from referee.contest.web.starters import Starters
from referee.results.store.roster import hashed

T = TypeVar("T")

CROSS_SITE = Refusal("PERMISSION_DENIED", "that form was not sent from this contest's pages.")


class Site(NamedTuple):
    service: ServiceParts
    sessions: Sessions
    starters: Starters
    replays: ReplayRenderer
    large_files: ReplayPlaces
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
        why = "revoked" if token else "expired" * sessions.has_cookie(request)
        wanted = f"{request.url.path}?{request.url.query}".removesuffix("?")
        query = {"why": "lost"} if request.method == "POST" else {"why": why, "next": wanted}
        query = {key: text for key, text in query.items() if text}
        response = RedirectResponse(f"/sign-in?{urlencode(query)}", 303)
        await sessions.end(request, response)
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
            async with visiting(request, hashed(token), needs_token=True) as visit:
                return await handler(visit)
        except Refusal as failure:
            return responses.failure_json(failure)

    method, path = line.split()
    return Route(path, answer, methods=[method])

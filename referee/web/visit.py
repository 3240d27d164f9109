"""From a request to a caller of the service, and from a failure to a page."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import NamedTuple, TypeVar

from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from referee.classroom.refusal import Refusal
from referee.service.callers import Caller, CallFailure
from referee.service.front import ServiceParts
from referee.service.visible import ContestFacts, VisibleResults
from referee.web import responses
from referee.web.ladder_summary import LadderSummaries
from referee.web.replay_pages import ReplayRenderer
from referee.web.replay_places import ReplayPlaces
from referee.web.sessions import SessionStore
from referee.web.starters import Starters

T = TypeVar("T")

CROSS_SITE = CallFailure("PERMISSION_DENIED", "that form was not sent from this contest's pages.")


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

    async def contest(self) -> ContestFacts:
        service = self.site.service
        return await self.read(lambda seen: seen.contest(service.contest, service.game.is_offered))

    async def page(self, template: str, **values: object) -> Response:
        return responses.page(template, 200, contest=await self.contest(), **values)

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


async def body_of(request: Request) -> AsyncIterator[bytes]:
    try:
        async for chunk in request.stream():
            yield chunk
    except ClientDisconnect:
        raise Refusal("INVALID_ARGUMENT", "the upload was cut off.") from None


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
        except CallFailure as failure:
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
                raise CallFailure("UNAUTHENTICATED", "send the header Authorization: Bearer TOKEN.")
            async with visiting(request, token, needs_token=True) as visit:
                return await handler(visit)
        except CallFailure as failure:
            return responses.failure_json(failure)

    method, path = line.split()
    return Route(path, answer, methods=[method])

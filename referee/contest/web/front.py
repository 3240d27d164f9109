"""The parts of the web front, started and stopped together, and the address of each page."""

import asyncio
from contextlib import AsyncExitStack

from starlette.applications import Starlette
from starlette.convertors import IntegerConvertor, register_url_convertor
from starlette.routing import Route

from referee.bots.cache import scratch_folder
from referee.bots.starters import Kit
from referee.contest.server.callers import ReplayPlaces
from referee.contest.server.server import ServiceParts
from referee.contest.web import pages, replays, responses, upload
from referee.contest.web.connections import Listener
from referee.contest.web.sessions import Sessions
from referee.contest.web.starters import Starters
from referee.contest.web.visit import Site, api_route, page_route

_SIGN_IN_BYTES = 4096
_PAGES_AT_ONCE = 2  # they share the interpreter with the ladder


class _StoredId(IntegerConvertor):
    regex = "[0-9]{1,18}"  # so that it fits SQLite's integers


class WebFront:
    def __init__(self, listener: Listener, public_origin: str | None, kits: list[Kit]) -> None:
        self._listener, self._kits = listener, kits
        self._started = AsyncExitStack()
        self._public_origin, self.url = public_origin, public_origin or listener.url

    async def start(self, parts: ServiceParts) -> None:
        folder = self._started.enter_context(scratch_folder())
        port, has_tls = self._listener.address.port, self.url.startswith("https:")
        site = Site(
            service=parts,
            sessions=Sessions(parts.pool, port, has_tls, self._public_origin),
            starters=Starters(self._kits, parts.contest.setting, parts.launching, folder),
            replays=replays.ReplayRenderer(),
            large_files=ReplayPlaces(replays.LARGE_FILES, replays.LARGE_FILES_A_VISITOR),
            page_places=asyncio.Semaphore(_PAGES_AT_ONCE),
        )
        for part in (site.starters, site.replays, self._listener):
            self._started.push_async_callback(part.stop)
        await site.sessions.load()
        self._listener.start(_application(site))

    async def stop(self) -> None:
        await self._started.aclose()


def _application(site: Site) -> Starlette:
    register_url_convertor("id", _StoredId())
    routes = [
        page_route("GET /", pages.home),
        page_route("GET /rules", pages.rules),
        page_route("GET /matches", pages.matches),
        page_route("GET /matches/{match:id}", pages.replay),
        page_route("GET /matches/{match:id}.jsonl", pages.replay_file),
        page_route("GET /starters/{language}.zip", pages.starter),
        page_route("GET /game.zip", pages.game),
        page_route("GET /me", pages.own_bots, needs_token=True),
        page_route("GET /logs", pages.logs, needs_token=True),
        page_route("POST /submissions", pages.upload, needs_token=True),
        page_route("GET /submissions/{id:id}", pages.submission, needs_token=True),
        page_route("POST /submissions/{id:id}/cancel", pages.cancel, needs_token=True),
        Route("/sign-in", pages.sign_in, methods=["GET", "POST"], max_body_size=_SIGN_IN_BYTES),
        Route("/sign-out", pages.sign_out, methods=["POST"]),
        Route("/static/site.{kind}", responses.static_file),
        api_route("POST /api/submissions", upload.submit),
        api_route("GET /api/submissions", upload.submissions),
        api_route("GET /api/submissions/{id:id}", upload.submission),
        api_route("POST /api/submissions/{id:id}/cancel", upload.cancel),
    ]
    application = Starlette(routes=routes, exception_handlers={404: responses.no_such_page})
    application.router.redirect_slashes = False  # it would trust the Host header
    application.state.site = site
    return application

"""The replay player's page, made in a child process, and bounds on how many are in memory."""

import asyncio
import contextlib
import os
from collections import Counter
from collections.abc import Iterator

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from referee.bots.process.child import ChildProcess, ParentProcess
from referee.contest.admission import Refusal
from referee.errors import InputError
from referee.results.store.overview import SeatLog
from referee.results.viewer.frames import play_back_for_all
from referee.results.viewer.html import BackLink, player_page
from referee.text import MIB

SMALL_FILE = MIB // 2  # every connection may hold one
LARGE_FILES = 8
LARGE_FILES_A_VISITOR = 2

_PIECE_BYTES = 64 * 1024

LARGEST_REPLAY = 2 * MIB
RENDER_SECONDS = 30
WAITING = 32
WAITING_A_VISITOR = 8


class ReplayRenderer:
    def __init__(self) -> None:
        self._child: ChildProcess | None = None
        self._turn = asyncio.Lock()
        # Taken before a replay is read, so that only so many are ever in memory.
        self.queue = ReplayPlaces(WAITING, WAITING_A_VISITOR)

    async def render(self, match: int, text: str, logs: list[SeatLog]) -> str | None:
        """None for a replay that is too large to show."""
        if len(text) > LARGEST_REPLAY:
            return None
        async with self._turn:
            child = self._child = self._child or ChildProcess(_render_for_parent)

            def ask() -> str | None:
                child.send((match, text, logs))
                page: str | None = child.receive()
                return page

            try:
                return await asyncio.wait_for(asyncio.to_thread(ask), RENDER_SECONDS)
            except TimeoutError:
                await self.stop()
                return None
            except BaseException:  # or the next request would get this one's answer
                await self.stop()
                raise

    async def stop(self) -> None:
        child, self._child = self._child, None
        if child:
            await asyncio.to_thread(child.stop)


def _render_for_parent(parent: ParentProcess) -> None:
    os.nice(10)
    while True:
        parent.send(_render(*parent.receive()))


def _render(match: int, text: str, logs: list[SeatLog]) -> str | None:
    try:
        playbacks = play_back_for_all(text, f"match {match}", {one.seat: one.log for one in logs})
    except InputError:  # it kept only the moves, and no visitor may set the game's code running
        return None
    return player_page(playbacks, f"match {match}", BackLink("Contest", "/"))


class ReplayPlaces:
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


class ReplayFile(Response):
    """A large one keeps a place until its client has read it, or has gone."""

    media_type = "application/jsonl"

    def __init__(
        self, text: str, headers: dict[str, str], places: ReplayPlaces, visitor: str
    ) -> None:
        super().__init__(text, 200, headers)
        self._place = contextlib.ExitStack()
        if len(self.body) > SMALL_FILE:
            self._place.enter_context(places.place_for(visitor))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._place:
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            # In pieces: sent whole, it would leave at once for the connection's buffer.
            for start in range(0, len(self.body), _PIECE_BYTES):
                piece = self.body[start : start + _PIECE_BYTES]
                await send({"type": "http.response.body", "body": piece, "more_body": True})
            await send({"type": "http.response.body"})

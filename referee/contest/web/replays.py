"""The replay player's page, made in a child process, and bounds on how many are in memory."""

import asyncio
import contextlib
import os
from collections.abc import Iterable, Iterator, Mapping

from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from referee.bots.process.child import ChildProcess, ParentProcess
from referee.contest.server.callers import LARGEST_UNPACKED, ReplayPlaces
from referee.errors import InputError
from referee.results.store.disclosure import KeptReplay
from referee.results.store.overview import SeatLog
from referee.results.viewer.frames import play_back_for_all
from referee.results.viewer.html import BackLink, player_page
from referee.text import MIB

LARGE_FILES = 8
LARGE_FILES_A_VISITOR = 2

_PIECE_LENGTH = 64 * 1024

LARGEST_REPLAY = 8 * MIB  # as it is kept
RENDER_SECONDS = 30
WAITING = 32
WAITING_A_VISITOR = 8


class ReplayRenderer:
    def __init__(self) -> None:
        self._child: ChildProcess | None = None
        self._turn = asyncio.Lock()
        # Taken before a replay is read, so that only so many are ever in memory.
        self.queue = ReplayPlaces(WAITING, WAITING_A_VISITOR)

    async def render(
        self, match: int, replay: KeptReplay | None, logs: list[SeatLog]
    ) -> str | None:
        """None for a replay that is too large to show."""
        if replay is None:
            return None
        async with self._turn:
            child = self._child = self._child or ChildProcess(_render_for_parent)

            def ask() -> str | None:
                child.send((match, replay, logs))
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


def _render(match: int, replay: KeptReplay, logs: list[SeatLog]) -> str | None:
    if (text := replay.text(LARGEST_UNPACKED)) is None:
        return None
    try:
        playbacks = play_back_for_all(text, f"match {match}", {one.seat: one.log for one in logs})
    except InputError:  # it kept only the moves, and no visitor may set the game's code running
        return None
    return player_page(playbacks, f"match {match}", BackLink("Contest", "/"))


class LargeResponse(StreamingResponse):
    """It keeps a place until its client has read it, or has gone."""

    def __init__(
        self, texts: Iterable[str], headers: Mapping[str, str], places: ReplayPlaces, visitor: str
    ) -> None:
        super().__init__(_in_pieces(texts), 200, headers)
        self._place = contextlib.ExitStack()
        self._place.enter_context(places.place_for(visitor))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._place:
            await super().__call__(scope, receive, send)


def _in_pieces(texts: Iterable[str]) -> Iterator[str]:
    """Sent whole, a text would leave at once for the connection's buffer."""
    for text in texts:
        yield from (text[at : at + _PIECE_LENGTH] for at in range(0, len(text), _PIECE_LENGTH))

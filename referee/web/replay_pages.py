"""The replay player's page. It is made in a child, so that the ladder keeps its interpreter."""

import asyncio
import os

from referee.errors import InputError
from referee.process.child import ChildProcess, ParentProcess
from referee.service.messages import logs_by_seat
from referee.store.bot_history import SeatLog
from referee.text import MIB
from referee.viewer.frames import play_back_for_all
from referee.viewer.html import BackLink, player_page
from referee.web.replay_places import ReplayPlaces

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
            child = self._child = self._child or ChildProcess(render_for_parent)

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


def render_for_parent(parent: ParentProcess) -> None:
    os.nice(10)
    while True:
        parent.send(_render(*parent.receive()))


def _render(match: int, text: str, logs: list[SeatLog]) -> str | None:
    try:
        playbacks = play_back_for_all(text, f"match {match}", logs_by_seat(logs))
    except InputError:  # it kept only the moves, and no visitor may set the game's code running
        return None
    return player_page(playbacks, f"match {match}", BackLink("Contest", "/"))

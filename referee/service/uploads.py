"""Receiving a bot, piece by piece, handing it to the checker, and following its check."""

import asyncio
import contextlib
import shutil
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Protocol

from referee.bots.archive import MAX_BYTES, SIZE_LIMIT
from referee.classroom.admission import OwnerLimits, admit, require_welcome
from referee.classroom.refusal import Refusal
from referee.classroom.verdicts import Verdict, find_verdict
from referee.service.callers import Caller
from referee.service.checker import Checker
from referee.service.events import log
from referee.store import Store

PIECE_SECONDS = 120
UPLOAD_SECONDS = 3600

_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.1, 1.0  # seconds between two looks at a check


class Piece(Protocol):
    @property
    def name(self) -> str:
        """The bot's, in the first piece."""

    @property
    def chunk(self) -> bytes: ...


PieceStream = AsyncIterator[Piece]


class Uploads:
    def __init__(self, folder: Path, checker: Checker, limits: OwnerLimits) -> None:
        """`folder` is this server's alone. What a killed one left there is removed."""
        self._folder, self._checker, self._limits = folder, checker, limits
        self._count = 0
        shutil.rmtree(folder, ignore_errors=True)

    async def take_in(self, caller: Caller, pieces: PieceStream) -> Verdict:
        self._count += 1
        path = self._folder / f"{self._count}.zip"
        loop = asyncio.get_running_loop()

        def admitted(store: Store) -> Verdict:
            submission = admit(store, caller.owner, name, path, self._limits)
            log("submitted", submission=submission.id, owner=caller.owner, bot=submission.name)
            # From this thread, which goes on if the caller hangs up: what is stored gets checked.
            loop.call_soon_threadsafe(self._checker.check, submission)
            return find_verdict(store, caller.owner, submission.id)

        try:
            async with caller.uploads:
                name = await self._receive(caller, aiter(pieces), path)
                return await caller.run(admitted)
        finally:
            path.unlink(missing_ok=True)

    async def _receive(self, caller: Caller, pieces: PieceStream, path: Path) -> str:
        """Returns the name that the first piece gives."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(UPLOAD_SECONDS):
                piece = await _next(pieces)
                name = piece.name if piece else ""
                await caller.run(lambda db: require_welcome(db, caller.owner, name, self._limits))
                self._folder.mkdir(parents=True, exist_ok=True)
                with path.open("wb") as file:
                    while piece:
                        if file.tell() + len(piece.chunk) > MAX_BYTES:
                            raise Refusal("RESOURCE_EXHAUSTED", f"it is larger than {SIZE_LIMIT}.")
                        file.write(piece.chunk)
                        piece = await _next(pieces)
                return name
        raise Refusal(
            "DEADLINE_EXCEEDED",
            f"the upload passed the limit of {PIECE_SECONDS} seconds a piece or {UPLOAD_SECONDS:,} "
            "in all. Try again on a better connection.",
        )


async def follow_check(caller: Caller, submission_id: int) -> AsyncIterator[tuple[str, Verdict]]:
    """At once, and then at any news until the verdict: the new lines, and how it stands."""
    told, pause = None, _SHORTEST_PAUSE
    while not told or told.status == "pending":
        await asyncio.sleep(pause if told else 0)
        found = await caller.read(lambda visible: visible.submission(submission_id))
        pause = min(1.2 * pause, _LONGEST_PAUSE)
        if found != told:
            yield found.progress.removeprefix(told.progress if told else ""), found
            told, pause = found, _SHORTEST_PAUSE


async def _next(pieces: PieceStream) -> Piece | None:
    async with asyncio.timeout(PIECE_SECONDS):
        return await anext(pieces, None)

"""Receiving a bot piece by piece, and following it to its verdict."""

import asyncio
import contextlib
import shutil
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from referee.bots.archive import MAX_BYTES, SIZE_LIMIT
from referee.contest import admission
from referee.contest.admission import OwnerLimits, Refusal, Verdict
from referee.contest.server.callers import Caller
from referee.contest.server.check_queue import CheckQueue
from referee.contest.server.log import log
from referee.results.store import Store, submissions
from referee.results.store.database import now
from referee.results.store.submissions import Arrival
from referee.v1.contest_pb2 import SubmitBotRequest

PieceStream = AsyncIterator[SubmitBotRequest]  # of which the first has the bot's name

PIECE_SECONDS = 120
UPLOAD_SECONDS = 3600

_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.1, 1.0  # seconds between two looks at a check


class Uploads:
    def __init__(self, folder: Path, checks: CheckQueue, limits: OwnerLimits) -> None:
        """`folder` is this server's alone. What a killed one left there is removed."""
        self._folder, self._checks, self._limits = folder, checks, limits
        self._count = 0
        shutil.rmtree(folder, ignore_errors=True)

    async def submit(
        self, caller: Caller, pieces: PieceStream, arrived_at: Callable[[], str] = now
    ) -> Verdict:
        """Its time is that of its last byte, however long the database then makes it wait."""
        self._count += 1
        path, owner = self._folder / f"{self._count}.zip", caller.owner
        loop = asyncio.get_running_loop()

        def admitted(store: Store) -> Verdict:
            submission = admission.admit_upload(store, owner, name, path, self._limits, arrival)
            log("submitted", submission=submission.id, owner=owner, bot=submission.name)
            # From this thread, which goes on if the caller hangs up: what is stored gets checked.
            loop.call_soon_threadsafe(self._checks.add, submission)
            return admission.find_verdict(store, owner, submission.id)

        try:
            async with caller.uploads:
                name = await self._receive(caller, aiter(pieces), path)
                arrival = Arrival(arrived_at())
                return await caller.write(admitted)
        finally:
            path.unlink(missing_ok=True)

    async def find(self, caller: Caller, submission_id: int) -> Verdict:
        return self._checks.with_place(
            await caller.read(lambda seen: seen.submission(submission_id))
        )

    async def listed(
        self, caller: Caller, after_id: int = 0, count: int | None = None
    ) -> list[Verdict]:
        found = await caller.read(lambda seen: seen.submissions(after_id, count))
        return list(map(self._checks.with_place, found))

    async def follow(
        self, caller: Caller, submission_id: int
    ) -> AsyncIterator[tuple[str, Verdict]]:
        """At once, and then at any news until the verdict: the new lines, and how it stands."""
        told, pause = None, _SHORTEST_PAUSE
        while not told or told.status == "pending":
            await asyncio.sleep(pause if told else 0)
            found = await self.find(caller, submission_id)
            pause = min(1.2 * pause, _LONGEST_PAUSE)
            if found != told:
                yield found.progress.removeprefix(told.progress if told else ""), found
                told, pause = found, _SHORTEST_PAUSE

    async def cancel(self, caller: Caller, submission_id: int) -> Verdict:
        loop = asyncio.get_running_loop()

        def cancelled(store: Store) -> Verdict:
            with store.transaction():
                sent = admission.find_verdict(store, caller.owner, submission_id)
                if sent.status != "pending":
                    raise Refusal("FAILED_PRECONDITION", f"it has been {sent.status} already.")
                submissions.reject(store, sent, "Its owner cancelled it.")
            log("cancelled", submission=sent.id, owner=sent.owner)
            loop.call_soon_threadsafe(self._checks.remove, sent)
            return admission.find_verdict(store, caller.owner, submission_id)

        return await caller.write(cancelled)

    async def _receive(self, caller: Caller, pieces: PieceStream, path: Path) -> str:
        """Returns the name that the first piece gives."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(UPLOAD_SECONDS):
                piece = await _next(pieces)
                name = piece.name if piece else ""
                await caller.run(
                    lambda db: admission.require_welcome(db, caller.owner, name, self._limits)
                )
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


async def _next(pieces: PieceStream) -> SubmitBotRequest | None:
    async with asyncio.timeout(PIECE_SECONDS):
        return await anext(pieces, None)

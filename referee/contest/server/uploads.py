"""Receiving a bot piece by piece, and taking each pending submission to its verdict."""

import asyncio
import contextlib
import shutil
from collections import defaultdict
from collections.abc import AsyncIterator
from pathlib import Path

from msgspec.structs import replace

from referee.arena.job import LaunchOptions
from referee.bots.archive import MAX_BYTES, SIZE_LIMIT
from referee.contest import admission
from referee.contest.admission import OwnerLimits, Refusal, Verdict
from referee.contest.checks import CheckPool, SubmissionCheck
from referee.contest.server.callers import Caller, StorePool
from referee.contest.server.log import log
from referee.errors import RefereeError
from referee.match.conditions import MatchConditions
from referee.results.store import Store, bots, submissions
from referee.results.store.games import restore_game
from referee.results.store.submissions import Submission
from referee.text import duration, summary_of
from referee.v1.contest_pb2 import SubmitBotRequest

PieceStream = AsyncIterator[SubmitBotRequest]  # of which the first has the bot's name

PIECE_SECONDS = 120
UPLOAD_SECONDS = 3600
CHECKS_AT_ONCE = 8
CHECKS_AN_OWNER = 2  # so that nobody's slow builds take all the places

_ATTEMPTS = 5
_RETRY_SECONDS = 60
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.1, 1.0  # seconds between two looks at a check
_NOT_CHECKED = "The server could not check it. That is no fault of the bot: tell the organiser."


class Uploads:
    def __init__(self, folder: Path, checker: "Checker", limits: OwnerLimits) -> None:
        """`folder` is this server's alone. What a killed one left there is removed."""
        self._folder, self._checker, self._limits = folder, checker, limits
        self._count = 0
        shutil.rmtree(folder, ignore_errors=True)

    async def submit(self, caller: Caller, pieces: PieceStream) -> Verdict:
        self._count += 1
        path = self._folder / f"{self._count}.zip"
        loop = asyncio.get_running_loop()

        def admitted(store: Store) -> Verdict:
            submission = admission.admit_upload(store, caller.owner, name, path, self._limits)
            log("submitted", submission=submission.id, owner=caller.owner, bot=submission.name)
            # From this thread, which goes on if the caller hangs up: what is stored gets checked.
            loop.call_soon_threadsafe(self._checker.check, submission)
            return admission.find_verdict(store, caller.owner, submission.id)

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


async def _next(pieces: PieceStream) -> SubmitBotRequest | None:
    async with asyncio.timeout(PIECE_SECONDS):
        return await anext(pieces, None)


class Checker:
    def __init__(
        self,
        pool: StorePool,
        setting: MatchConditions,
        launching: LaunchOptions,
        limits: OwnerLimits,
    ) -> None:
        self._pool, self._setting, self._limits = pool, setting, limits
        self._checks = CheckPool(launching, CHECKS_AT_ONCE, reuse_children=False)
        self._own_places: dict[str, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(CHECKS_AN_OWNER)
        )
        self._tasks: set[asyncio.Task[None]] = set()
        self._stopped = False

    def check(self, submission: Submission) -> None:
        if self._stopped:
            return
        task = asyncio.create_task(self._check_with_retries(submission))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def stop(self) -> None:
        """What has no verdict stays pending, for the next start."""
        self._stopped = True
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await asyncio.to_thread(self._checks.close)

    async def _check_with_retries(self, submission: Submission) -> None:
        attempts_left = _ATTEMPTS
        while trouble := await self._attempt(submission, last=attempts_left <= 1):
            attempts_left -= 1
            log("check-postponed", submission=submission.id, error=trouble)
            with contextlib.suppress(RefereeError):
                retry = f"The server had trouble, and will try again in {duration(_RETRY_SECONDS)}."
                await self._pool.run(submissions.add_progress, submission, retry)
            await asyncio.sleep(_RETRY_SECONDS)

    async def _attempt(self, submission: Submission, last: bool) -> str | None:
        """The machine's trouble, if that stood in the way of a verdict."""
        try:
            async with self._own_places[submission.owner]:
                found = await self._run_check(submission)
            if found.trouble and not last:
                return found.trouble
            await self._pool.run(self._record, submission, found)
        except (RefereeError, OSError) as error:
            return str(error)
        return None

    async def _run_check(self, submission: Submission) -> SubmissionCheck:
        def progress(text: str) -> None:
            self._pool.submit(submissions.add_progress, submission, text).result()

        log("checking", submission=submission.id)
        await self._pool.run(bots.restore_archive, submission.digest)
        await self._pool.run(restore_game, self._setting.rules)
        return await asyncio.wrap_future(
            self._checks.start(submission.name, submission.digest, [self._setting], progress)
        )

    def _record(self, store: Store, submission: Submission, found: SubmissionCheck) -> None:
        if found.trouble:
            found = replace(found, reason=_NOT_CHECKED)
        verdict = admission.record_verdict(
            store, submission, found, self._setting.game, self._limits
        )
        facts = {"submission": submission.id, "owner": submission.owner, "bot": submission.name}
        if verdict.reason:
            admission.discard_if_unwanted(store, submission.digest, found)
            log("rejected", **facts, reason=summary_of(verdict.reason), error=found.trouble)
        else:
            log("accepted", **facts, version=verdict.version)

"""Taking each pending submission to its verdict, with the owners in turn."""

import asyncio
import contextlib
import threading
import time
from collections import Counter
from collections.abc import AsyncIterator

from msgspec.structs import replace

from referee.arena.job import LaunchOptions
from referee.contest import admission
from referee.contest.admission import OwnerLimits, Verdict
from referee.contest.checks import CheckPool, SubmissionCheck
from referee.contest.server.callers import StorePool
from referee.contest.server.log import log
from referee.errors import RefereeError
from referee.match.conditions import MatchConditions
from referee.results.store import Store, bots, submissions
from referee.results.store.games import restore_game
from referee.results.store.submissions import Submission
from referee.text import duration, summary_of

CHECKS_AT_ONCE = 8

_ATTEMPTS = 5
_RETRY_SECONDS = 60


class CheckQueue:
    def __init__(
        self,
        pool: StorePool,
        setting: MatchConditions,
        launching: LaunchOptions,
        limits: OwnerLimits,
    ) -> None:
        self._pool, self._setting, self._limits = pool, setting, limits
        self._checks = CheckPool(launching, CHECKS_AT_ONCE, reuse_children=False)
        self._waiting: dict[Submission, asyncio.Event] = {}  # in the order of their coming
        self._checking = Counter[str]()  # by owner
        self._served_at: dict[str, float] = {}  # by owner
        self._on_hold: set[int] = set()
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self._stopped = False

    def add(self, submission: Submission) -> None:
        if not self._stopped:
            task = self._tasks[submission.id] = asyncio.create_task(
                self._check_with_retries(submission)
            )
            task.add_done_callback(lambda _: self._tasks.pop(submission.id))

    def remove(self, submission: Submission) -> None:
        if task := self._tasks.get(submission.id):
            task.cancel()
        if not self._stopped:
            self._pool.submit(admission.discard_if_unwanted, submission.digest)

    def with_place(self, verdict: Verdict) -> Verdict:
        """And whether it is on hold."""
        if verdict.status != "pending":
            return verdict
        places = {one.id: place for place, one in enumerate(self._line(), 1)}
        return replace(
            verdict, queue_place=places.get(verdict.id), on_hold=verdict.id in self._on_hold
        )

    async def stop(self) -> None:
        """What has no verdict stays pending, for the next start."""
        self._stopped = True
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)
        await asyncio.to_thread(self._checks.close)

    async def _check_with_retries(self, submission: Submission) -> None:
        """Trouble that is not the bot's gives no verdict, so it costs the bot nothing."""
        for attempt in range(1, _ATTEMPTS + 1):
            if not (found := await self._attempt(submission)).trouble:
                return
            if found.is_lasting or attempt == _ATTEMPTS:
                break
            log("check-postponed", submission=submission.id, error=found.trouble)
            retry = f"The server had trouble, and will try again in {duration(_RETRY_SECONDS)}."
            self._pool.submit(submissions.add_progress, submission, retry)
            await asyncio.sleep(_RETRY_SECONDS)
        log("check-on-hold", submission=submission.id, error=found.trouble)
        self._on_hold.add(submission.id)

    async def _attempt(self, submission: Submission) -> SubmissionCheck:
        try:
            async with self._turn_of(submission):
                found = await self._run_check(submission)
            if not found.trouble:
                await self._pool.write(self._record, submission, found)
        except (RefereeError, OSError) as error:
            return SubmissionCheck(trouble=str(error))
        return found

    @contextlib.asynccontextmanager
    async def _turn_of(self, submission: Submission) -> AsyncIterator[None]:
        self._waiting[submission] = turn = asyncio.Event()
        self._let_in()
        try:
            await turn.wait()
            yield
        finally:
            if not self._waiting.pop(submission, None):
                self._checking -= Counter([submission.owner])
                self._let_in()

    def _line(self) -> list[Submission]:
        """One of each owner's comes before the next of anyone's."""
        ahead, keys = Counter[str](), {}
        for one in self._waiting:
            keys[one] = ahead[one.owner], self._served_at.get(one.owner, 0)
            ahead[one.owner] += 1
        return sorted(keys, key=keys.__getitem__)

    def _let_in(self) -> None:
        """An owner's second, which may mend a first that is stuck, leaves room for others."""
        for one in self._line():
            room = {0: CHECKS_AT_ONCE, 1: CHECKS_AT_ONCE / 2}.get(self._checking[one.owner], 0)
            if self._checking.total() < room:
                self._checking[one.owner] += 1
                self._served_at[one.owner] = time.monotonic()
                self._waiting.pop(one).set()

    async def _run_check(self, submission: Submission) -> SubmissionCheck:
        def progress(text: str) -> None:
            self._pool.submit(submissions.add_progress, submission, text).result()

        log("checking", submission=submission.id)
        await self._pool.run(bots.restore_archive, submission.digest)
        await self._pool.run(restore_game, self._setting.rules)
        bot, ticket = (submission.name, submission.digest), threading.Event()
        try:
            return await asyncio.wrap_future(
                self._checks.start(*bot, [self._setting], progress, ticket)
            )
        finally:
            self._checks.cancel(ticket)

    def _record(self, store: Store, submission: Submission, found: SubmissionCheck) -> None:
        verdict = admission.record_verdict(
            store, submission, found, self._setting.game, self._limits
        )
        facts = {"submission": submission.id, "owner": submission.owner, "bot": submission.name}
        if verdict.reason:
            admission.discard_if_unwanted(store, submission.digest, found)
            log("rejected", **facts, reason=summary_of(verdict.reason))
        else:
            log("accepted", **facts, version=verdict.version)

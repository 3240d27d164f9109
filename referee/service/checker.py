"""Takes each pending submission to its verdict, several at a time."""

import asyncio
import contextlib
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from referee.arena.job import Hosting
from referee.bots.build import discard_packages
from referee.checks.submission import SubmissionCheck, check_for_parent, check_in_child
from referee.classroom.admission import OwnerLimits, discard_if_unwanted, require_room
from referee.errors import InputError, RefereeError
from referee.match.setting import Setting
from referee.process.child import ChildProcess
from referee.service.events import log
from referee.service.store_pool import StorePool
from referee.store import Store, bots, submissions
from referee.store.games import restore_game
from referee.store.submissions import Submission
from referee.text import duration

CHECKS_AT_ONCE = 8
CHECKS_AN_OWNER = 2  # so that nobody's slow builds take all the places

_ATTEMPTS = 5
_RETRY_SECONDS = 60


class Checker:
    def __init__(
        self, pool: StorePool, setting: Setting, hosting: Hosting, limits: OwnerLimits
    ) -> None:
        self._pool, self._limits = pool, limits
        self._setting, self._hosting = setting, hosting
        self._threads = ThreadPoolExecutor(2 * CHECKS_AT_ONCE)  # to read each child, and to stop it
        self._places = asyncio.Semaphore(CHECKS_AT_ONCE)
        self._own_places: dict[str, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(CHECKS_AN_OWNER)
        )
        self._tasks: set[asyncio.Task[None]] = set()
        self._stopped = False

    def check(self, submission: Submission) -> None:
        if self._stopped:
            return
        task = asyncio.create_task(self._see_through(submission))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def stop(self) -> None:
        """What has no verdict stays pending, for the next start."""
        self._stopped = True
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._threads.shutdown(wait=False)

    async def _see_through(self, submission: Submission) -> None:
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
            async with self._own_places[submission.owner], self._places:
                found = await self._judge(submission)
            if found.trouble and not last:
                return found.trouble
            await self._pool.run(_record, submission, found, self._setting.game, self._limits)
        except (RefereeError, OSError) as error:
            return str(error)
        return None

    async def _judge(self, submission: Submission) -> SubmissionCheck:
        log("checking", submission=submission.id)
        await self._pool.run(bots.restore_archive, submission.digest)
        await self._pool.run(restore_game, self._setting.rules)
        # In a child, which has the interpreter to itself while it times the bot.
        child = ChildProcess(check_for_parent)
        in_thread = partial(asyncio.get_running_loop().run_in_executor, self._threads)
        steps = check_in_child(
            child, submission.name, submission.digest, self._setting, self._hosting
        )
        try:
            while not isinstance(news := await in_thread(steps.__next__), SubmissionCheck):
                await self._pool.run(submissions.add_progress, submission, news)
        finally:
            await in_thread(child.stop)
        return news


def _record(
    store: Store, submission: Submission, found: SubmissionCheck, game: str, limits: OwnerLimits
) -> None:
    facts = {"submission": submission.id, "owner": submission.owner, "bot": submission.name}
    reason = found.reason
    if found.trouble:
        reason = "The server could not check it. That is no fault of the bot: tell the organiser."
    if not reason:
        try:
            bot = _accept(store, submission, found, game, limits)
        except InputError as error:
            reason = str(error)
        else:
            log("accepted", **facts, version=bot.version)
            return
    submissions.reject(store, submission, reason)
    discard_if_unwanted(store, submission.digest)
    if found.packages and not submissions.are_packages_wanted(store, found.packages[0]):
        discard_packages(found.packages[0])
    log("rejected", **facts, reason=reason.partition("\n")[0], error=found.trouble)


def _accept(
    store: Store, submission: Submission, found: SubmissionCheck, game: str, limits: OwnerLimits
) -> bots.StoredBot:
    owner, digest = submission.owner, submission.digest
    with store.transaction():
        if not bots.find_version(store, submission.name, digest):
            sizes = {digest: bots.archive_size(store, digest) + found.built_bytes}
            require_room(store, owner, sizes | dict(filter(None, [found.packages])), limits)
        if found.packages:
            submissions.charge_packages(store, submission, *found.packages)
        return submissions.accept(store, submission, found.built_bytes, game)

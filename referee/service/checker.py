"""Takes each pending submission to its verdict, several at a time."""

import asyncio
import contextlib
import sys
from collections import defaultdict
from collections.abc import AsyncIterator
from functools import partial

import msgspec

from referee.arena.job import Hosting
from referee.errors import InputError, RefereeError
from referee.match.setting import Setting
from referee.service import verdict
from referee.service.admission import Limits, discard_if_unwanted, require_room
from referee.service.database import Database
from referee.service.events import log
from referee.service.verdict import Case, Verdict
from referee.store import Store, bots, submissions
from referee.store.submissions import Submission
from referee.text import MIB, duration

CHECKS_AT_ONCE = 8
CHECKS_AN_OWNER = 2  # so that nobody's slow builds take all the places

_ATTEMPTS = 5
_RETRY_SECONDS = 60
_STOP_SECONDS = 2
# With the server's search path, so that both run the same code whatever the working folder.
_BOOT = (
    "import sys; sys.path[:] = sys.argv[1:]; "
    f"from {verdict.__name__} import judge_for_parent; judge_for_parent()"
)


class Checker:
    def __init__(
        self, database: Database, setting: Setting, hosting: Hosting, limits: Limits
    ) -> None:
        self._database, self._limits = database, limits
        self._case = partial(Case, setting=setting, hosting=hosting)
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

    async def _see_through(self, submission: Submission) -> None:
        attempts_left = _ATTEMPTS
        while trouble := await self._attempt(submission, last=attempts_left <= 1):
            attempts_left -= 1
            log("check-postponed", submission=submission.id, error=trouble)
            with contextlib.suppress(RefereeError):
                retry = f"The server had trouble, and will try again in {duration(_RETRY_SECONDS)}."
                await self._database.run(submissions.add_progress, submission, retry)
            await asyncio.sleep(_RETRY_SECONDS)

    async def _attempt(self, submission: Submission, last: bool) -> str | None:
        """The machine's trouble, if that stood in the way of a verdict."""
        try:
            async with self._own_places[submission.owner], self._places:
                found = await self._judge(submission)
            if found.trouble and not last:
                return found.trouble
            await self._database.run(_record, submission, found, self._limits)
        except (RefereeError, OSError) as error:
            return str(error)
        return None

    async def _judge(self, submission: Submission) -> Verdict:
        log("checking", submission=submission.id)
        await self._database.run(bots.restore_archive, submission.digest)
        async with _child(self._case(submission.name, submission.digest)) as lines:
            async for line in lines:
                if not line.endswith(b"\n"):
                    break
                if isinstance(news := msgspec.json.decode(line, type=str | Verdict), Verdict):
                    return news
                await self._database.run(submissions.add_progress, submission, news)
        return Verdict(trouble="The process that checked it ended without a verdict.")


@contextlib.asynccontextmanager
async def _child(case: Case) -> AsyncIterator[asyncio.StreamReader]:
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-c", _BOOT, *sys.path),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        limit=4 * MIB,
        start_new_session=True,  # out of reach of the terminal's Ctrl-C
    )
    assert process.stdin and process.stdout
    try:
        process.stdin.write(msgspec.json.encode(case) + b"\n")
        yield process.stdout
    finally:
        process.stdin.close()
        try:
            await asyncio.wait_for(process.wait(), _STOP_SECONDS)
        except TimeoutError:
            process.kill()  # the supervisors then end its bots
            await process.wait()


def _record(store: Store, submission: Submission, found: Verdict, limits: Limits) -> None:
    facts = {"submission": submission.id, "owner": submission.owner, "bot": submission.name}
    reason = found.reason
    if found.trouble:
        reason = "The server could not check it. That is no fault of the bot: tell the organiser."
    if not reason:
        try:
            bot = _accept(store, submission, found.built_bytes, limits)
        except InputError as error:
            reason = str(error)
        else:
            log("accepted", **facts, version=bot.version)
            return
    submissions.reject(store, submission, reason)
    discard_if_unwanted(store, submission.digest)
    log("rejected", **facts, reason=reason.partition("\n")[0], error=found.trouble)


def _accept(store: Store, submission: Submission, built: int, limits: Limits) -> bots.StoredBot:
    owner, digest = submission.owner, submission.digest
    with store.transaction():
        if not bots.find_version(store, submission.name, digest):
            require_room(store, owner, digest, bots.archive_size(store, digest) + built, limits)
        return submissions.accept(store, submission, built)

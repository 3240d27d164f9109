"""Building and checking submitted bots, several at a time and always in the sandbox."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import msgspec

from referee.arena.checks.bot import Check, check_bot
from referee.arena.job import Entrant, LaunchOptions
from referee.bots.build import fetched_packages, prepare
from referee.bots.cache import survey
from referee.bots.process.child import STOP_SECONDS, ChildFailed, ChildProcess, ParentProcess
from referee.bots.snapshot import manifest_of
from referee.match.conditions import MatchConditions
from referee.rules.game import GameError

Progress = Callable[[str], None]


class SubmissionCheck(msgspec.Struct, frozen=True):
    reason: str | None = None  # why it is rejected
    built_bytes: int = 0
    trouble: str | None = None  # the machine's, so that there is no verdict yet
    packages: tuple[str, int] | None = None  # from `fetched_packages`
    is_lasting: bool = False  # the trouble is the game's, so to try again would not help


class CheckPool:
    """Each check runs in a child, which has the interpreter to itself while it times the bot.

    To `reuse_children` saves their start-up, but nothing that they have used can leave the cache
    until the pool is closed.
    """

    def __init__(self, launching: LaunchOptions, jobs: int, *, reuse_children: bool) -> None:
        self._launching, self._reuse_children = launching, reuse_children
        self._threads = ThreadPoolExecutor(jobs)
        self._children: dict[int, ChildProcess] = {}  # by thread
        self._running: dict[object, ChildProcess] = {}  # by ticket
        self._lock, self._closed = threading.Lock(), False

    def start(
        self,
        name: str,
        digest: str,
        settings: Sequence[MatchConditions],
        progress: Progress = lambda _: None,
        ticket: threading.Event | None = None,
    ) -> Future[SubmissionCheck]:
        """As `check_submission`. `progress` is called from another thread."""
        request = (name, digest, settings, self._launching)
        return self._threads.submit(self._check, request, progress, ticket or threading.Event())

    def cancel(self, ticket: threading.Event) -> None:
        """The check that was started with it ends in trouble."""
        with self._lock:
            ticket.set()
            if child := self._running.get(ticket):
                child.dismiss()

    def close(self) -> None:
        """Checks that are under way end in trouble."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        with self._lock:
            self._closed, children = True, list(self._children.values())
        for child in children:
            child.dismiss()
        kill_at = time.monotonic() + STOP_SECONDS
        for child in children:
            child.reap(kill_at)
        self._threads.shutdown()

    def _check(
        self, request: object, progress: Progress, ticket: threading.Event
    ) -> SubmissionCheck:
        thread, is_reusable = threading.get_ident(), False
        with self._lock:  # so that `close` misses no child
            if self._closed or ticket.is_set():
                return SubmissionCheck(trouble="The checks have been stopped.")
            child = self._children[thread] = self._children.get(thread) or ChildProcess(_serve)
            self._running[ticket] = child
        try:
            child.send(request)
            while not isinstance(news := child.receive(), SubmissionCheck):
                progress(news)
            is_reusable = self._reuse_children
            return news
        except ChildFailed as cause:
            return SubmissionCheck(trouble=f"The process that checked it failed: {cause}")
        finally:
            with self._lock:
                del self._running[ticket]
            if not is_reusable:
                child.stop()
                with self._lock:
                    del self._children[thread]


def _serve(parent: ParentProcess) -> None:
    """Answers each request with lines of progress, and then the result."""
    while True:
        name, digest, settings, launching = parent.receive()
        parent.send(check_submission(name, digest, settings, launching, parent.send))


def check_submission(
    name: str,
    digest: str,
    settings: Sequence[MatchConditions],
    launching: LaunchOptions,
    progress: Progress,
) -> SubmissionCheck:
    """The bot must pass in one of the settings."""
    game, manifest = settings[0].game, manifest_of(digest)
    if not manifest.plays(game, named=True):
        return SubmissionCheck(
            f"This contest plays {game}, and the bot only {', '.join(manifest.games)}. Add "
            f"{game} to games in its bot.toml."
        )
    bot = Entrant(0, name, 0, digest, sandboxed=True, submitted=True)
    try:
        reason = _reason_to_reject(bot, settings, launching, progress)
    except GameError:  # whose text may tell of the game's code, which can be secret
        return SubmissionCheck(trouble="The game itself failed in every trial.", is_lasting=True)
    # What is in a wheelhouse is the organiser's choice.
    packages = None if launching.wheelhouse else fetched_packages(digest)
    if reason:
        return SubmissionCheck(reason, packages=packages)
    program = prepare(digest, sandbox=launching.sandbox, wheelhouse=launching.wheelhouse)
    return SubmissionCheck(built_bytes=survey(program.folder)[0], packages=packages)


def _reason_to_reject(
    bot: Entrant, settings: Sequence[MatchConditions], launching: LaunchOptions, progress: Progress
) -> str | None:
    failed: list[Check] = []
    for setting in settings:
        check = check_bot(bot, launching, progress, [setting], for_contest=True)
        if not check.reason:
            return None
        failed.append(check)
        if check.problem:  # which it would have in any game
            break
    return failed[0].reason

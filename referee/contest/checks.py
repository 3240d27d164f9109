"""Building and checking submitted bots, several at a time and always in the sandbox."""

import contextlib
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from referee.arena.checks.bot import SubmissionCheck, check_for_parent, check_in_child
from referee.arena.job import LaunchOptions
from referee.bots.process.child import ChildProcess, ParentProcess
from referee.match.conditions import MatchConditions


class ParallelChecks(contextlib.AbstractContextManager["ParallelChecks"]):
    def __init__(self, launching: LaunchOptions, jobs: int) -> None:
        self._launching = launching
        self._threads = ThreadPoolExecutor(jobs)
        self._children: dict[int, ChildProcess] = {}  # by thread
        self._lock, self._closed = threading.Lock(), False

    def start(
        self, name: str, digest: str, settings: Sequence[MatchConditions]
    ) -> Future[SubmissionCheck]:
        """The bot must pass in one of the settings."""
        return self._threads.submit(self._judge, name, digest, settings)

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        with self._lock:
            self._closed = True
            for child in self._children.values():
                child.dismiss()
        self._threads.shutdown()
        for child in self._children.values():
            child.stop()

    def _judge(
        self, name: str, digest: str, settings: Sequence[MatchConditions]
    ) -> SubmissionCheck:
        failures = []
        for setting in settings:
            found = self._check(name, digest, setting)
            if not found.reason:
                return found
            failures.append(found)
            if not found.reason.startswith(setting.game):  # it did not get as far as playing
                break
        return failures[0]

    def _check(self, name: str, digest: str, setting: MatchConditions) -> SubmissionCheck:
        thread = threading.get_ident()
        with self._lock:
            if self._closed:
                return SubmissionCheck(trouble="The import has stopped.")
            if thread not in self._children:
                self._children[thread] = ChildProcess(check_each)
            child = self._children[thread]
        *_, found = check_in_child(child, name, digest, setting, self._launching)
        assert isinstance(found, SubmissionCheck)
        if found.trouble:
            with self._lock:
                del self._children[thread]
        return found


def check_each(parent: ParentProcess) -> None:
    while True:
        check_for_parent(parent)

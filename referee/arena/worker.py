"""A process that keeps one arena, and the coordinator's handle on it.

Requests and replies are pickled over its standard input and output. The end of its input, which
comes however the coordinator dies, is its signal to stop.
"""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from queue import SimpleQueue
from typing import BinaryIO, cast

from referee.arena.job import Entrant, Hosting, MatchJob, MatchResult, ProcessKey, Readiness
from referee.errors import MachineError, RefereeError
from referee.process.supervised import describe_exit, starting_a_process

Request = Entrant | Sequence[MatchJob]
Outcome = Readiness | list[MatchResult] | RefereeError

STOP_SECONDS = 0.7

# With the coordinator's search path, so that both run the same code whatever the working folder.
_BOOT = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class WorkerDied(MachineError):
    pass


class Worker:
    def __init__(self, hosting: Hosting) -> None:
        self.held: set[ProcessKey] = set()
        self._hosting = hosting
        with starting_a_process():
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _BOOT, *sys.path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                start_new_session=True,  # out of reach of the terminal's Ctrl-C
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )

    def call(self, request: Request) -> Outcome:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        try:
            requests.write(pickle.dumps((self._hosting, request)))
            requests.flush()
            outcome, self.held = pickle.load(replies)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            self.dismiss()
            self.reap(time.monotonic() + STOP_SECONDS)
            return WorkerDied(
                f"A worker process ended twice at the same task "
                f"({describe_exit(self._process.returncode)}). If the machine is short of memory, "
                "lower --jobs."
            )
        return cast(Outcome, outcome)

    def dismiss(self) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):
            self._process.stdin.close()

    def reap(self, kill_at: float) -> None:
        try:
            self._process.wait(max(0, kill_at - time.monotonic()))
        except subprocess.TimeoutExpired:
            self._process.kill()  # the supervisors then end its bots
            self._process.wait()
        assert self._process.stdout
        self._process.stdout.close()


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, _leave)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    inbox: SimpleQueue[tuple[Hosting, Request]] = SimpleQueue()
    threading.Thread(target=_listen, args=(os.fdopen(0, "rb"), inbox), daemon=True).start()
    from referee.arena.arena import Arena  # only now, so that a starting worker can be stopped

    hosting, request = inbox.get()
    with Arena(hosting) as arena, contextlib.suppress(BrokenPipeError), replies:
        while True:
            outcome: Outcome
            try:
                if isinstance(request, Entrant):
                    outcome = arena.prepare(request)
                else:
                    outcome = arena.play_batch(request)
            except RefereeError as error:
                outcome = error
            replies.write(pickle.dumps((outcome, arena.held)))
            replies.flush()
            _, request = inbox.get()


def _listen(requests: BinaryIO, inbox: SimpleQueue[tuple[Hosting, Request]]) -> None:
    with contextlib.suppress(EOFError, pickle.UnpicklingError):
        while True:
            inbox.put(pickle.load(requests))
    if main := hasattr(signal, "pthread_kill") and threading.main_thread().ident:
        signal.pthread_kill(main, signal.SIGTERM)  # so that it dismisses its bots, and tidies up
        time.sleep(STOP_SECONDS)
    os._exit(0)


def _leave(number: int, _frame: object) -> None:
    signal.signal(number, signal.SIG_IGN)
    raise SystemExit(128 + number)

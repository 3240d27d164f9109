"""One of the referee's own functions, run in a child process that ends with its parent.

Messages are pickled over the child's standard input and output. The end of its input, which comes
however the parent dies, is its signal to stop.
"""

import atexit
import contextlib
import errno
import gc
import io
import os
import pickle
import pkgutil
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from referee.bots.process.supervised import describe_exit, kill_group, starting_a_process
from referee.bots.process.supervisor.descendants import CAN_PEEK, has_ended
from referee.errors import MachineError, RefereeError
from referee.text import printable

STOP_SECONDS = 0.7

# With the parent's search path, so that both run the same code whatever the working folder.
_BOOT = f"import sys; sys.path[:] = sys.argv[3:]; from {__name__} import run; run(*sys.argv[1:3])"
_HASH_SEED = "PYTHONHASHSEED"
_MEMORY_ADVICE = "If the machine is short of memory, lower --jobs."


class ChildFailed(MachineError):
    """The child has ended. The message is the cause, to follow a colon."""


class ChildProcess:
    """The parent's end. The function must be at the top level of a module."""

    def __init__(self, function: Callable[["ParentProcess"], None]) -> None:
        name, own_seed = f"{function.__module__}:{function.__name__}", os.getenv(_HASH_SEED, "")
        with starting_a_process():
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _BOOT, name, own_seed, *sys.path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env={**os.environ, _HASH_SEED: "0"},  # so that a game's sets have one order
                start_new_session=True,  # out of reach of the terminal's Ctrl-C
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        self.pid = self._process.pid
        self._reaping = threading.Lock()  # after which its id may be anyone's

    def send(self, message: object) -> None:
        # Twice, so that the thread that reads it there has nothing to import.
        data = pickle.dumps(pickle.dumps(message))
        with contextlib.suppress(OSError, ValueError):  # `receive` will say why
            self._input.write(data)
            self._input.flush()

    def receive(self) -> Any:
        """The next message. Raises `ChildFailed` if there will be none."""
        try:
            if not isinstance(message := pickle.load(self._output), ChildFailed):
                return message
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            message = None
        self.stop()
        code = self._process.returncode or 0
        # SIGKILL is what Linux sends when memory runs out.
        raise message or ChildFailed(
            f"{describe_exit(code)}.{f' {_MEMORY_ADVICE}' if code == -9 else ''}"
        )

    def dismiss(self) -> None:
        """Tell it to stop, without waiting."""
        with contextlib.suppress(OSError):
            self._input.close()

    def await_exit(self, give_up_at: float) -> None:
        pause = 0.0005
        while self._is_running() and time.monotonic() < give_up_at:
            time.sleep(pause := min(2 * pause, 0.02))

    def _is_running(self) -> bool:
        with self._reaping:
            if not CAN_PEEK:
                return self._process.poll() is None
            return self._process.returncode is None and not has_ended(self.pid)

    def kill(self) -> None:
        """With its group. Its bots are in others, and their supervisors then end them."""
        with self._reaping:
            kill_group(self._process)
            self._process.kill()
            self._process.wait()

    def reap(self, kill_at: float) -> None:
        self.await_exit(kill_at)
        self.kill()
        self._output.close()

    def stop(self) -> None:
        self.dismiss()
        self.reap(time.monotonic() + STOP_SECONDS)


class ParentProcess:
    """The child's end. When the parent is done with it, its main thread gets `SystemExit`."""

    def __init__(self) -> None:
        self._output = os.fdopen(os.dup(1), "wb")
        self._inbox: SimpleQueue[bytes] = SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, message: object) -> None:
        data = pickle.dumps(message)
        with contextlib.suppress(BrokenPipeError):  # `_listen` is about to end us
            self._output.write(data)
            self._output.flush()

    def receive(self, seconds: float | None = None) -> Any:
        """The next message. Raises `queue.Empty` if none comes in that time."""
        return pickle.loads(self._inbox.get(timeout=seconds))

    def _listen(self) -> None:
        messages = os.fdopen(0, "rb")
        with contextlib.suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._inbox.put(pickle.load(messages))
        if main := hasattr(signal, "pthread_kill") and threading.main_thread().ident:
            signal.pthread_kill(main, signal.SIGTERM)  # so that it ends its bots, and tidies up
            time.sleep(STOP_SECONDS)
        os._exit(0)


def run(function: str, parents_hash_seed: str) -> None:
    atexit.register(gc.freeze)  # or the collector takes every library apart as it exits
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, _leave)
    del os.environ[_HASH_SEED]  # bots inherit our environment
    if parents_hash_seed:
        os.environ[_HASH_SEED] = parents_hash_seed
    if sys.stderr is None:  # or the next file that we open would take its place
        os.set_inheritable(os.open(os.devnull, os.O_WRONLY), True)
    parent = ParentProcess()
    os.dup2(2, 1)
    sys.stdout = sys.stderr = io.TextIOWrapper(
        _LossyFile(2, "w", closefd=False), errors="backslashreplace", line_buffering=True
    )
    try:
        pkgutil.resolve_name(function)(parent)
    except Exception as error:
        parent.send(ChildFailed(_cause(error)))


class _LossyFile(io.FileIO):
    def write(self, data: Any) -> int:
        with contextlib.suppress(OSError):  # closed or full: no reason to stop
            super().write(data)
        return len(data)


def _cause(error: Exception) -> str:
    if isinstance(error, RefereeError):
        return str(error)
    if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
        return f"out of memory. {_MEMORY_ADVICE}"
    place = traceback.extract_tb(error.__traceback__)[-1]
    what = printable(f"{type(error).__name__}: {error}")
    return f"{what} (in {Path(place.filename).name}, line {place.lineno})."


def _leave(number: int, _frame: object) -> None:
    signal.signal(number, signal.SIG_IGN)
    raise SystemExit(128 + number)

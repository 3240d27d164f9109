"""The referee's handle on a command that it started."""

import contextlib
import errno
import os
import selectors
import signal
import subprocess
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Self

from referee.bots.process.supervisor.descendants import send
from referee.errors import MachineError
from referee.text import printable

_MACHINE_ERRNOS = {errno.EAGAIN, errno.EIO, errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.ENOSPC}
_OUTPUT_TAIL_BYTES = 16 * 1024


class Supervised(ABC):
    """A running command. `stop` ends it and closes every descriptor here."""

    stdin: int
    stdout: int
    stderr: int
    exit_fd: int
    """Readable once the command itself has ended. Wait on it; do not read it."""
    pid: int
    """On POSIX, the supervisor. Every process beneath it is the command's own, and the CPU time of
    those that ended as orphans is in its `cutime` and `cstime`. It ends just after the command."""

    exit_code: int | None = None
    """Set by `wait` or `exit_description`: negative for a signal, None if it was cut short."""

    @abstractmethod
    def exit_description(self) -> str:
        """How the command ended, as in "exit status 3", or "still running"."""

    @abstractmethod
    def stop(self) -> None:
        """Kill the command and all its descendants. Harmless when repeated."""

    @abstractmethod
    def pause(self) -> None:
        """Give the command and its descendants no more CPU time. It does not wait for that."""

    @abstractmethod
    def resume(self) -> None:
        """Undo `pause`, if need be. On return the command can run, or else it has ended."""

    def wait(self, seconds: float | None) -> bool:
        """Whether the command ended within that time."""
        if self.exit_fd >= 0 and not is_readable(self.exit_fd, seconds):
            return False
        self.exit_description()
        return True

    def close_stdin(self) -> None:
        self._close("stdin")

    def run_to_end(self, seconds: float) -> tuple[str | None, str]:
        """Wait, then stop. Gives what went wrong, if anything, and the end of the output."""
        self.close_stdin()
        tail = bytearray()
        readers = [
            threading.Thread(target=_keep_tail, args=(os.dup(pipe), tail), daemon=True)
            for pipe in (self.stdout, self.stderr)
        ]
        with self:
            for reader in readers:
                reader.start()
            ended = self.wait(seconds)
            failure = self.exit_description() if ended else f"over the time limit of {seconds:g} s"
        for reader in readers:
            reader.join(timeout=5)
        output = printable(tail.decode(errors="replace").replace("\r\n", "\n").replace("\r", "\n"))
        return None if ended and self.exit_code == 0 else failure, output

    def _close(self, *names: str) -> None:
        for name in names:
            if (descriptor := getattr(self, name)) >= 0:
                setattr(self, name, -1)
                os.close(descriptor)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


def _keep_tail(pipe: int, tail: bytearray) -> None:
    with os.fdopen(pipe, "rb", buffering=0) as file:
        while chunk := file.read(65536):
            tail += chunk
            del tail[:-_OUTPUT_TAIL_BYTES]


def is_readable(descriptor: int, seconds: float | None) -> bool:
    # Unlike the default selector, these need no descriptor of their own.
    with getattr(selectors, "PollSelector", selectors.SelectSelector)() as selector:
        selector.register(descriptor, selectors.EVENT_READ)
        return bool(selector.select(seconds))


def kill_group(leader: subprocess.Popen[bytes] | None) -> None:
    """Only until the leader is reaped, after which its id may be anyone's."""
    if leader and leader.returncode is None and os.name == "posix":
        send(-leader.pid, signal.SIGKILL)


def describe_exit(code: int) -> str:
    if code >= 0:
        return f"exit status {code}"
    try:
        return f"killed by {signal.Signals(-code).name}"
    except ValueError:
        return f"killed by signal {-code}"


def describe_unstarted(number: int) -> str:
    """Why a command could not be executed. Raises if the fault is the machine's."""
    if number in _MACHINE_ERRNOS:
        raise _cannot_start(os.strerror(number))
    return {
        errno.ENOENT: "command not found",
        errno.EACCES: "the command is not an executable file",
        errno.ENOEXEC: "the command is not a program for this machine, and has no #! line",
    }.get(number, f"the command could not be run: {os.strerror(number)}")


@contextlib.contextmanager
def starting_a_process() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _cannot_start(error.strerror or str(error)) from None


def _cannot_start(reason: str) -> MachineError:
    return MachineError(
        f"This machine could not start a process: {reason}. Lower --jobs, free some memory or "
        "disk, or raise the limits that `ulimit -n` and `ulimit -u` show."
    )

"""The standard streams, made safe to write to."""

import contextlib
import io
import os
import select
import sys
from typing import IO, Any

_PATIENCE_SECONDS = 2
_PIECE_BYTES = 512  # what any pipe that is ready takes without blocking


class _LossyStream(io.RawIOBase):
    """Drops what cannot be written: progress that nobody can read must not stop a tournament."""

    def __init__(self, raw: IO[bytes]) -> None:
        self._raw, self._stalled = raw, False

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._raw.fileno()

    def isatty(self) -> bool:
        return self._raw.isatty()

    def write(self, data: Any) -> int:
        with contextlib.suppress(OSError):
            if os.name != "posix":
                return self._raw.write(data)
            patience = 0 if self._stalled else _PATIENCE_SECONDS
            self._stalled = not select.select([], [self._raw], [], patience)[1]
            if not self._stalled and (written := self._raw.write(data[:_PIECE_BYTES])):
                return written
        return len(data)


def prepare_streams() -> None:
    """After this, a write to `sys.stderr` never fails and never waits for long."""
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            # It was closed, and the next file to be opened would be written to in its place.
            os.dup2(os.open(os.devnull, os.O_RDWR), number)
            os.set_inheritable(number, True)
            setattr(sys, name, os.fdopen(number, "w" if number else "r"))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if isinstance(stderr := sys.stderr, io.TextIOWrapper) and stderr is sys.__stderr__:
        raw: Any = getattr(stderr.buffer, "raw", stderr.buffer)  # python -u has no buffer
        lossy = io.BufferedWriter(_LossyStream(raw))
        sys.stderr = io.TextIOWrapper(
            lossy, stderr.encoding, "backslashreplace", line_buffering=True
        )

"""Pipes and sockets that never block the referee, a process behind them, and its log."""

import io
import os
import selectors
import socket
import threading
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from typing import Self

from referee.arena.event_loop import DescriptorSet
from referee.arena.think_time import meter_for
from referee.bots.cache import without_cache
from referee.bots.errors import with_output
from referee.bots.process.supervised import Supervised
from referee.match.messages import MESSAGE_LIMIT
from referee.match.record import LogChunk

Receiver = Callable[[bytes], None]

EXIT_SECONDS = 3  # how long a process that has hung up gets to print why, and exit

READ_SIZE = MESSAGE_LIMIT  # which is also what a pipe holds

CAN_WAIT_ON_PIPES = os.name == "posix"

LOG_LIMIT = 64 * 1024
_ROW_BYTES = 32  # what each further chunk costs in the database, beyond its text
QUOTED_LINES = 15


class WatchedProcess:
    """A bot, a game or an outside referee, with its pipes and its end in the loop's care."""

    def __init__(
        self,
        command: Supervised,
        descriptors: DescriptorSet,
        on_output: Receiver,
        on_errors: Receiver,
        on_exit: Callable[[], None] | None = None,
    ) -> None:
        """It takes over `command`. With no `on_exit`, what that wrote last is read as it ends."""
        self.command, self.has_exited = command, False
        self._descriptors, self._on_exit = descriptors, on_exit or self.read
        with ExitStack() as undo:
            undo.enter_context(command)
            undo.callback(descriptors.pause)
            self.meter = undo.enter_context(closing(meter_for(command.pid)))
            self.input = self._watch(command.stdin, None, undo)
            self.output = self._watch(command.stdout, on_output, undo)
            self.errors = self._watch(command.stderr, on_errors, undo)
            descriptors.add(command.exit_fd, self._note_exit)
            self.close = undo.pop_all().close

    def read(self) -> None:
        self.output.read()
        self.errors.read()  # last, so that a traceback ends the log

    def close_input(self) -> None:
        self.input.close()
        self.command.close_stdin()

    def await_end(self, seconds: float) -> str | None:
        """How it ended, or None if it has not in that time."""
        self._descriptors.loop.wait_until(lambda: self.has_exited, seconds)
        return f"it ended ({self.command.exit_description()})" if self.has_exited else None

    def _watch(self, pipe: int, receive: Receiver | None, undo: ExitStack) -> "NonBlockingFile":
        file = NonBlockingFile.of_pipe(pipe, self._descriptors, receive)
        return undo.enter_context(closing(file))

    def _note_exit(self) -> None:
        self.has_exited = True
        self._descriptors.remove(self.command.exit_fd)
        self._on_exit()


class NonBlockingFile:
    """Gives what arrives to `receive`, and then `b""` once. What it cannot write yet, it keeps."""

    def __init__(
        self, file: io.RawIOBase, descriptors: DescriptorSet, receive: Receiver | None
    ) -> None:
        self.unsent = bytearray()
        self._file = file
        self._descriptor = file.fileno()
        self._descriptors = descriptors
        self._receive = receive
        self._register()

    @classmethod
    def of_socket(
        cls, end: socket.socket, descriptors: DescriptorSet, receive: Receiver | None
    ) -> Self:
        with end:  # it stays open until the file is closed too
            end.setblocking(False)
            return cls(end.makefile("rwb", buffering=0), descriptors, receive)

    @classmethod
    def of_pipe(cls, pipe: int, descriptors: DescriptorSet, receive: Receiver | None) -> Self:
        """To read from if there is a `receive`, else to write to. The pipe stays the caller's."""
        if not CAN_WAIT_ON_PIPES:
            return cls.of_socket(_bridge(pipe, reading=bool(receive)), descriptors, receive)
        os.set_blocking(pipe, False)
        return cls(io.FileIO(pipe, "r" if receive else "w", closefd=False), descriptors, receive)

    def read(self) -> None:
        if not (receive := self._receive):
            return
        try:
            data = self._file.read(READ_SIZE)
        except ConnectionError:
            data = b""
        if data is None:
            return
        if not data:
            self.close()
        receive(data)

    def write(self, data: bytes) -> None:
        if self.unsent:
            self.unsent += data
        elif (written := self._write(data)) < len(data):
            self.unsent += data[written:]
            self._register()

    def close(self) -> None:
        if not self._file.closed:
            self._descriptors.remove(self._descriptor)
            self._file.close()
            self._receive = None
            self.unsent.clear()

    def _write(self, data: bytes | bytearray) -> int:
        try:
            return len(data) if self._file.closed else self._file.write(data) or 0
        except ConnectionError:
            return len(data)  # the bot's exit, or its silence, will be the fault

    def _write_more(self) -> None:
        del self.unsent[: self._write(self.unsent)]
        if not (self.unsent or self._file.closed):
            self._register()
        self.read()

    def _register(self) -> None:
        reading = selectors.EVENT_READ if self._receive else 0
        if self.unsent:
            self._descriptors.add(
                self._descriptor, self._write_more, reading | selectors.EVENT_WRITE
            )
        elif reading:
            self._descriptors.add(self._descriptor, self.read)
        else:
            self._descriptors.remove(self._descriptor)


def _bridge(pipe: int, reading: bool) -> socket.socket:
    """A socket that stands for the pipe, since Windows can wait on nothing else."""
    ours, theirs = socket.socketpair()
    file = io.FileIO(os.dup(pipe), "r" if reading else "w")

    def copy() -> None:
        with suppress(OSError), theirs, file:
            while data := file.read(READ_SIZE) if reading else theirs.recv(READ_SIZE):
                (theirs.sendall if reading else file.write)(data)

    threading.Thread(target=copy, daemon=True).start()
    return ours


class BotLog:
    def __init__(self) -> None:
        self._chunks: deque[tuple[int, bytearray]] = deque()
        self._size = 0

    def add(self, text: bytes, turn: int = 0) -> None:
        if not text:
            return
        chunks = self._chunks
        if not chunks or chunks[-1][0] != turn:
            self._size += _ROW_BYTES if chunks else 0
            chunks.append((turn, bytearray()))
        chunks[-1][1].extend(text)
        self._size += len(text)
        while (excess := self._size - LOG_LIMIT) > 0:
            oldest = chunks[0][1]
            self._size -= min(excess, len(oldest))
            del oldest[:excess]
            if not oldest:
                chunks.popleft()
                self._size -= _ROW_BYTES

    def tail(self) -> str:
        return without_cache(b"".join([text for _, text in self._chunks]).decode(errors="replace"))

    def quote(self, subject: str = "Its log") -> str:
        """Its last lines, to follow a message."""
        return with_output("", self.tail(), subject, QUOTED_LINES)

    def take(self) -> tuple[LogChunk, ...]:
        """All that is kept, which is then forgotten."""
        valid = BotLog()  # trimmed again, since the stand-in for a byte that is not UTF-8 takes 3
        for turn, text in self._chunks:
            valid.add(without_cache(text.decode(errors="replace")).encode(), turn)
        self._chunks, self._size = deque(), 0
        return tuple(LogChunk(turn, text.decode(errors="ignore")) for turn, text in valid._chunks)

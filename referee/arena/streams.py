"""Pipes and sockets that never block the referee."""

import contextlib
import io
import os
import selectors
import socket
import threading
from collections.abc import Callable

from referee.arena.watch import Interests
from referee.wire.messages import MESSAGE_LIMIT

READ_SIZE = MESSAGE_LIMIT  # which is also what a pipe holds

CAN_WAIT_ON_PIPES = os.name == "posix"


class Stream:
    """Gives what arrives to `receive`, and then `b""` once. What it cannot write yet, it keeps."""

    def __init__(
        self, file: io.RawIOBase, interests: Interests, receive: Callable[[bytes], None] | None
    ) -> None:
        self.unsent = bytearray()
        self._file = file
        self._descriptor = file.fileno()
        self._interests = interests
        self._receive = receive
        self._set_interest()

    @classmethod
    def of_socket(
        cls, end: socket.socket, interests: Interests, receive: Callable[[bytes], None] | None
    ) -> "Stream":
        with end:  # it stays open until the file is closed too
            end.setblocking(False)
            return cls(end.makefile("rwb", buffering=0), interests, receive)

    @classmethod
    def of_pipe(
        cls, pipe: int, interests: Interests, receive: Callable[[bytes], None] | None
    ) -> "Stream":
        """To read from if there is a `receive`, else to write to. The pipe stays the caller's."""
        if not CAN_WAIT_ON_PIPES:
            return cls.of_socket(_bridge(pipe, reading=bool(receive)), interests, receive)
        os.set_blocking(pipe, False)
        return cls(io.FileIO(pipe, "r" if receive else "w", closefd=False), interests, receive)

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
            self._set_interest()

    def close(self) -> None:
        if not self._file.closed:
            self._interests.remove(self._descriptor)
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
            self._set_interest()
        self.read()

    def _set_interest(self) -> None:
        reading = selectors.EVENT_READ if self._receive else 0
        if self.unsent:
            self._interests.add(self._descriptor, self._write_more, reading | selectors.EVENT_WRITE)
        elif reading:
            self._interests.add(self._descriptor, self.read)
        else:
            self._interests.remove(self._descriptor)


def _bridge(pipe: int, reading: bool) -> socket.socket:
    """A socket that stands for the pipe, since Windows can wait on nothing else."""
    ours, theirs = socket.socketpair()
    file = io.FileIO(os.dup(pipe), "r" if reading else "w")

    def copy() -> None:
        with contextlib.suppress(OSError), theirs, file:
            while data := file.read(READ_SIZE) if reading else theirs.recv(READ_SIZE):
                (theirs.sendall if reading else file.write)(data)

    threading.Thread(target=copy, daemon=True).start()
    return ours

"""The two transports. Each carries the referee's messages out, and tells a listener what comes."""

import socket
from collections.abc import Callable
from typing import Protocol

from referee.arena.streams import Stream
from referee.arena.watch import Interests
from referee.text import MIB
from referee.wire import json_lines, protobuf
from referee.wire.grpc_connection import GrpcConnection, Status
from referee.wire.line_reader import LineReader
from referee.wire.messages import Hello, ProtocolError, Request, Response

BACKLOG_LIMIT = 4 * MIB
NOT_READING = "it has left 4 MiB of messages unread: read each turn before answering it"

_NO_HELLO = "it sent an action before hello: say hello first"


class Link(Protocol):
    def send(self, message: Response) -> int:
        """Never blocks. Returns how many bytes are still waiting for the bot to take them."""

    def read(self) -> None:
        """Pass on what has come."""

    def close(self) -> None:
        """Tell the bot that there are no more matches."""


class Listener(Protocol):
    def greeted(self, link: Link) -> bool:
        """A proper hello has come. Returns False if this bot has already said one."""

    def turned_away(self, problem: str) -> None:
        """Something that was no proper hello has come."""

    def heard(self, request: Request) -> None: ...

    def broke(self, problem: str) -> None: ...

    def hung_up(self, how: str) -> None: ...


class JsonLink:
    """Standard input and output. Until a hello comes this way, all output is log text."""

    def __init__(
        self,
        stdin: int,
        stdout: int,
        interests: Interests,
        listener: Listener,
        log: Callable[[bytes], None],
    ) -> None:
        self.greeted = False
        self._listener = listener
        self._log = log
        self._lines: LineReader | None = LineReader()
        self._input = Stream.of_pipe(stdin, interests, None)
        self.output = Stream.of_pipe(stdout, interests, self._receive)

    def send(self, message: Response) -> int:
        self._input.write(json_lines.encode_response(message))
        return len(self._input.unsent)

    def read(self) -> None:
        self.output.read()

    def close(self) -> None:
        self._input.close()

    def log_the_rest(self) -> bytes:
        """Look for no more messages. Returns the line that was left without its newline."""
        unfinished = self._lines.unfinished if self._lines else b""
        self._lines = None
        self._log(unfinished)
        return unfinished

    def _receive(self, data: bytes) -> None:
        if not self._lines:
            self._log(data)
            return
        try:
            for is_message, text in self._lines.feed(data):
                if is_message and self.greeted:
                    self._listener.heard(json_lines.decode_request(text))
                elif not (is_message and self._is_hello(text)):
                    self._log(text)
        except ProtocolError as error:
            self.log_the_rest()
            self._listener.broke(str(error))
        if self.greeted and not data:
            self._listener.hung_up("it closed its standard output")

    def _is_hello(self, line: bytes) -> bool:
        try:
            if not isinstance(json_lines.decode_request(line), Hello):
                raise ProtocolError(_NO_HELLO)
        except ProtocolError as error:
            self._listener.turned_away(str(error))  # no fault yet: a gRPC bot may print anything
        else:
            self.greeted = self._listener.greeted(self)
        return self.greeted


class GrpcLink:
    """One connection. It is nobody's until a hello that `admits` its token comes over it."""

    def __init__(
        self,
        connection: socket.socket,
        interests: Interests,
        listener: Listener,
        admits: Callable[[str], bool],
    ) -> None:
        self.greeted = False
        self._listener = listener
        self._admits = admits
        self._grpc = GrpcConnection()
        self._stream = Stream.of_socket(connection, interests, self._receive)
        self._flush()

    def send(self, message: Response) -> int:
        self._grpc.send(protobuf.encode_response(message))
        self._flush()
        return len(self._grpc.held_back) + len(self._stream.unsent)

    def read(self) -> None:
        self._stream.read()

    def close(self) -> None:
        self._grpc.finish()
        self._flush()

    def disconnect(self) -> None:
        self._stream.close()

    def _flush(self) -> None:
        if output := self._grpc.take_output():
            self._stream.write(output)

    def _receive(self, data: bytes) -> None:
        try:
            for message in self._grpc.receive(data):
                if self.greeted:
                    self._listener.heard(protobuf.decode_request(message))
                else:
                    self._greet(protobuf.decode_request(message))
        except ProtocolError as error:
            self._refuse(Status.INVALID_ARGUMENT, str(error))
        self._flush()
        if len(self._stream.unsent) > BACKLOG_LIMIT:  # of replies to pings
            self._refuse(Status.INVALID_ARGUMENT, NOT_READING)
            self.disconnect()
        if self.greeted and (self._grpc.ended or not data):
            self._listener.hung_up("it closed its gRPC stream")

    def _greet(self, request: Request) -> None:
        if not isinstance(request, Hello):
            raise ProtocolError(_NO_HELLO)
        if self._admits(request.token) and self._listener.greeted(self):
            self.greeted = True
        else:
            self._refuse(
                Status.UNAUTHENTICATED,
                "a hello came with the wrong token: send the value of REFEREE_TOKEN, once, from "
                "the process that was given it",
            )

    def _refuse(self, status: Status, problem: str) -> None:
        self._grpc.finish(status, problem)
        (self._listener.broke if self.greeted else self._listener.turned_away)(problem)

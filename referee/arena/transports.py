"""The two transports. Each carries the referee's messages out, and reports what comes back."""

import hmac
import re
import secrets
import shutil
import socket
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from referee.arena import cpu_time
from referee.arena.event_loop import DescriptorSet
from referee.arena.pipes import NonBlockingFile
from referee.games import GAMES
from referee.match.live import Failure
from referee.match.messages import Hello, ProtocolError, Request, Response
from referee.match.wire import json_lines, protobuf
from referee.match.wire.grpc_connection import GrpcConnection, GrpcStatus
from referee.match.wire.json_lines import LineReader
from referee.text import MIB

BACKLOG_LIMIT = 4 * MIB  # room for the end of one match and the first turn of the next
NOT_READING = "it has left 4 MiB of messages unread: read each turn before answering it"

_NO_HELLO = "it sent an action before hello: say hello first"

# A socket's path ends at about 100 bytes, and clients read the address as a URL.
_USABLE_FOLDER = re.compile(r"[\w/.-]{1,70}", re.ASCII)
_MOST_CONNECTIONS = 8


class Transport(Protocol):
    @property
    def backlog(self) -> int:
        """How many bytes are still waiting for the bot to take them."""

    def send(self, message: Response) -> None:
        """Never blocks."""

    def read(self) -> None:
        """Pass on what has come."""

    def close(self) -> None:
        """Tell the bot that there are no more matches."""


class TransportEvents(Protocol):
    """What a transport reports."""

    failure: Failure | None

    def on_hello(self, transport: Transport) -> bool:
        """A proper hello has come. Returns False if this bot has already said one."""

    def on_bad_hello(self, problem: str) -> None:
        """Something that was no proper hello has come."""

    def on_request(self, request: Request) -> None: ...

    def on_error(self, problem: str) -> None: ...

    def on_hang_up(self, how: str) -> None: ...


class JsonTransport:
    """Standard input and output. Until a hello comes this way, all output is log text."""

    def __init__(
        self,
        stdin: int,
        stdout: int,
        descriptors: DescriptorSet,
        events: TransportEvents,
        log: Callable[[bytes], None],
    ) -> None:
        self.said_hello = False
        self._events = events
        self._log = log
        self._lines: LineReader | None = LineReader()
        self._input = NonBlockingFile.of_pipe(stdin, descriptors, None)
        self.output = NonBlockingFile.of_pipe(stdout, descriptors, self._receive)

    @property
    def backlog(self) -> int:
        return len(self._input.unsent)

    def send(self, message: Response) -> None:
        self._input.write(json_lines.encode_response(message))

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
                if is_message and self.said_hello:
                    self._events.on_request(json_lines.decode_request(text, GAMES))
                elif not (is_message and self._is_hello(text)):
                    self._log(text)
        except ProtocolError as error:
            self.log_the_rest()
            self._events.on_error(str(error))
        if self.said_hello and not data:
            self._events.on_hang_up("it closed its standard output")

    def _is_hello(self, line: bytes) -> bool:
        try:
            if not isinstance(json_lines.decode_request(line, GAMES), Hello):
                raise ProtocolError(_NO_HELLO)
        except ProtocolError as error:
            self._events.on_bad_hello(str(error))  # no fault yet: a gRPC bot may print anything
        else:
            self.said_hello = self._events.on_hello(self)
        return self.said_hello


class GrpcTransport:
    """One connection. It is nobody's until a hello that `admits` its token comes over it."""

    def __init__(
        self,
        connection: socket.socket,
        descriptors: DescriptorSet,
        events: TransportEvents,
        admits: Callable[[str], bool],
    ) -> None:
        self.said_hello = False
        self._events = events
        self._admits = admits
        self._grpc = GrpcConnection()
        self._socket = NonBlockingFile.of_socket(connection, descriptors, self._receive)
        self._flush()

    @property
    def has_pinged(self) -> bool:
        return self._grpc.has_pinged

    @property
    def backlog(self) -> int:
        return len(self._grpc.held_back) + len(self._socket.unsent)

    def send(self, message: Response) -> None:
        self._grpc.send(protobuf.encode_response(message, GAMES))
        self._flush()

    def read(self) -> None:
        self._socket.read()

    def close(self) -> None:
        self._grpc.finish()
        self._flush()

    def disconnect(self) -> None:
        self._socket.close()

    def _flush(self) -> None:
        if output := self._grpc.take_output():
            self._socket.write(output)

    def _receive(self, data: bytes) -> None:
        if self.said_hello and self._events.failure:
            return  # so that a bot that has lost cannot keep the referee unpacking its messages
        try:
            for message in self._grpc.receive(data):
                if self._events.failure:
                    break
                if self.said_hello:
                    self._events.on_request(protobuf.decode_request(message, GAMES))
                else:
                    self._take_hello(protobuf.decode_request(message, GAMES))
        except ProtocolError as error:
            self._refuse(GrpcStatus.INVALID_ARGUMENT, str(error))
        self._flush()
        if len(self._socket.unsent) > BACKLOG_LIMIT:  # of replies to pings
            self._refuse(GrpcStatus.INVALID_ARGUMENT, NOT_READING)
            self.disconnect()
        if self.said_hello and (self._grpc.ended or not data):
            self._events.on_hang_up("it closed its gRPC stream")

    def _take_hello(self, request: Request) -> None:
        if not isinstance(request, Hello):
            raise ProtocolError(_NO_HELLO)
        if self._admits(request.token) and self._events.on_hello(self):
            self.said_hello = True
        else:
            self._refuse(
                GrpcStatus.UNAUTHENTICATED,
                "a hello came with the wrong token: send the value of REFEREE_TOKEN, once, from "
                "the process that was given it",
            )

    def _refuse(self, status: GrpcStatus, problem: str) -> None:
        self._grpc.finish(status, problem)
        (self._events.on_error if self.said_hello else self._events.on_bad_hello)(problem)


class GrpcEndpoint:
    """A unix socket in a private folder or, if `loopback`, a TCP port."""

    def __init__(self, descriptors: DescriptorSet, events: TransportEvents, loopback: bool) -> None:
        self.token = secrets.token_hex(16)
        self.folder: Path | None = None
        self.supervisor: int | None = None
        """Once set, only the processes beneath it can use the token, where the system can tell."""
        self._descriptors = descriptors
        self._events = events
        self._connections: list[GrpcTransport] = []
        self._socket = socket.socket(socket.AF_INET if loopback else socket.AF_UNIX)
        try:
            self.address = self._bind_port() if loopback else self._bind_path()
            self._socket.listen()
            self._socket.setblocking(False)
            descriptors.add(self._socket.fileno(), self._accept)
        except BaseException:
            self.stop_listening()
            raise

    def stop_listening(self) -> None:
        """Take no more connections."""
        self._descriptors.remove(self._socket.fileno())
        self._socket.close()
        if self.folder:
            shutil.rmtree(self.folder, ignore_errors=True)
            self.folder = None

    def close(self) -> None:
        self.stop_listening()
        self.disconnect_all()

    def disconnect_all(self) -> None:
        while self._connections:
            self._connections.pop().disconnect()

    def _bind_port(self) -> str:
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self._socket.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{self._socket.getsockname()[1]}"

    def _bind_path(self) -> str:
        usual = tempfile.gettempdir()
        parent = usual if _USABLE_FOLDER.fullmatch(usual) else "/tmp"
        self.folder = Path(tempfile.mkdtemp(prefix="referee-", dir=parent))
        self._socket.bind(str(self.folder / "table"))
        return f"unix:{self.folder / 'table'}"

    def _accept(self) -> None:
        if self._socket.fileno() < 0:
            return  # closed by a hello that came at the same moment
        try:
            connection, _ = self._socket.accept()
        except (BlockingIOError, ConnectionError):
            return
        is_own = self._is_own(connection)

        def admits(token: str) -> bool:
            return is_own and hmac.compare_digest(token.encode(), self.token.encode())

        if len(self._connections) >= _MOST_CONNECTIONS:
            self._connections.remove(
                oldest := next(each for each in self._connections if not each.said_hello)
            )
            oldest.disconnect()
        self._connections.append(GrpcTransport(connection, self._descriptors, self._events, admits))

    def _is_own(self, connection: socket.socket) -> bool:
        if self.supervisor and self.folder and cpu_time.has_counters():
            return cpu_time.connects_from_beneath(connection, self.supervisor)
        return True

"""The protocol as the referee holds a bot to it: one hello, then one answer a turn, in time.

A session keeps the clock. A transport, JSON lines or gRPC, carries its messages out and tells it
what comes back.
"""

import hmac
import re
import secrets
import shutil
import socket
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Protocol

from referee.arena import cpu_time
from referee.arena.event_loop import DescriptorSet, EventLoop
from referee.arena.pipes import NonBlockingFile, Receiver, WatchedProcess
from referee.arena.think_time import WallMeter, backstop_ms
from referee.games.registry import GAMES
from referee.match import messages
from referee.match.actions import Action
from referee.match.adjudication import Evaluation
from referee.match.live import Failure
from referee.match.tick_update import SIZE_LIMIT
from referee.match.wire import json_lines, protobuf
from referee.match.wire.grpc_connection import GrpcConnection, GrpcStatus
from referee.match.wire.json_lines import LineReader
from referee.text import MIB

BACKLOG_LIMIT = 4 * MIB  # room for the end of one match and the first turn of the next
_NOT_READING = "it has left 4 MiB of messages unread: read each turn before answering it"

_NO_HELLO = "it sent an action before hello: say hello first"

# A socket's path ends at about 100 bytes, and clients read the address as a URL.
_USABLE_FOLDER = re.compile(r"[\w/.-]{1,70}", re.ASCII)
_MOST_CONNECTIONS = 8

_MS = 1_000_000
_CATCH_UP_SECONDS = 10
_LARGEST_NUMBER = 2**31 - 1


class TimedAction(NamedTuple):
    action: Action
    think_us: int = 0
    evaluation: Evaluation | None = None


class Player(Protocol):
    """A match is one `start`, an `ask` and an `answer` for each turn, and one `end`."""

    def start(self, start: messages.Start) -> None: ...

    def ask(self, turn: messages.TurnMessage) -> None:
        """Returns at once, so that all free seats think at the same time."""

    def answer(self) -> TimedAction | Failure:
        """Waits for the answer to the last turn. After a failure, only `end` is called."""

    def end(self, end: messages.End) -> None: ...


class Transport(Protocol):
    @property
    def backlog(self) -> int:
        """How many bytes are still waiting for the bot to take them."""

    def send(self, message: messages.Response) -> None:
        """Never blocks."""

    def read(self) -> None:
        """Pass on what has come."""

    def close(self) -> None:
        """Tell the bot that there are no more matches."""


class BotSession:
    """A `Player` behind a transport. Trouble between turns is the fault of the next turn."""

    _HELLO = "hello"

    def __init__(self, loop: EventLoop) -> None:
        self.failure: Failure | None = None
        self.has_hung_up = False
        self.refusal = ""
        """Why the last thing that might have been a hello was not taken for one."""
        self.start_up_ms = 0
        self.turn = 0
        self.descriptors = DescriptorSet(loop)
        self._loop = loop
        self._meter = WallMeter()
        self._transport: Transport | None = None
        self._reply: TimedAction | None = None
        self._answered = 0
        self._waiting = False
        self._asked_at = self._excused_ns = self._limit_ms = self._move_ms = 0

    def await_hello(self) -> Failure | None:
        self._wait()
        return None if self._transport else self._explain()

    def start(self, start: messages.Start) -> None:
        self.turn = 0
        self._move_ms = start.move_ms
        self._let_it_read()
        self._send(start)

    def ask(self, turn: messages.TurnMessage) -> None:
        self.turn = turn.id
        self._reply = None
        self._meter.note_turn()
        self._send(turn)
        self._expect(turn.deadline_ms(self._move_ms))
        if self._waiting and self._transport and self._transport.backlog:
            self._loop.after_each_wait.add(self._excuse_feeding)

    def answer(self) -> TimedAction | Failure:
        self._wait()
        return self._reply or self._explain()

    def end(self, end: messages.End) -> None:
        self._send(end)

    def on_hello(self, transport: Transport) -> bool:
        """A proper hello has come. Returns False if this bot has already said one."""
        if self._transport or not self._waiting:
            return False
        self._transport = transport
        self.start_up_ms = self._stop_clock() // _MS
        return True

    def on_request(self, request: messages.Request) -> None:
        if not isinstance(request, messages.Answer):
            self.on_error("it said hello twice: say it once, at start-up, not for each match")
        elif not self._waiting or request.id != self.turn:
            self.on_error(self._describe_stray(request.id))
        elif (think_ns := self._stop_clock()) > self._limit_ms * _MS > 0:
            self._time_out(f"its answer took {think_ns / _MS:,.1f} ms")
        else:
            self._answered = request.id
            think_us = min(think_ns // 1000, _LARGEST_NUMBER)
            self._reply = TimedAction(request.action, think_us, request.evaluation)

    def on_error(self, problem: str) -> None:
        self._fail(Failure("crash", problem))

    def on_hang_up(self, how: str) -> None:
        self.has_hung_up |= not self.failure
        self.on_error(how)

    def _explain(self) -> Failure:
        assert self.failure
        return self.failure

    def _send(self, message: messages.Response) -> None:
        if self._transport and not self.failure:
            self._transport.send(message)
            if self._transport.backlog > BACKLOG_LIMIT:
                self.on_error(_NOT_READING)

    def _let_it_read(self) -> None:
        """Long ends would pile up for a bot that has had no turn in its last few matches."""
        if (transport := self._transport) and transport.backlog > SIZE_LIMIT:
            self._loop.wait_until(lambda: self.failure or not transport.backlog, _CATCH_UP_SECONDS)

    def _excuse_feeding(self) -> None:
        """A long turn goes out in pieces, and our waits for a core between them are on us."""
        self._excused_ns += self._loop.held_up
        if not (self._transport and self._transport.backlog):
            self._loop.after_each_wait.discard(self._excuse_feeding)

    def _expect(self, limit_ms: int) -> None:
        """Start the clock, after the write: a delay before it would be the referee's own."""
        if not self.failure:
            self._asked_at = self._loop.now()
            self._excused_ns = 0
            self._limit_ms = limit_ms
            self._waiting = True
            if limit_ms:
                self._loop.deadlines.add(self._check_deadline)

    def _wait(self) -> None:
        while self._waiting:
            self._loop.wait()

    def _stop_clock(self) -> int:
        self._stop_waiting()
        silent_ns = max(0, self._loop.arrival - self._asked_at - self._excused_ns)
        return self._meter.charge(silent_ns)

    def _stop_waiting(self) -> None:
        self._waiting = False
        self._loop.deadlines.discard(self._check_deadline)
        self._loop.after_each_wait.discard(self._excuse_feeding)

    def _check_deadline(self) -> None:
        silent_ns = self._loop.arrival - self._asked_at
        if self._meter.is_over(silent_ns - self._excused_ns, self._limit_ms * _MS):
            self._time_out()
        elif silent_ns > (backstop := backstop_ms(self._limit_ms)) * _MS:
            self._time_out(f"it was silent for {backstop // 1000:,} s of wall time")

    def _time_out(self, note: str = "") -> None:
        note = f" ({note})" if note else ""
        if self._transport:
            self._fail(Failure("timeout", f"no answer in {self._limit_ms} ms{note}"))
        else:
            self.on_error(f"no {self._HELLO} in {self._limit_ms} ms{note}")

    def _fail(self, failure: Failure) -> None:
        self.failure = self.failure or failure
        self._stop_waiting()

    def _describe_stray(self, answered: int) -> str:
        if answered and answered == self._answered:
            what = f"it answered turn {answered} twice, so the second id was stale"
        elif not self._waiting:
            what = f"it sent an answer, with id {answered}, when no turn was open"
        elif 0 < answered < self.turn:
            what = f"it answered the old turn {answered}, a stale id, during turn {self.turn}"
        else:
            what = f"it answered turn {self.turn} with {f'id {answered}' if answered else 'no id'}"
        return f"{what}: answer each turn once, with that turn's id, and answer nothing else"


class JsonTransport:
    """Standard input and output. Until a hello comes this way, all output is log text."""

    def __init__(self, process: WatchedProcess, session: BotSession, log: Receiver) -> None:
        self.said_hello = False
        self._process, self._session, self._log = process, session, log
        self._lines: LineReader | None = LineReader()

    @property
    def backlog(self) -> int:
        return len(self._process.input.unsent)

    def send(self, message: messages.Response) -> None:
        self._process.input.write(json_lines.encode_response(message))

    def read(self) -> None:
        self._process.output.read()

    def close(self) -> None:
        self._process.close_input()

    def log_the_rest(self) -> bytes:
        """Look for no more messages. Returns the line that was left without its newline."""
        unfinished = self._lines.unfinished if self._lines else b""
        self._lines = None
        self._log(unfinished)
        return unfinished

    def receive(self, data: bytes) -> None:
        if not self._lines:
            self._log(data)
            return
        try:
            for is_message, text in self._lines.feed(data):
                if is_message and self.said_hello:
                    self._session.on_request(json_lines.decode_request(text, GAMES.typed_messages))
                elif not (is_message and self._is_hello(text)):
                    self._log(text)
        except messages.ProtocolError as error:
            self.log_the_rest()
            self._session.on_error(str(error))
        if self.said_hello and not data:
            self._session.on_hang_up("it closed its standard output")

    def _is_hello(self, line: bytes) -> bool:
        try:
            if not isinstance(
                json_lines.decode_request(line, GAMES.typed_messages), messages.Hello
            ):
                raise messages.ProtocolError(_NO_HELLO)
        except messages.ProtocolError as error:
            self._session.refusal = str(error)  # no fault yet: a gRPC bot may print anything
        else:
            self.said_hello = self._session.on_hello(self)
        return self.said_hello


class GrpcTransport:
    """One connection. It is nobody's until a hello that `admits` its token comes over it."""

    def __init__(
        self, connection: socket.socket, session: BotSession, admits: Callable[[str], bool]
    ) -> None:
        self.said_hello = False
        self._session = session
        self._admits = admits
        self._grpc = GrpcConnection()
        self._socket = NonBlockingFile.of_socket(connection, session.descriptors, self._receive)
        self._flush()

    @property
    def has_pinged(self) -> bool:
        return self._grpc.has_pinged

    @property
    def backlog(self) -> int:
        return len(self._grpc.held_back) + len(self._socket.unsent)

    def send(self, message: messages.Response) -> None:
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
        if self.said_hello and self._session.failure:
            return  # so that a bot that has lost cannot keep the referee unpacking its messages
        try:
            for message in self._grpc.receive(data):
                if self._session.failure:
                    break
                if self.said_hello:
                    self._session.on_request(protobuf.decode_request(message, GAMES.typed_messages))
                else:
                    self._take_hello(protobuf.decode_request(message, GAMES.typed_messages))
        except messages.ProtocolError as error:
            self._refuse(GrpcStatus.INVALID_ARGUMENT, str(error))
        self._flush()
        if len(self._socket.unsent) > BACKLOG_LIMIT:  # of replies to pings
            self._refuse(GrpcStatus.INVALID_ARGUMENT, _NOT_READING)
            self.disconnect()
        if self.said_hello and (self._grpc.ended or not data):
            self._session.on_hang_up("it closed its gRPC stream")

    def _take_hello(self, request: messages.Request) -> None:
        if not isinstance(request, messages.Hello):
            raise messages.ProtocolError(_NO_HELLO)
        if self._admits(request.token) and self._session.on_hello(self):
            self.said_hello = True
        else:
            self._refuse(
                GrpcStatus.UNAUTHENTICATED,
                "a hello came with the wrong token: send the value of REFEREE_TOKEN, once, from "
                "the process that was given it",
            )

    def _refuse(self, status: GrpcStatus, problem: str) -> None:
        self._grpc.finish(status, problem)
        if self.said_hello:
            self._session.on_error(problem)
        else:
            self._session.refusal = problem


class GrpcEndpoint:
    """A unix socket in a private folder or, if `loopback`, a TCP port."""

    def __init__(self, session: BotSession, loopback: bool) -> None:
        self.token = secrets.token_hex(16)
        self.folder: Path | None = None
        self.supervisor: int | None = None
        """Once set, only the processes beneath it can use the token, where the system can tell."""
        self._session = session
        self._connections: list[GrpcTransport] = []
        self._socket = socket.socket(socket.AF_INET if loopback else socket.AF_UNIX)
        try:
            self.address = self._bind_port() if loopback else self._bind_path()
            self._socket.listen()
            self._socket.setblocking(False)
            session.descriptors.add(self._socket.fileno(), self._accept)
        except BaseException:
            self.stop_listening()
            raise

    def stop_listening(self) -> None:
        """Take no more connections."""
        self._session.descriptors.remove(self._socket.fileno())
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
        self._connections.append(GrpcTransport(connection, self._session, admits))

    def _is_own(self, connection: socket.socket) -> bool:
        if self.supervisor and self.folder and cpu_time.has_counters():
            return cpu_time.connects_from_beneath(connection, self.supervisor)
        return True

"""A running engine: a bot that speaks UCI or GTP on its standard input and output."""

import os
from collections import deque
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from referee.arena.bot_process import BotProcess
from referee.arena.event_loop import EventLoop
from referee.arena.job import Entrant
from referee.arena.pipes import QUOTED_LINES, BotLog
from referee.bots.errors import BuildError, with_output
from referee.bots.process.sandbox import Sandbox, can_read
from referee.bots.program import Program
from referee.match.actions import RESIGN, describe_illegal
from referee.match.live import Failure
from referee.match.messages import (
    MESSAGE_LIMIT,
    Answer,
    End,
    ProtocolError,
    Response,
    Start,
    TurnMessage,
)
from referee.match.wire.dialogue import Exchange, OptionError
from referee.match.wire.gtp import Gtp
from referee.match.wire.uci import Uci
from referee.text import MIB

_MOST_BYTES, _MOST_LINES = 16 * MIB, 200_000  # from one command to the next
_QUOTED_COMMAND = 150  # characters; the end of a long one says most


class EngineProcess(BotProcess):
    """It is its own `Transport`: a `Dialogue` turns the messages into commands."""

    _HELLO, _BEFORE_HELLO = "answer to its first commands", "as it started"

    def __init__(self, entrant: Entrant, program: Program, loop: EventLoop, start_ms: int) -> None:
        super().__init__(entrant, program, loop)
        if program.sandbox:
            _require_readable(entrant.params, program.sandbox)
        self._start_ms = start_ms
        kind = Uci if program.manifest.protocol == "uci" else Gtp
        self._dialogue = kind(self._write, self._keep)
        self._exchange: Exchange[Any] | None = None
        self._turn: TurnMessage | None = None
        self._transcript = deque[str](maxlen=QUOTED_LINES)
        self._errors = BotLog()
        self._unfinished = b""
        self._bytes = self._lines = 0
        self._refused_option = False
        self._spawn({})
        self._expect(start_ms)
        self._begin(self._dialogue.greet(entrant.params))

    def start(self, start: Start) -> None:
        """The time that it takes to get ready, as in clearing its tables, is no think time."""
        self._expect(self._start_ms)
        super().start(start)
        self._meter.threads = self._dialogue.threads

    def end(self, end: End) -> None:
        self._wait()

    @property
    def backlog(self) -> int:
        return len(self._process.input.unsent)

    def send(self, message: Response) -> None:
        if isinstance(message, Start):
            self._turn = None
            self._begin(self._dialogue.start(message))
        elif isinstance(message, TurnMessage):
            self._turn = message
            self._begin(self._dialogue.ask(message))

    def read(self) -> None:
        self._process.output.read()

    def close(self) -> None:
        self._write("quit\n")

    def _begin(self, exchange: Exchange[Any]) -> None:
        self._exchange, self._bytes, self._lines = exchange, 0, 0
        self._advance(None)

    def _write(self, commands: str) -> None:
        self._process.input.write(commands.encode(errors="replace"))
        for command in commands.splitlines():
            cut = (
                f"{command[:40]} … {command[-100:]}" if len(command) > _QUOTED_COMMAND else command
            )
            self._transcript.append(f"> {cut}")

    def _keep(self, line: str) -> None:
        if line:
            self._print(f"{line}\n".encode())

    def _receive(self, data: bytes) -> None:
        if self.failure:
            return
        *lines, self._unfinished = (self._unfinished + data).split(b"\n")
        self._bytes, self._lines = self._bytes + len(data), self._lines + len(lines)
        self._excuse_full_pipe(data)
        for raw in lines:
            line = raw.decode("utf-8", "replace").strip("\r\ufeff")
            if line:
                self._transcript.append(line)
            if self._exchange:
                self._advance(line)
            else:
                self._keep(line)
        if len(self._unfinished) > MESSAGE_LIMIT:
            self.on_error("it flooded its output, with a line of over 64 KiB")
        elif self._bytes > _MOST_BYTES or self._lines > _MOST_LINES:
            limits = f"{_MOST_BYTES // MIB} MiB or {_MOST_LINES:,} lines"
            self.on_error(f"it flooded its output, with over {limits} for one command")
        elif not data:
            self.on_hang_up("it closed its standard output")

    def _advance(self, line: Any) -> None:
        assert self._exchange
        try:
            self._exchange.send(line)
        except StopIteration as done:
            self._exchange = None
            self._conclude(done.value)
        except ProtocolError as error:
            self._exchange, self._refused_option = None, isinstance(error, OptionError)
            self.on_error(str(error))

    def _conclude(self, answer: Answer | None) -> None:
        if not self._transport:
            self.on_hello(self)
        elif not (answer and self._turn):
            self._stop_clock()
        elif answer.action == RESIGN or answer.action in self._turn.legal:
            self.on_request(answer)
        else:  # the table would find that too, but could not quote the engine
            self._fail(Failure("illegal", describe_illegal(answer.action, "it is not legal here")))

    def _advice(self, failure: Failure) -> str:
        protocol = str(self.program.manifest.protocol).upper()
        if self._refused_option or failure.kind == "illegal":
            return ""
        if not self._transport:
            slow = "" if self.has_hung_up else " If it is slow to start, raise start_ms."
            return f"See that the command speaks {protocol} when you run it yourself.{slow} "
        if failure.kind == "timeout" and not self._turn:
            return "It did not get ready for the match. If it is slow at that, raise start_ms. "
        return f"If it has not hung, {self._more_time}. " if failure.kind == "timeout" else ""

    def _last_words(self) -> str:
        if self._refused_option:
            return ""
        said = [*self._transcript, self._unfinished[:_QUOTED_COMMAND].decode(errors="replace")]
        errors = self._errors.quote("Its standard error")
        return with_output("", "\n".join(said), "The dialogue", QUOTED_LINES) + errors

    def _print_error(self, text: bytes) -> None:
        self._errors.add(text)
        self._print(text)


def _require_readable(params: Mapping[str, str], sandbox: Sandbox) -> None:
    """An engine that cannot find its tablebases or its book plays on without them."""
    for name, value in params.items():
        for path in map(Path, value.split(":")):
            if path.is_absolute() and os.path.exists(path) and not can_read(sandbox, path):  # noqa: PTH110
                raise BuildError(
                    f"Its option {name} names {path}, which is outside the sandbox. Add "
                    f"--sandbox-path {path}."
                )

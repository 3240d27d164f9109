"""A running bot: a process with its log and its faults."""

import socket
import time
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager, ExitStack, closing
from pathlib import Path

from referee.arena.event_loop import EventLoop
from referee.arena.job import Entrant
from referee.arena.pipes import EXIT_SECONDS, READ_SIZE, BotLog, WatchedProcess
from referee.arena.session import BotSession, GrpcEndpoint, GrpcTransport, JsonTransport, Transport
from referee.bots.process.start import sandbox_advice
from referee.bots.program import Program
from referee.match.live import Failure
from referee.match.messages import End, Hello, Request, Start, TurnMessage
from referee.match.record import LogChunk
from referee.text import printable

_HAS_UNIX_SOCKETS = hasattr(socket, "AF_UNIX")
_DISMISSED_SECONDS = 0.25
_LONGEST_FINISH_SECONDS = 5  # for work that parking cut short
_LONGEST_STARVED_SECONDS = 10  # that a dismissed bot may wait for a core
_LOOK_SECONDS = 0.02
_FLUSH = "end each message with a newline and flush standard output"


class BotProcess(BotSession, AbstractContextManager["BotProcess"]):
    """Starts at once. Call `await_hello`, use it as a `Player` until it fails, and `stop` it."""

    _BEFORE_HELLO = "before it said hello"

    def __init__(self, entrant: Entrant, program: Program, loop: EventLoop) -> None:
        super().__init__(loop)
        self.entrant, self.program = entrant, program
        self._log = BotLog()
        self.matches = 0
        self._parked = self._just_resumed = self._has_clock = False
        self._dismissed_at = self._seconds_to_exit = 0.0

    def _spawn(self, env: Mapping[str, str], socket_folder: Path | None = None) -> None:
        self._command = self.program.start(env, socket_folder)
        self._process = WatchedProcess(
            self._command, self.descriptors, self._receive, self._print_error, self._on_exit
        )
        self._meter = self._process.meter

    def start(self, start: Start) -> None:
        if self.matches:
            self._meter.excuse_idling()
        else:
            self._meter.charge(0)  # all until its first match is start-up
        self.matches += 1
        super().start(start)

    def ask(self, turn: TurnMessage) -> None:
        self._wait()  # for one that confirms a `start`: only now, so that all get ready at once
        self._has_clock = turn.has_clock
        super().ask(turn)

    def excuse_idling(self) -> None:
        if not self.failure:
            self._meter.excuse_idling()

    def take_log(self) -> tuple[LogChunk, ...]:
        """What it has printed since the last call."""
        self._process.read()
        self.turn = 0
        return self._log.take()

    def park(self) -> None:
        """Give it no CPU time until `resume`. What it has not finished, it goes on with then."""
        if not self._parked:
            self._parked = True
            if self._transport:
                self._transport.read()  # leave no ping unanswered
            self._command.pause()

    def resume(self) -> None:
        """Before each match but the first. It may show that the bot has failed since the last."""
        self._just_resumed, self._parked = self._parked, False
        if self._just_resumed:
            self._command.resume()
            self._meter.note_pause()
        self.descriptors.resume()
        self._loop.catch_up()

    def lost_connection_to_parking(self) -> bool:
        """Whether its keepalive timer may have run out while it was parked.

        If it was stopped between a ping and the reply, its gRPC library hangs up as it wakes.
        """
        pings = isinstance(self._transport, GrpcTransport) and self._transport.has_pinged
        return pings and self._just_resumed and self.has_hung_up

    def on_request(self, request: Request) -> None:
        self._just_resumed = False
        super().on_request(request)

    def dismiss(self) -> None:
        """Close its stream, which asks it to exit."""
        if self._transport and not self.failure:
            self._meter.charge(0)
            self._command.resume()
            to_finish = min(self._move_ms / 1000, _LONGEST_FINISH_SECONDS) if self._parked else 0
            self._dismissed_at = time.monotonic()
            self._seconds_to_exit = _DISMISSED_SECONDS + to_finish
            self._transport.close()
            self._process.close_input()

    def stop(self) -> None:
        """Kill it. One that was dismissed first has a moment to exit by itself."""
        self._stop_waiting()
        try:
            while self._may_still_exit() and not self._command.wait(_LOOK_SECONDS):
                pass
        finally:
            self._seconds_to_exit = 0
            self._process.close()
            self.on_error("it was stopped")

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _may_still_exit(self) -> bool:
        """Its time is measured as think time is, so a busy machine does not cut its work short."""
        allowed, spent = self._seconds_to_exit, time.monotonic() - self._dismissed_at
        if not allowed or spent > allowed + _LONGEST_STARVED_SECONDS:
            return False
        return spent < allowed or not self._meter.is_over(int(spent * 1e9), int(allowed * 1e9))

    @abstractmethod
    def _receive(self, data: bytes) -> None:
        """From its standard output."""

    @abstractmethod
    def _advice(self, failure: Failure) -> str:
        """Sentences on the fix, each with a space after it. All its output has been read."""

    def _print(self, text: bytes) -> None:
        self._log.add(text, self.turn)
        self._excuse_full_pipe(text)

    def _print_error(self, text: bytes) -> None:
        self._print(text)

    def _excuse_full_pipe(self, text: bytes) -> None:
        if len(text) > READ_SIZE // 2:  # it may have been held up by a full pipe, which is on us
            self._excused_ns += self._loop.held_up

    def _on_exit(self) -> None:
        if self._transport:
            self._transport.read()  # an answer that it sent first still counts
        self._process.read()
        self.on_hang_up("it ended")

    def _explain(self) -> Failure:
        """Complete the failure with the command, its status, the fix and the end of the log.

        The log starts on the second line, so that others can be shown the first alone.
        """
        kind, what = failure = super()._explain()
        ending = self.has_hung_up and self._process.await_end(EXIT_SECONDS)
        self._process.read()
        if ending:
            when = f"during turn {self.turn}" if self._transport else self._BEFORE_HELLO
            what = f"{ending} {when}"
        advice = self._advice(failure)
        self.stop()
        log = self._last_words()
        summary = f"{what}{'' if what.endswith(('.', '?')) else '.'} {advice}"
        summary += f"The command was `{self.program.command}`."
        summary += sandbox_advice(self.program.sandbox, what + log)
        return Failure(kind, printable(summary + log))

    def _last_words(self) -> str:
        return self._log.quote()

    @property
    def _more_time(self) -> str:
        return "give it more time with tc" if self._has_clock else "raise move_ms"


class MessageBotProcess(BotProcess):
    """One that speaks the referee's own protocol, over gRPC or JSON lines as it chooses."""

    def __init__(self, entrant: Entrant, program: Program, loop: EventLoop, start_ms: int) -> None:
        super().__init__(entrant, program, loop)
        with ExitStack() as undo:
            self._endpoint = GrpcEndpoint(self, loopback=not _HAS_UNIX_SOCKETS)
            undo.callback(self._endpoint.close)
            env = {"REFEREE_ADDRESS": self._endpoint.address, "REFEREE_TOKEN": self._endpoint.token}
            self._spawn(env, self._endpoint.folder)
            undo.pop_all()
        self._endpoint.supervisor = self._command.pid
        self._json = JsonTransport(self._process, self, self._print)
        self._expect(start_ms)

    def on_hello(self, transport: Transport) -> bool:
        if not super().on_hello(transport):
            return False
        self._endpoint.stop_listening()
        if transport is not self._json:
            self._json.log_the_rest()
        return True

    def stop(self) -> None:
        with closing(self._endpoint):
            super().stop()

    def _receive(self, data: bytes) -> None:
        self._json.receive(data)

    def _advice(self, failure: Failure) -> str:
        timed_out, unfinished = failure.kind == "timeout", self._json.log_the_rest()
        silent = timed_out or not self._transport
        if silent and unfinished.startswith(b"{"):
            return f"Its last line has no newline: {_FLUSH}. "
        if not self._transport:
            return self._start_up_advice()
        if timed_out and self._json.said_hello and '"action"' in self._log.tail()[-200:]:
            return "An answer is in its log: a message must start its line, on standard output. "
        if timed_out and self._json.said_hello and not self._answered:
            return f"If it did write one, {_FLUSH}; if it is slow, {self._more_time}. "
        if timed_out:
            return f"Make it think less, between turns too, or {self._more_time}. "
        if self._command.exit_code == 0 and self.has_hung_up:
            return "A bot plays match after match: exit only when the referee's messages end. "
        return ""

    def _start_up_advice(self) -> str:
        if self.refusal:
            return f"The nearest thing to one was refused: {self.refusal}. "
        if self.has_hung_up and self._command.exit_code != 0:
            is_silent = not self._log.tail().strip()  # or else its log shows the failure
            return "Run the command in the bot's folder to see it fail. " * is_silent
        slow = "" if self.has_hung_up else " If it is slow to start, start_ms must be raised."
        return (
            'A bot speaks first: with a kit, call its run function; without, print {"hello": {}}, '
            f"{_FLUSH}.{slow} "
        )


class RelayProcess(BotProcess):
    """Stands for a bot at an address. Delivering a `start` or an `end` is no think time."""

    def __init__(self, entrant: Entrant, program: Program, loop: EventLoop, start_ms: int) -> None:
        super().__init__(entrant, program, loop)
        self._start_ms = start_ms
        self._reasons = b""  # why the open request has failed so far
        self._spawn({})
        self._json = JsonTransport(self._process, self, self._print)
        self._expect(start_ms)

    def start(self, start: Start) -> None:
        super().start(start)
        self._expect(self._start_ms)

    def end(self, end: End) -> None:
        self._wait()
        super().end(end)
        self._expect(self._start_ms)
        self._wait()

    def on_request(self, request: Request) -> None:
        self._process.errors.read()
        self._reasons = b""
        if isinstance(request, Hello):
            self._stop_clock()
        else:
            super().on_request(request)

    def _receive(self, data: bytes) -> None:
        self._json.receive(data)

    def _print_error(self, text: bytes) -> None:
        self._reasons = (self._reasons + text)[-READ_SIZE:]
        self._print(text)

    def _time_out(self, note: str = "") -> None:
        """At the greeting too, so that a server that has gone soon forfeits its series."""
        self._fail(Failure("timeout", f"no answer in {self._limit_ms} ms"))

    def _advice(self, failure: Failure) -> str:
        if failure.kind != "timeout":
            return ""
        more_time = self._more_time if self.turn else "raise start_ms"
        return f" See that the server is up at that address. If it is slow, {more_time}."

    def _explain(self) -> Failure:
        assert self.failure
        kind, what = self.failure
        if self.has_hung_up:
            self._process.await_end(EXIT_SECONDS)
        self._process.read()
        self.stop()
        reason = self._reasons.decode(errors="replace").strip().rpartition("\n")[2]
        summary = reason if self.has_hung_up and reason else f"{what}. {reason}".strip()
        return Failure(kind, printable(summary + self._advice(self.failure)))

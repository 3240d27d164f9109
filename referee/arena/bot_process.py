"""Running bots: a process with its log and faults, and the pool that keeps them between matches."""

import socket
import time
from collections.abc import Iterable, Mapping, Set
from contextlib import AbstractContextManager, ExitStack, closing

from msgspec.structs import replace

from referee.arena.event_loop import EventLoop
from referee.arena.job import KEPT_PROCESSES, Entrant, LaunchOptions, ProcessKey
from referee.arena.pipes import EXIT_SECONDS, READ_SIZE, BotLog, WatchedProcess
from referee.arena.session import BotSession, GrpcEndpoint, GrpcTransport, JsonTransport, Transport
from referee.bots.build import prepare
from referee.bots.errors import BuildError
from referee.bots.process.start import sandbox_advice
from referee.bots.program import Program
from referee.errors import MachineError
from referee.match.live import Failure
from referee.match.messages import Request, Start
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

    def __init__(self, entrant: Entrant, program: Program, loop: EventLoop, start_ms: int) -> None:
        super().__init__(loop)
        self.entrant, self.program = entrant, program
        self._log = BotLog()
        self.matches = 0
        self._parked = self._just_resumed = False
        self._dismissed_at = self._seconds_to_exit = 0.0
        with ExitStack() as undo:
            self._endpoint = GrpcEndpoint(self, loopback=not _HAS_UNIX_SOCKETS)
            undo.callback(self._endpoint.close)
            env = {"REFEREE_ADDRESS": self._endpoint.address, "REFEREE_TOKEN": self._endpoint.token}
            self._command = program.start(env, self._endpoint.folder)
            self._process = WatchedProcess(
                self._command, self.descriptors, self._receive, self._print, self._on_exit
            )
            undo.pop_all()
        self._endpoint.supervisor = self._command.pid
        self._meter = self._process.meter
        self._json = JsonTransport(self._process, self, self._print)
        self._expect(start_ms)

    def start(self, start: Start) -> None:
        if self.matches:
            self._meter.excuse_idling()
        else:
            self._meter.charge(0)  # all until its first match is start-up
        self.matches += 1
        super().start(start)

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
            with closing(self._endpoint):
                self._process.close()
            self.on_error("it was stopped")

    def __exit__(self, *_: object) -> None:
        self.stop()

    def on_hello(self, transport: Transport) -> bool:
        if not super().on_hello(transport):
            return False
        self._endpoint.stop_listening()
        if transport is not self._json:
            self._json.log_the_rest()
        return True

    def _may_still_exit(self) -> bool:
        """Its time is measured as think time is, so a busy machine does not cut its work short."""
        allowed, spent = self._seconds_to_exit, time.monotonic() - self._dismissed_at
        if not allowed or spent > allowed + _LONGEST_STARVED_SECONDS:
            return False
        return spent < allowed or not self._meter.is_over(int(spent * 1e9), int(allowed * 1e9))

    def _receive(self, data: bytes) -> None:
        self._json.receive(data)

    def _print(self, text: bytes) -> None:
        self._log.add(text, self.turn)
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
        kind, what = super()._explain()
        ending = self.has_hung_up and self._process.await_end(EXIT_SECONDS)
        self._process.read()
        unfinished = self._json.log_the_rest()
        if ending:
            when = f"during turn {self.turn}" if self._transport else "before it said hello"
            what = f"{ending} {when}"
        advice = self._advice(kind == "timeout", unfinished)
        self.stop()
        log = self._log.quote()
        summary = f"{what}. {advice}The command was `{self.program.command}`."
        summary += sandbox_advice(self.program.sandbox, what + log)
        return Failure(kind, printable(summary + log))

    def _advice(self, timed_out: bool, unfinished: bytes) -> str:
        silent = timed_out or not self._transport
        if silent and unfinished.startswith(b"{"):
            return f"Its last line has no newline: {_FLUSH}. "
        if not self._transport:
            return self._start_up_advice()
        if timed_out and self._json.said_hello and '"action"' in self._log.tail()[-200:]:
            return "An answer is in its log: a message must start its line, on standard output. "
        if timed_out and self._json.said_hello and not self._answered:
            return f"If it did write one, {_FLUSH}; if it is slow, raise move_ms. "
        if timed_out:
            return "Make it think less, between turns too, or raise move_ms. "
        if self._command.exit_code == 0 and self.has_hung_up:
            return "A bot plays match after match: exit only when the referee's messages end. "
        return ""

    def _start_up_advice(self) -> str:
        if self.refusal:
            return f"The nearest thing to one was refused: {self.refusal}. "
        if self.has_hung_up and self._command.exit_code != 0:
            return "Run the command in the bot's folder to see it fail. "
        slow = "" if self.has_hung_up else " If it is slow to start, start_ms must be raised."
        return (
            'A bot speaks first: with a kit, call its run function; without, print {"hello": {}}, '
            f"{_FLUSH}.{slow} "
        )


class BotPool:
    def __init__(self, launching: LaunchOptions, loop: EventLoop) -> None:
        self._launching = launching
        self._loop = loop
        self.kept: dict[ProcessKey, BotProcess] = {}  # the longest unused first

    def build(self, entrant: Entrant) -> Program:
        """Raises `BuildError`."""
        confined = replace(self._launching.sandbox, is_required=entrant.submitted)
        sandbox = confined if entrant.sandboxed else None
        return prepare(entrant.digest, sandbox=sandbox, wheelhouse=self._launching.wheelhouse)

    def launch(self, entrant: Entrant) -> BotProcess:
        """A new process, which is the caller's to stop. Raises `BuildError`."""
        return BotProcess(entrant, self.build(entrant), self._loop, self._launching.start_ms)

    def adopt(self, bot: BotProcess) -> None:
        """Keep a process that has only said hello. If it is one too many, `trim` ends it."""
        if self.kept.setdefault((bot.entrant.id, 0), bot) is bot:
            bot.descriptors.pause()
        else:
            bot.stop()

    def trim(self) -> None:
        self.kill(list(self.kept)[KEPT_PROCESSES:])

    def seat(
        self, entrants: Mapping[int, Entrant], slot: int, keep: Set[int]
    ) -> tuple[dict[int, BotProcess], dict[int, Failure]]:
        """By seat: the processes, some of which may have failed to start, and why any cannot play.

        All other processes are parked. So a bot that plays match after match never is.
        """
        keys = {seat: (each.id, slot) for seat, each in entrants.items()}
        seated = set(keys.values())
        self.park(self.kept.keys() - seated)
        missing = {seat: each for seat, each in entrants.items() if not self._resume(each, slot)}
        excess = len(self.kept) + len(missing) - max(KEPT_PROCESSES, len(entrants))
        spare = sorted(self.kept, key=lambda key: (key in seated, key[0] in keep))
        with self.dismiss(spare[: max(0, excess)]):
            failures = self._start(missing, slot)
        return {seat: self.kept[key] for seat, key in keys.items() if key in self.kept}, failures

    def park(self, keys: Iterable[ProcessKey]) -> None:
        for key in keys:
            self.kept[key].park()

    def dismiss(self, keys: Iterable[ProcessKey]) -> ExitStack:
        """Ask them to exit. Closing the stack sees to it that they have."""
        with ExitStack() as stopping:
            for bot in self._hand_over(keys, stopping):
                bot.dismiss()
            return stopping.pop_all()

    def kill(self, keys: Iterable[ProcessKey]) -> None:
        with ExitStack() as stopping:
            self._hand_over(keys, stopping)

    def _hand_over(self, keys: Iterable[ProcessKey], stopping: ExitStack) -> list[BotProcess]:
        return [stopping.enter_context(self.kept.pop(key)) for key in keys if key in self.kept]

    def _resume(self, entrant: Entrant, slot: int) -> bool:
        """Whether it has a process that has neither ended nor spoken since its last match."""
        key, tried = (entrant.id, slot), self.kept.get((entrant.id, 0))
        if key not in self.kept and tried and not tried.matches:  # so it can serve any slot
            self.kept[key] = self.kept.pop((entrant.id, 0))
        if key not in self.kept:
            return False
        bot = self.kept[key] = self.kept.pop(key)
        bot.resume()
        owner = bot.entrant
        # Its params may have changed, but they reach it with each `start`.
        if (owner.digest, owner.sandboxed) != (entrant.digest, entrant.sandboxed) or bot.failure:
            self.kill([key])
        return key in self.kept

    def _start(self, entrants: Mapping[int, Entrant], slot: int) -> dict[int, Failure]:
        """All at once. Returns the failures by seat."""
        failures = {}
        for seat, entrant in entrants.items():
            try:
                self.kept[entrant.id, slot] = self.launch(entrant)
            except BuildError as error:
                failures[seat] = build_failure(entrant, error)
        for seat, entrant in entrants.items():
            if seat not in failures and (failure := self.kept[entrant.id, slot].await_hello()):
                failures[seat] = failure
        return failures


def build_failure(entrant: Entrant, error: BuildError) -> Failure:
    """Raises `MachineError` if it is not the bot's."""
    if error.missing_tool:
        raise MachineError(f"This machine cannot run {entrant.label}. {error}") from None
    return Failure("crash", str(error))

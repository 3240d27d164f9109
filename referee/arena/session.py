"""The protocol as the referee holds a bot to it: one hello, then one answer a turn, in time."""

from typing import NamedTuple, Protocol

from referee.arena.event_loop import DescriptorSet, EventLoop
from referee.arena.think_time import WallMeter
from referee.arena.transports import BACKLOG_LIMIT, NOT_READING, Transport
from referee.match.actions import Action
from referee.match.live import Failure
from referee.match.messages import Answer, End, Request, Response, Start, TurnMessage
from referee.match.tick_update import SIZE_LIMIT

_MS = 1_000_000
_CATCH_UP_NS = 10_000 * _MS
_LARGEST_NUMBER = 2**31 - 1


class TimedAction(NamedTuple):
    action: Action
    think_us: int = 0


class Player(Protocol):
    """A match is one `start`, an `ask` and an `answer` for each turn, and one `end`."""

    def start(self, start: Start) -> None: ...

    def ask(self, turn: TurnMessage) -> None:
        """Returns at once, so that all free seats think at the same time."""

    def answer(self) -> TimedAction | Failure:
        """Waits for the answer to the last turn. After a failure, only `end` is called."""

    def end(self, end: End) -> None: ...


def backstop_ms(limit_ms: int) -> int:
    """The wall time after which a bot is late, whatever it has been charged."""
    return 10_000 + 50 * limit_ms


class BotSession:
    """A `Player` behind a transport. Trouble between turns is the fault of the next turn."""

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

    def start(self, start: Start) -> None:
        self.turn = 0
        self._move_ms = start.move_ms
        self._let_it_read()
        self._send(start)

    def ask(self, turn: TurnMessage) -> None:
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

    def end(self, end: End) -> None:
        self._send(end)

    def on_hello(self, transport: Transport) -> bool:
        if self._transport or not self._waiting:
            return False
        self._transport = transport
        self.start_up_ms = self._stop_clock() // _MS
        return True

    def on_bad_hello(self, problem: str) -> None:
        self.refusal = problem

    def on_request(self, request: Request) -> None:
        if not isinstance(request, Answer):
            self.on_error("it said hello twice: say it once, at start-up, not for each match")
        elif not self._waiting or request.id != self.turn:
            self.on_error(self._describe_stray(request.id))
        elif (think_ns := self._stop_clock()) > self._limit_ms * _MS > 0:
            self._time_out(f"its answer took {think_ns / _MS:,.1f} ms")
        else:
            self._answered = request.id
            self._reply = TimedAction(request.action, min(think_ns // 1000, _LARGEST_NUMBER))

    def on_error(self, problem: str) -> None:
        self._fail(Failure("crash", problem))

    def on_hang_up(self, how: str) -> None:
        self.has_hung_up |= not self.failure
        self.on_error(how)

    def _explain(self) -> Failure:
        assert self.failure
        return self.failure

    def _send(self, message: Response) -> None:
        if self._transport and not self.failure:
            self._transport.send(message)
            if self._transport.backlog > BACKLOG_LIMIT:
                self.on_error(NOT_READING)

    def _let_it_read(self) -> None:
        """Long ends would pile up for a bot that has had no turn in its last few matches."""
        if self._transport and self._transport.backlog > SIZE_LIMIT:
            give_up_at = self._loop.now() + _CATCH_UP_NS
            while self._transport.backlog and not self.failure and self._loop.now() < give_up_at:
                self._loop.wait()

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
            self.on_error(f"no hello in {self._limit_ms} ms{note}")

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

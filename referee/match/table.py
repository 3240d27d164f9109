"""The table: who must act, what a step does, and when the match is over.

A table does no I/O, and knows nothing of where actions come from. Live play and verification both
drive it, one tick of a virtual clock at a time:

1. `open_turns` gives a turn to each seat that is free and must act. The seat stays in
   `unanswered` until its answer lands.
2. The driver sets `tick` to the next one in which anything lands. It calls `land` or `fault` for
   each answer that lands then, and `land` for each of the `forced_actions`.
3. `close_tick` checks for the end, which two seats can reach in one tick, and moves the clock on.
   So a seat makes at most one step a tick.

In a game that is no race, every answer lands in the tick of its turn. A seat with a fault is not
asked again, and the referee takes its first legal action for it. A seat's messages count only the
ticks of which it heard something, because a gap in the count would betray a hidden step.

The first steps of an open game may be its opening. No seat is asked for them, and they come from
`forced_actions` too.

In a race an answer may land many ticks after its turn, on the table as it then is. A seat that
answers `wait` falls asleep, and wakes when its view differs from the one in that turn. A seat with
a fault, or at the step limit, never wakes. When no answer is on its way and no seat is awake, the
match is over: a stalemate.

`TicTable` adds what is special to the four TIC games, and `OpenTable` plays all others.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Self

from referee.games.tic.actions import Action, Wait
from referee.match.messages import End, Event, Start, TurnMessage
from referee.match.record import (
    Entry,
    Fault,
    FaultKind,
    Header,
    Result,
    competition_ranks,
    payoffs,
)
from referee.match.tick_update import Score


class SeatState:
    __slots__ = (
        *("asleep_on", "bank_us", "faulted", "heard"),
        *("steps", "think_us", "ticks_seen", "turns"),
    )

    def __init__(self, bank_ms: int) -> None:
        self.asleep_on: object = None  # the view
        self.bank_us = bank_ms * 1000
        self.faulted = False
        self.heard: list[Event] = []  # not yet sent
        self.steps = 0
        self.think_us = 0  # of its last answer
        self.ticks_seen = 0
        self.turns = 0

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.heard = self.heard.copy()
        return twin


class Table(ABC):
    def __init__(self, header: Header) -> None:
        self.header = header
        self.rules = header.setting.rules
        self.tick = 0
        self.entries: list[Entry] = []
        self.result: Result | None = None
        self.unanswered: dict[int, tuple[int, TurnMessage]] = {}  # by seat: when asked, and what
        self._seats = [SeatState(header.setting.bank_ms) for _ in range(header.setting.players)]
        self._faulted: tuple[int, ...] = ()

    @abstractmethod
    def open_turns(self) -> dict[int, TurnMessage]:
        """Give a turn to each free seat that must act."""

    @abstractmethod
    def forced_actions(self) -> dict[int, Action]:
        """What the referee must still do in this tick for movers that it does not ask."""

    @abstractmethod
    def land(self, index: int, action: Action, think_us: int) -> None:
        """Take a seat's action in this tick. Raises `IllegalAction` with nothing changed."""

    @abstractmethod
    def scores(self) -> Sequence[Score]: ...

    @abstractmethod
    def _finish_tick(self) -> str | None:
        """Do what is left of the tick, and say why the game itself is over, if it is."""

    @abstractmethod
    def _anyone_can_act(self) -> bool: ...

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.entries = self.entries.copy()
        twin.unanswered = self.unanswered.copy()
        twin._seats = [seat.copy() for seat in self._seats]
        return twin

    def start(self, seat: int) -> Start:
        header, setting = self.header, self.header.setting
        return Start(
            game=setting.game,
            seat=seat,
            players=setting.players,
            seed=header.seeds[seat] if header.seeds else 0,
            move_ms=setting.move_ms,
            clock=setting.clock,
            options=dict(setting.options),
            params=dict(header.params[seat]) if header.params else {},
            tick_ms=setting.tick_ms,
            bank_ms=setting.bank_ms,
        )

    def end(self, seat: int) -> End:
        assert self.result is not None
        result = self.result
        return End(result.ranks, result.scores, result.reason, self._seats[seat].heard)

    def deadline_ms(self, seat: int) -> int:
        """The most think time for the seat's open turn; 0 if there is no deadline."""
        return self.unanswered[seat][1].deadline_ms(self.header.setting.move_ms)

    def is_in_opening(self) -> bool:
        """Whether the steps of this tick are those of the opening."""
        return False

    def has_faulted(self, seat: int) -> bool:
        return self._seats[seat].faulted

    def fault(self, index: int, kind: FaultKind, detail: str) -> None:
        self.unanswered.pop(index, None)
        self._seats[index].faulted = True
        self._faulted = tuple(sorted({*self._faulted, index}))
        self.entries.append(Fault(self.tick, index, kind, detail))

    def ends_by_fault(self) -> bool:
        """Whether faults end the match. Payoffs are played out, or a fault could dodge a loss."""
        return self._has_too_few_seats() and not self.header.setting.by_payoff

    def _has_too_few_seats(self) -> bool:
        return bool(self._faulted) and len(self._seats) - len(self._faulted) <= 1

    def close_tick(self) -> None:
        over = self._finish_tick()
        if reason := "fault" if self.ends_by_fault() else over or self._standstill():
            reason = "fault" if self._has_too_few_seats() else reason
            self.result = self.result_of(self.scores(), reason)
        self.tick += 1

    def result_of(self, scores: Sequence[Score], reason: str) -> Result:
        """Seats with a fault share the last place, whatever their scores."""
        sign = 1 if self.rules.lower_is_better(len(scores)) else -1
        if self.header.setting.by_payoff:
            scores = payoffs(self.header.setting, scores, self._faulted)
        pairs = zip(self._seats, scores, strict=True)
        keys = [(1, 0) if seat.faulted else (0, sign * score) for seat, score in pairs]
        return Result(competition_ranks(keys), tuple(scores), reason)

    def steps_left(self) -> list[int]:
        return [self.rules.step_limit - seat.steps for seat in self._seats]

    def _standstill(self) -> str | None:
        if self.rules.race and (self.unanswered or self._anyone_can_act()):
            return None
        for seat in self._seats:
            if seat.steps >= self.rules.step_limit:
                return "limit"
        return "stalemate" if self.rules.race else None

    def _is_retired(self, seat: SeatState) -> bool:
        return seat.faulted or seat.steps >= self.rules.step_limit

    def _tick_for(self, seat: SeatState) -> int:
        return self.tick if self.rules.race else seat.ticks_seen

    def _bank_ms(self, seat: SeatState) -> int | None:
        return seat.bank_us // 1000 if self.header.setting.bank_ms else None

    def _ask(self, index: int, turn: TurnMessage) -> TurnMessage:
        seat = self._seats[index]
        seat.asleep_on, seat.turns, seat.heard = None, turn.id, []
        self.unanswered[index] = (self.tick, turn)
        return turn

    def _take_answer(self, index: int, action: Action, think_us: int) -> TurnMessage | None:
        """Charge the seat for its answer, and return the turn that it answers, if it had one."""
        if index not in self.unanswered:
            return None
        seat, (_, turn) = self._seats[index], self.unanswered.pop(index)
        seat.think_us = think_us
        if seat.bank_us:
            overtime_us = max(0, think_us - self.header.setting.move_ms * 1000)
            seat.bank_us = max(0, seat.bank_us - overtime_us)
        if self.rules.race and isinstance(action, Wait):
            seat.asleep_on = turn.view if turn.state_json is None else turn.state_json
        return turn

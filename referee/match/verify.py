"""Playing a replay again under the rules."""

from collections.abc import Iterator
from typing import NoReturn

import msgspec

from referee.games.cards import Card
from referee.games.game import IllegalAction
from referee.match.messages import Turn
from referee.match.record import Entry, Fault, Header, Record, Result, Shuffle, Step
from referee.match.replay_file import BadReplay, Line, read_lines
from referee.match.table import Table


class Asked(msgspec.Struct, frozen=True):
    """A seat was given a turn, at this tick of the table's clock."""

    tick: int
    seat: int
    turn: Turn


class Landed(msgspec.Struct, frozen=True):
    """A step or a fault has just been applied to the table."""

    entry: Step | Fault
    answers: Asked | None  # None if the referee acted for the seat


def verify(text: str, source: str) -> Record:
    """The record in a replay's text. Raises `BadReplay` at the first line that is wrong."""
    replay = Replay(text, source)
    for _ in replay.play():
        pass
    return replay.record()


class Replay:
    """Drives a table from a replay's lines. Between the moments of `play`, read `table`."""

    def __init__(self, text: str, source: str) -> None:
        self._source = source
        self._lines = read_lines(text, source)
        self._line_number = 0
        self._entries: list[Entry] = []
        header = self._next_line()
        if not isinstance(header, Header):
            self._refuse("a replay must start with a header")
        self.header: Header = header
        self.table = Table(header, self._read_shuffle)
        self._tick_has_entries = False

    def play(self) -> Iterator[Asked | Landed]:
        yield from self._open_tick()
        line = self._next_line()
        while isinstance(line, Step | Fault):
            yield from self._advance_to(line.tick)
            yield self._land(line)
            line = self._next_line()
        if not isinstance(line, Result):
            self._refuse(f"the rules call for no {type(line).__name__.lower()} here")
        self._check_result(line)
        for number, _ in self._lines:
            raise BadReplay(self._source, number, "there is more after the result")

    def record(self) -> Record:
        """After `play` has run to its end."""
        assert self.table.result is not None
        return Record(self.header, self._entries, self.table.result)

    def _is_absence(self, fault: Fault) -> bool:
        """A fault before any step, from a bot that forfeited or never started."""
        return fault.tick == 0 and fault.kind != "illegal"

    def _advance_to(self, tick: int) -> Iterator[Asked]:
        table = self.table
        if tick < table.tick:
            self._refuse(f"tick {tick} comes after tick {table.tick}")
        if tick > table.tick and self._tick_has_entries:
            self._close_tick()
            if table.result is not None:
                self._refuse(f"the match was over ({table.result.reason}) before tick {tick}")
            yield from self._open_tick()
        if tick == table.tick:
            return
        setting = self.header.setting
        if setting.clock != "race":
            self._refuse(f"the next step must be in tick {table.tick}, not {tick}")
        for seat, (asked, _) in table.unanswered.items():
            if setting.move_ms and tick > asked + setting.delay(setting.move_ms * 1000):
                self._refuse(f"seat {seat} has no step or timeout for its turn in tick {asked}")
        table.tick = tick

    def _open_tick(self) -> Iterator[Asked]:
        for seat, turn in self.table.open_turns().items():
            yield Asked(self.table.tick, seat, turn)

    def _close_tick(self) -> None:
        table = self.table
        if self.header.setting.clock != "race" and not table.spoiled():
            if table.unanswered:
                self._refuse(f"seat {min(table.unanswered)} has no step in tick {table.tick}")
            if table.forced_action() is not None:
                self._refuse(f"seat {table.game.mover} has no step in tick {table.tick}")
        table.close_tick()
        self._tick_has_entries = False

    def _land(self, entry: Step | Fault) -> Landed:
        table, seat = self.table, entry.seat
        if not 0 <= seat < table.game.players:
            self._refuse(f"there is no seat {seat}")
        asked = None
        if seat in table.unanswered:
            tick, turn = table.unanswered[seat]
            asked = Asked(tick, seat, turn)
        self._tick_has_entries = True
        if isinstance(entry, Fault):
            self._land_fault(entry, asked)
        else:
            entry = self._land_step(entry, asked)
        return Landed(entry, asked)

    def _land_fault(self, fault: Fault, asked: Asked | None) -> None:
        if self.table.has_faulted(fault.seat):
            self._refuse(f"seat {fault.seat} already has a fault")
        if asked is None and not self._is_absence(fault):
            self._refuse(f"seat {fault.seat} has no turn to answer in tick {fault.tick}")
        if asked and fault.kind == "timeout" and fault.tick and self.header.setting.move_ms:
            self._check_landing(fault, asked, self.header.setting.move_ms * 1000)
        self._entries.append(fault)
        self.table.fault(fault.seat, fault.kind, fault.detail)

    def _land_step(self, step: Step, asked: Asked | None) -> Step:
        table = self.table
        if asked is None and (step.seat != table.game.mover or table.forced_action() is None):
            self._refuse(f"seat {step.seat} has no turn to answer in tick {step.tick}")
        if step.auto and asked:
            self._refuse(f"the step is marked auto, but seat {step.seat} had a choice")
        if step.auto is False and not asked:
            self._refuse(f"the step is not auto, but seat {step.seat} had no choice")
        if asked and step.think_us is not None:
            self._check_landing(step, asked, step.think_us)
        step = msgspec.structs.replace(step, auto=asked is None)
        self._entries.append(step)
        try:
            outcome = table.land(step.seat, step.action, step.think_us or 0)
        except IllegalAction as rule:
            self._refuse(f"seat {step.seat} may not {step.action}: {rule}")
        if outcome != step.outcome:
            self._refuse(f"the outcome of {step.action} is {outcome}, not {step.outcome}")
        return step

    def _check_landing(self, entry: Step | Fault, asked: Asked, think_us: int) -> None:
        setting = self.header.setting
        if 0 < setting.move_ms * 1000 < think_us:
            self._refuse(f"a think time of {think_us} µs is past the deadline")
        due = asked.tick + setting.delay(think_us)
        if entry.tick != due:
            self._refuse(
                f"{think_us} µs after a turn in tick {asked.tick} is tick {due}, not {entry.tick}"
            )

    def _read_shuffle(self, cards: list[Card]) -> list[Card]:
        line = self._next_line()
        if not isinstance(line, Shuffle):
            self._refuse("the stock is empty, so a shuffle must come here")
        if sorted(line.cards) != sorted(cards):
            self._refuse("the shuffle does not hold the cards of the pile")
        self._entries.append(line)
        return list(line.cards)

    def _check_result(self, claimed: Result) -> None:
        table = self.table
        self._close_tick()
        if table.result is None:
            self._refuse("the match is not over yet")
        for part in ("reason", "scores", "ranks"):
            found, expected = getattr(claimed, part), getattr(table.result, part)
            if found != expected:
                self._refuse(f"the {part} should be {expected}, not {found}")

    def _next_line(self) -> Line:
        self._line_number, line = next(self._lines, (self._line_number + 1, None))
        if line is None:
            self._refuse("the file ends before the match's result. Is it cut short?")
        return line

    def _refuse(self, problem: str) -> NoReturn:
        raise BadReplay(self._source, self._line_number, problem)

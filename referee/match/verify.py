"""Playing a replay again on the table, to check it or to show it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NoReturn

import msgspec
from msgspec.structs import replace

from referee.errors import InputError
from referee.match.actions import Resign
from referee.match.conditions import GameRegistry, MatchConditions
from referee.match.engine import Engine, PythonEngine
from referee.match.live import choose_opening
from referee.match.messages import TurnMessage
from referee.match.record import Entry, Fault, Header, Record, Result, Shuffle, Step
from referee.match.replay_file import LINE_KEYS, BadReplay, ReplayLine, read_lines
from referee.match.table import Table
from referee.match.tick_update import (
    InvalidGameOutput,
    RefusedMove,
    SeatMove,
    TickUpdate,
    check_position,
)
from referee.rules.game import GameError, IllegalAction
from referee.rules.spec import GameSpec, OptionValue


class Asked(msgspec.Struct, frozen=True):
    """A seat was given a turn, at this tick of the table's clock."""

    tick: int
    seat: int
    turn: TurnMessage


class Landed(msgspec.Struct, frozen=True):
    """A step or a fault has just been applied to the table."""

    entry: Step | Fault
    answers: Asked | None  # None if the referee acted for the seat
    is_opening: bool = False
    is_sealed: bool = False  # it was applied together with the next one


def verify(text: str, source: str, games: GameRegistry, rules: Engine | None = None) -> Record:
    """The record in a replay's text. Raises `BadReplay` at the first line that is wrong.

    A game that is not built in needs its `rules`: a file never chooses code to run.
    """
    replay = Replay(text, source, games, rules, needs_rules=True)
    for _ in replay.play():
        pass
    return replay.record()


def read_header(text: str, source: str, games: GameRegistry) -> Header:
    """For one who must find the rules before verifying."""
    number, line = next(read_lines(text, source, games), (1, None))
    if not isinstance(line, Header):
        raise BadReplay(source, number, "a replay must start with a header")
    return line


class Replay:
    """Drives a table from a replay's lines. Between the moments of `play`, read `table`.

    Without `rules`, the file's positions stand in for the game. Sealed steps are `Landed` only once
    their whole tick is applied.
    """

    def __init__(
        self,
        text: str,
        source: str,
        games: GameRegistry,
        rules: Engine | None = None,
        *,
        needs_rules: bool = False,
    ) -> None:
        self._source, self._games = source, games
        self._lines = read_lines(text, source, games)
        self._line_number = 0
        self._entries: list[Entry] = []
        self._unchecked: list[tuple[int, Landed]] = []  # of this tick, with their line numbers
        self._tick_has_entries = False
        header = self._next_line()
        if not isinstance(header, Header):
            self._refuse("a replay must start with a header")
        self.header: Header = header
        if rules is None and (needs_rules or header.moves_only):
            rules = self._built_in_rules()
        setting = self._setting_under(rules) if rules else header.setting
        if rules and (setting.opening_moves or setting.opening):
            self._check_opening(rules, setting)
        self._engine = _RecordedEngine(setting.rules, rules, header.moves_only, self._refuse)
        self._engine.is_built_in = bool(setting.built_in)
        if header.keeps_positions:
            self._take_position(self._next_line())
        with self._checking():
            unrecorded = replace(header, setting=setting, moves_only=True)
            engine = PythonEngine(setting.hooks) if header.deck else self._engine
            self.table = Table(unrecorded, engine, self._read_shuffle)

    def play(self) -> Iterator[Asked | Landed]:
        with self._checking():
            yield from self._open_tick()
            while not isinstance(line := self._next_line(), Result):
                if isinstance(line, Step | Fault):
                    yield from self._advance_to(line.tick)
                    yield from self._land(line)
                else:
                    self._take_position(line)
                    yield from self._close_tick()
                    yield from self._open_tick()
            if self.table.result is None:
                yield from self._close_tick()
        self._check_result(line)
        for number, _ in self._lines:
            raise BadReplay(self._source, number, "there is more after the result")

    def record(self) -> Record:
        """After `play` has run to its end."""
        assert self.table.result is not None
        return Record(self.header, self._entries, self.table.result)

    def _built_in_rules(self) -> Engine:
        setting = self.header.setting
        if setting.declaration:
            moves_only = self.header.moves_only
            why = "keeps only the moves, so it" if moves_only else "cannot be checked: it"
            raise InputError(
                f"{self._source} {why} needs the rules of {setting.game}. Name them with --game."
            )
        return PythonEngine(setting.hooks)

    def _setting_under(self, rules: Engine) -> MatchConditions:
        """What the file declares of the game counts for nothing beside the rules."""
        was, name = self.header.setting, rules.declaration.name
        if name != was.game:
            raise InputError(f"{self._source} is a match of {was.game}, not of {name}.")
        clock = was.clock, was.tick_ms, was.move_ms, was.bank_ms
        scoring = was.scoring, was.score_range
        try:
            setting = self._games.conditions(
                rules.declaration, was.players, was.options, *clock, *scoring
            )
            setting = setting.with_time_control(was.tc).with_adjudication(
                was.resign_at, was.draw_at
            )
            return setting.with_openings(was.opening_moves, was.book, 0, was.opening)
        except InputError as error:
            self._refuse(str(error))

    def _check_opening(self, rules: Engine, setting: MatchConditions) -> None:
        """A random one is drawn again. A book is not in the file: its line need only be legal."""
        asked = setting if setting.book else replace(setting, opening=())
        moves, problem = choose_opening(rules, asked, self.header.game_seed)
        if moves != setting.opening:
            self._refuse(
                f"in the opening, {problem}"
                if setting.book
                else f"the opening of this deal is {list(moves)}, not {list(setting.opening)}"
            )

    @contextmanager
    def _checking(self) -> Iterator[None]:
        try:
            yield
        except GameError as error:
            if self._engine.rules:
                raise
            self._refuse(error.problem.message)

    def _take_position(self, line: ReplayLine) -> None:
        if not isinstance(line, TickUpdate) or self.header.moves_only:
            self._refuse(f"the rules call for no {LINE_KEYS[type(line)]} here")
        self._engine.recorded = line
        self._entries.append(line)

    def _advance_to(self, tick: int) -> Iterator[Asked | Landed]:
        table, setting = self.table, self.table.header.setting
        if tick < table.tick:
            self._refuse(f"tick {tick} comes after tick {table.tick}")
        if tick > table.tick and self._tick_has_entries:
            yield from self._close_tick()
            yield from self._open_tick()
        if table.result is not None:
            self._refuse(f"the match was over ({table.result.reason}) before tick {tick}")
        if tick == table.tick:
            return
        if setting.clock != "race":
            self._refuse(f"the next step must be in tick {table.tick}, not {tick}")
        for seat, (asked, _) in table.unanswered.items():
            deadline_us = table.deadline_ms(seat) * 1000
            if deadline_us and tick > asked + setting.delay(deadline_us):
                self._refuse(f"seat {seat} has no step or timeout for its turn in tick {asked}")
        table.tick = tick

    def _open_tick(self) -> Iterator[Asked]:
        if self.table.result is None:
            for seat, turn in self.table.open_turns().items():
                yield Asked(self.table.tick, seat, turn)

    def _close_tick(self) -> Iterator[Landed]:
        table = self.table
        must_act = table.header.setting.clock != "race" and not table.ends_early
        if must_act and (missing := table.unanswered or table.forced_actions()):
            self._refuse(f"seat {min(missing)} has no step in tick {table.tick}")
        before = len(table.entries)
        if table.result is None:
            table.close_tick()
        if self._engine.recorded:
            self._refuse("the rules call for no position here")
        self._tick_has_entries = False
        yield from self._check_outcomes(before)

    def _land(self, entry: Step | Fault) -> Iterator[Landed]:
        table, seat = self.table, entry.seat
        if not 0 <= seat < len(self.header.bots):
            self._refuse(f"there is no seat {seat}")
        asked = None
        if seat in table.unanswered:
            tick, turn = table.unanswered[seat]
            asked = Asked(tick, seat, turn)
        self._tick_has_entries = True
        before = len(table.entries)
        number = self._line_number
        if isinstance(entry, Fault):
            self._land_fault(entry, asked)
        else:
            entry = self._land_step(entry, asked)
        is_opening = isinstance(entry, Step) and bool(table.opening)
        self._unchecked.append((number, Landed(entry, asked, is_opening)))
        if self.header.setting.hooks.applies_on_landing:
            yield from self._check_outcomes(before)

    def _check_outcomes(self, since: int) -> Iterator[Landed]:
        """Of the steps that the table has applied since it had that many entries."""
        applied = {e.seat: e.outcome for e in self.table.entries[since:] if isinstance(e, Step)}
        unchecked, self._unchecked = self._unchecked, []
        for number, landed in unchecked:
            if isinstance(step := landed.entry, Step):
                outcome = applied.get(step.seat, "none, as the match has ended")
                outcome = "ok" if isinstance(step.action, Resign) else outcome
                if outcome != step.outcome:
                    problem = f"the outcome of {step.action} is {outcome}, not {step.outcome}"
                    raise BadReplay(self._source, number, problem)
            yield landed if number == unchecked[-1][0] else replace(landed, is_sealed=True)

    def _land_fault(self, fault: Fault, asked: Asked | None) -> None:
        if fault.seat in self.table.faulted:
            self._refuse(f"seat {fault.seat} already has a fault")
        is_absence = fault.tick == 0 and fault.kind != "illegal"  # it forfeited, or never started
        if asked is None and not is_absence:
            self._refuse(f"seat {fault.seat} has no turn to answer in tick {fault.tick}")
        is_timeout = fault.kind == "timeout" and fault.tick
        if asked and is_timeout and (deadline_ms := self.table.deadline_ms(fault.seat)):
            self._check_landing(fault, asked, deadline_ms * 1000)
        self._entries.append(fault)
        self.table.fault(fault.seat, fault.kind, fault.detail)

    def _land_step(self, step: Step, asked: Asked | None) -> Step:
        table = self.table
        if asked is None and step.seat not in table.forced_actions():
            self._refuse(f"seat {step.seat} has no turn to answer in tick {step.tick}")
        if step.auto and asked:
            self._refuse(f"the step is marked auto, but seat {step.seat} had a choice")
        if step.auto is False and not asked:
            self._refuse(f"the step is not auto, but seat {step.seat} had no choice")
        if asked and step.think_us is not None:
            self._check_landing(step, asked, step.think_us)
        step = replace(step, auto=asked is None)
        self._entries.append(step)
        try:
            table.land(step.seat, step.action, step.think_us or 0, step.evaluation)
        except IllegalAction as rule:
            self._refuse(f"seat {step.seat} may not {step.action}: {rule}")
        return step

    def _check_landing(self, entry: Step | Fault, asked: Asked, think_us: int) -> None:
        if 0 < self.table.deadline_ms(entry.seat) * 1000 < think_us:
            self._refuse(f"a think time of {think_us} µs is past the deadline")
        due = asked.tick + self.table.header.setting.delay(think_us)
        if entry.tick != due:
            self._refuse(
                f"{think_us} µs after a turn in tick {asked.tick} is tick {due}, not {entry.tick}"
            )

    def _read_shuffle(self, cards: list[int], _nth: int) -> list[int]:
        line = self._next_line()
        if not isinstance(line, Shuffle):
            self._refuse("the stock is empty, so a shuffle must come here")
        if sorted(line.cards) != sorted(cards):
            self._refuse("the shuffle does not hold the cards of the pile")
        self._entries.append(line)
        return list(line.cards)

    def _check_result(self, claimed: Result) -> None:
        table = self.table
        if table.result is None:
            self._refuse("the match is not over yet")
        for part in ("reason", "scores", "ranks"):
            found, expected = getattr(claimed, part), getattr(table.result, part)
            if found != expected:
                self._refuse(f"the {part} should be {expected}, not {found}")

    def _next_line(self) -> ReplayLine:
        self._line_number, line = next(self._lines, (self._line_number + 1, None))
        if line is None:
            self._refuse("the file ends before the match's result. Is it cut short?")
        return line

    def _refuse(self, problem: str, seat: int | None = None) -> NoReturn:
        """The replay is wrong at this seat's step, or else at its latest line."""
        lines = [number for number, landed in self._unchecked if landed.entry.seat == seat]
        raise BadReplay(self._source, max(lines, default=self._line_number), problem) from None


class _RecordedEngine(msgspec.Struct):
    """An `Engine` for a replay. Set `recorded` to each position of the file before it is due."""

    declaration: GameSpec
    rules: Engine | None
    moves_only: bool
    refuse: Callable[..., NoReturn]
    recorded: TickUpdate | None = None
    players: int = 0
    is_built_in: bool = False

    def start(self, players: int, options: Mapping[str, OptionValue], seed: str) -> TickUpdate:
        self.players = players
        return self._answer(self.rules.start(players, options, seed) if self.rules else None, 0)

    def play(self, moves: Sequence[SeatMove], faulted: Sequence[int]) -> TickUpdate:
        true = self.rules.play(moves, faulted) if self.rules else None
        if isinstance(true, RefusedMove):
            self.refuse(f"the game refuses the move: {true.why}", true.seat)
        return self._answer(true, len(moves))

    def _answer(self, true: TickUpdate | None, move_count: int) -> TickUpdate:
        if true and self.moves_only:
            return true
        recorded, self.recorded = self.recorded, None
        if recorded is None:
            self.refuse("a position must come here")
        try:
            check_position(recorded, self.players, move_count)
        except InvalidGameOutput as nonsense:
            self.refuse(f"the position is wrong: {nonsense}")
        for part in TickUpdate.__struct_fields__ if true else ():
            if part in ("captions", "pictures") and not getattr(recorded, part):
                continue  # a replay before format 5 has none
            if part == "captions" and self.is_built_in:
                continue  # a later release may word them better, and shows its own
            found = msgspec.json.encode(getattr(recorded, part))
            expected = msgspec.json.encode(getattr(true, part))
            if found != expected and msgspec.json.decode(found) != msgspec.json.decode(expected):
                self.refuse(f"the position's {part} should be {expected.decode()[:500]}")
        return true or recorded

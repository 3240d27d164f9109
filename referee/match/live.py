"""A match in play: a discrete-event simulation of answers landing on the table.

All free seats are asked at once. Each answer is queued for the tick in which it lands, which in a
race depends on its think time. Only when every open turn has an answer does the clock jump to the
earliest of them. So nothing waits for a tick to pass, and the referee's own speed decides nothing.
Answers that land together are taken in an order drawn from the deal, never in that of arrival.
"""

import copy
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple, Self

from msgspec.structs import replace

from referee.errors import InputError, suggest
from referee.match import time_control
from referee.match.actions import Action, Move, describe_illegal, move_from_text
from referee.match.adjudication import Evaluation
from referee.match.conditions import MatchConditions
from referee.match.engine import Engine, PythonEngine
from referee.match.messages import TurnMessage
from referee.match.record import FaultKind, Header, Record
from referee.match.table import Table
from referee.match.tick_update import RefusedMove, SeatMove
from referee.match.time_control import TimeControl
from referee.rules.game import GameError, IllegalAction
from referee.seeds import Seed, SeededRandom

_DRAWS = 100  # of a random opening, before the longest of them has to do


class Failure(NamedTuple):
    """What a seat gave in place of an action."""

    kind: FaultKind
    detail: str


def deal_header(
    setting: MatchConditions,
    deal: Seed,
    bots: Sequence[str],
    versions: Sequence[int] = (),
    params: Sequence[dict[str, str]] = (),
) -> Header:
    cards = setting.hooks.recorded_deck
    deck = tuple(deal.shuffled(cards, "deck")) if cards else ()
    game_seed = "" if deck else deal.derive("game").key[:16].hex()
    seeds = tuple(deal.number(2**31, "bot", seat) for seat in range(setting.players))
    header = Header(setting, tuple(bots), deck, tuple(versions), seeds, tuple(params), game_seed)
    clocks = tuple(_time_control(setting, own) for own in params or [{}] * setting.players)
    return replace(header, time_controls=clocks) if any(clocks) else header


def _time_control(setting: MatchConditions, params: Mapping[str, str]) -> TimeControl | None:
    for text in filter(None, (params.get(time_control.PARAMETER), setting.tc)):
        with suppress(InputError):  # a stored entrant's parameter may mean something else
            return TimeControl.parse(text)
    return None


class _Landing(NamedTuple):
    tick: int
    what: Action | Failure
    think_us: int
    evaluation: Evaluation | None = None


class Match:
    """Call `next_turns`, give an `answer` or a `fail` for each, and repeat until there are none.

    Making one, and `next_turns`, raise `GameError` if the game breaks.
    """

    def __init__(
        self,
        header: Header,
        deal: Seed,
        absent: Mapping[int, Failure] | None = None,
        engine: Engine | None = None,
    ) -> None:
        """`absent` seats have a fault before the first step: they forfeit or did not start."""
        setting = header.setting
        assert engine or setting.built_in, "a game that is not built in needs its engine"
        engine = engine or PythonEngine(setting.hooks)
        if setting.opening_moves or setting.opening:
            opening = choose_opening(engine, setting, header.game_seed).moves
            header = replace(header, setting=replace(setting, opening=opening))
        self.table = Table(header, engine, partial(_reshuffle, deal))
        self._setting = header.setting
        self._deal = deal
        self._has_absences = bool(absent)
        self._landings: dict[int, _Landing] = {}
        for seat, failure in sorted((absent or {}).items()):
            self.table.fault(seat, *failure)
        if self.table.ends_early:
            self.table.close_tick()

    def copy(self, chance: Seed | None = None) -> Self:
        """A twin. With `chance`, what is still to be drawn in it comes from that seed."""
        twin = copy.copy(self)
        twin.table = table = self.table.copy()
        twin._landings = self._landings.copy()
        if chance:
            twin._deal, table.reshuffle = chance, partial(_reshuffle, chance)
            if not table.header.deck:
                table.game.random.setstate(SeededRandom(chance.derive("game")).getstate())
        return twin

    def next_turns(self) -> dict[int, TurnMessage]:
        """Run the clock until seats must be asked, and return their turns by seat."""
        table = self.table
        assert len(self._landings) == len(table.unanswered), "a turn is still open"
        while table.result is None:
            if turns := table.open_turns():
                return turns
            self._land_earliest()
            for seat, action in table.forced_actions().items():
                table.land(seat, action, 0)
            table.close_tick()
            if len(self._landings) > len(table.unanswered):  # the table has withdrawn a turn
                self._landings = {seat: self._landings[seat] for seat in table.unanswered}
        return {}

    def answer(
        self, seat: int, action: Action, think_us: int = 0, evaluation: Evaluation | None = None
    ) -> None:
        tick = self.table.tick + self._setting.delay(think_us)
        self._landings[seat] = _Landing(tick, action, think_us, evaluation)

    def fail(self, seat: int, failure: Failure) -> None:
        """A timeout lands at the deadline. A crash lands at once, so no race can outrun it."""
        think_us = self.table.deadline_ms(seat) * 1000 if failure.kind == "timeout" else 0
        tick = self.table.tick + self._setting.delay(think_us)
        self._landings[seat] = _Landing(tick, failure, think_us)

    def record(self) -> Record:
        assert self.table.result is not None
        return Record(self.table.header, self.table.entries, self.table.result)

    def _land_earliest(self) -> None:
        if not self._landings:
            return
        table = self.table
        seats = list(self._landings)
        if self._setting.clock == "race":  # or else all land at once
            if table.tick or not self._has_absences:  # whose faults have landed in tick 0
                table.tick = min([landing.tick for landing in self._landings.values()])
            seats = [seat for seat in seats if self._landings[seat].tick == table.tick]
        if len(seats) > 1:
            order = self._deal.shuffled(range(self._setting.players), "order", table.tick)
            seats.sort(key=order.index)
        for seat in seats:
            _, what, think_us, evaluation = self._landings.pop(seat)
            if isinstance(what, Failure):
                table.fault(seat, *what)
                continue
            try:
                table.land(seat, what, think_us, evaluation)
            except IllegalAction as rule:
                table.fault(seat, "illegal", describe_illegal(what, str(rule)))


def _reshuffle(deal: Seed, cards: list[int], nth: int) -> list[int]:
    return deal.shuffled(cards, "reshuffle", nth)


class TriedOpening(NamedTuple):
    moves: tuple[str, ...]  # the text of as many as could be played
    problem: str = ""  # why there are no more


def choose_opening(engine: Engine, setting: MatchConditions, game_seed: str) -> TriedOpening:
    """`setting.opening` as far as this deal allows it, or without one a random opening.

    Its moves are tried on the game before the table is set, since a program cannot take one back.
    """
    if line := setting.opening:
        return _try(engine, setting, game_seed, len(line), lambda made, _: line[made])
    chance, longest = SeededRandom(Seed(game_seed.encode()).derive("opening")), TriedOpening(())
    for _ in range(_DRAWS if setting.opening_moves else 0):
        tried = _try(
            engine,
            setting,
            game_seed,
            setting.opening_moves,
            lambda _, legal: chance.choice(legal).text,
        )
        if not tried.problem:
            return tried
        longest = max(tried, longest, key=lambda one: len(one.moves))
    return longest


def _try(
    engine: Engine,
    setting: MatchConditions,
    game_seed: str,
    length: int,
    choose: Callable[[int, Sequence[Move]], str],
) -> TriedOpening:
    """Seats that move at once all do so, in the order of their numbers."""
    made: list[str] = []
    steps, rules = Counter[int](), setting.rules

    def stop(problem: str) -> TriedOpening:
        return TriedOpening(tuple(made), problem)

    def named(place: int, move: Move) -> str:
        return f"move {len(made) + place + 1}, {move.text!r:.80},"

    try:
        turns = engine.start(setting.players, setting.options, game_seed).turns
        while len(made) < length:
            if not turns:
                return stop("the match is over before any move")
            if setting.opening and len(made) + len(turns) > length:
                return stop(f"{len(turns)} seats move at once here, and each needs a move")
            moves: dict[int, Move] = {}
            for place, turn in enumerate(turns):
                legal = [*map(Move, turn.legal)]
                move = moves[turn.seat] = move_from_text(choose(len(made) + place, legal), legal)
                if move not in legal and not rules.free_moves:
                    hint = suggest(move.text[:80], map(str, legal[:1000])).removesuffix(".")
                    return stop(f"{named(place, move)} is not legal. {hint}")
            answer = engine.play([SeatMove(seat, one.value) for seat, one in moves.items()], ())
            if isinstance(answer, RefusedMove):
                return stop(f"the game refuses move {len(made) + 1}: {answer.why}")
            steps.update(moves.keys())
            if answer.end or max(steps.values()) >= rules.step_limit:
                return stop(f"{named(place, move)} ends the match")
            made += map(str, moves.values())
            turns = answer.turns
    except GameError as error:  # which no bot has caused
        message = f"in an opening, after {made!r:.300}: " * bool(made) + error.problem.message
        problem = replace(error.problem, message=message, seats=(), moves=())
        raise GameError(error.game, problem) from error.__cause__
    return TriedOpening(tuple(made))

"""The table of an open game.

The moves that land in a tick wait until it closes. Then they go to the engine together, and only
after its answer does any seat hear of them: that is what seals them.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import msgspec
from msgspec.structs import replace

from referee.games.tic.actions import LONGEST_MOVE, WAIT, Action, Move, describe_illegal
from referee.match.engine import Engine, PythonEngine
from referee.match.messages import NO_CARDS, End, Event, TurnMessage
from referee.match.record import REPLAY_LIMIT, Header, Step
from referee.match.table import Table
from referee.match.tick_update import (
    NO_VIEW,
    SIZE_LIMIT,
    MoverTurn,
    RefusedMove,
    Score,
    SeatMove,
    TickUpdate,
)
from referee.rules import IllegalAction
from referee.rules.game import GameError, GameProblem
from referee.rules.spec import LARGEST_PAYOFF

_encode = msgspec.json.Encoder().encode
_ENVELOPE = 200  # more bytes than a turn has beside its state, events and legal moves


class _LandedMove(NamedTuple):
    seat: int
    action: Action
    think_us: int
    turn: TurnMessage | None  # None if the referee acts for the seat


class OpenTable(Table):
    def __init__(self, header: Header, engine: Engine) -> None:
        super().__init__(header)
        self.engine = engine
        self.states = [NO_VIEW] * header.setting.players  # by seat: its latest view, as JSON
        self._landed: list[_LandedMove] = []  # in this tick
        self._faults_told = 0
        self._opening = header.setting.opening  # what is left of it
        self._scores: Sequence[Score] = [0] * header.setting.players
        self._recorded_bytes = 0
        try:
            first = engine.start(header.setting.players, header.setting.options, header.game_seed)
        except GameError as error:
            raise self._blame(error.problem) from error.__cause__
        self._take(first)

    def copy(self) -> Self:
        assert isinstance(self.engine, PythonEngine), "a program's match cannot be copied"
        twin = super().copy()
        twin.engine = self.engine.copy()
        twin.states, twin._landed = self.states.copy(), self._landed.copy()
        return twin

    def open_turns(self) -> dict[int, TurnMessage]:
        turns = {}
        for mover in () if self._opening else self.position.turns:
            if mover.seat in self.unanswered or not self._can_act(mover):
                continue
            seat = self._seats[mover.seat]
            legal: list[Action] = list(map(Move, mover.legal))
            if self.rules.race:
                legal.append(WAIT)
            if not _fits(mover.state, seat.heard, legal):
                raise self._error(f"the turn of seat {mover.seat} is over the limit of 1 MiB")
            turn = TurnMessage(
                seat.turns + 1,
                self._tick_for(seat),
                NO_CARDS,
                seat.heard,
                legal,
                seat.think_us,
                self._bank_ms(seat),
                mover.state,
            )
            turns[mover.seat] = self._ask(mover.seat, turn)
        return turns

    def forced_actions(self) -> dict[int, Action]:
        if self.rules.race or not (self._faulted or self._opening) or self.ends_by_fault():
            return {}
        turns, done = self.position.turns, {landed.seat for landed in self._landed}
        moves = {turn.seat: turn.legal[0] for turn in turns if turn.seat in self._faulted}
        if self._opening:
            moves = {turn.seat: move for turn, move in zip(turns, self._opening, strict=False)}
            is_listed = all(moves.get(turn.seat) in turn.legal for turn in turns)
            if len(moves) < len(turns) or not (is_listed or self.rules.free_moves):
                raise self._error(f"its opening cannot go on with {self._opening[0]!r:.80}")
        return {seat: Move(move) for seat, move in moves.items() if seat not in done}

    def is_in_opening(self) -> bool:
        return bool(self._opening)

    def land(self, index: int, action: Action, think_us: int) -> None:
        if index not in self.unanswered:
            if action != (forced := self.forced_actions().get(index)):
                raise IllegalAction(
                    f"the opening has {forced} here"
                    if self._opening
                    else "the referee plays the first legal move for a seat with a fault"
                )
        elif action not in self.unanswered[index][1].legal:
            if not (self.rules.free_moves and isinstance(action, Move)):
                raise IllegalAction("it is not among the legal moves of the turn")
            if len(action.text) > LONGEST_MOVE:
                raise IllegalAction(f"a move has at most {LONGEST_MOVE:,} characters")
        turn = self._take_answer(index, action, think_us)
        self._landed.append(_LandedMove(index, action, think_us, turn))

    def scores(self) -> Sequence[Score]:
        return self._scores

    def shown_to(self, watcher: int, seat: int, action: Action) -> Action | None:
        """What `watcher` heard of a seat's action in the tick that closed last."""
        if watcher == seat:
            return action
        if action == WAIT:
            return None
        for shown in self.position.shown:
            if (shown.watcher, shown.seat) == (watcher, seat):
                return None if shown.move is None else Move(shown.move)
        return None if self.rules.hidden_moves else action

    def end(self, seat: int) -> End:
        end, state = super().end(seat), self.states[seat]
        events = end.events
        while events and not _fits(state, events, []):  # as for a seat that was long out of play
            events = events[len(events) // 8 + 1 :]
        return replace(end, events=events, state_json=state)

    def _can_act(self, mover: MoverTurn) -> bool:
        seat = self._seats[mover.seat]
        return not self._is_retired(seat) and mover.state != seat.asleep_on

    def _anyone_can_act(self) -> bool:
        return any(map(self._can_act, self.position.turns))

    def _finish_tick(self) -> str | None:
        while self.position.end is None and not self.ends_by_fault():
            moves = [
                SeatMove(seat, action.text)
                for seat, action, _, _ in self._landed
                if isinstance(action, Move)
            ]
            # For payoffs no seat drops out, since a game might let it leave its losses behind.
            # Nor does one in the opening, which must be the same in every seating.
            dropped = () if self.header.setting.by_payoff or self._opening else self._faulted
            if not moves and self._faults_told == len(dropped):
                self._announce(TickUpdate())
                break
            try:
                answer = self.engine.play(moves, dropped)
            except GameError as error:
                raise self._blame(error.problem) from error.__cause__
            if isinstance(answer, RefusedMove):
                self._refuse(answer)
                continue
            self._faults_told = len(dropped)
            self._opening = self._opening[len(moves) :]
            self._take(answer)
            break
        self._landed = []
        return self.position.end.reason if self.position.end else None

    def _refuse(self, refused: RefusedMove) -> None:
        """Give the seat its fault, and put the move that the referee makes for it in its place."""
        found = [each for each in self._landed if each.seat == refused.seat and each.action != WAIT]
        if not found or not self.rules.free_moves:
            why = "made no move" if self.rules.free_moves else "made a legal move"
            raise self._blame(
                GameProblem(f"it answered illegal for seat {refused.seat}, which {why}")
            )
        (landed,) = found
        if landed.turn is None or landed.action in landed.turn.legal:
            problem = f"it refused a move that it had listed: {refused.why}"
            raise self._blame(GameProblem(problem, seats=(refused.seat,)))
        self.fault(refused.seat, "illegal", describe_illegal(landed.action, refused.why))
        place = self._landed.index(landed)
        instead = (
            [] if self.rules.race else [_LandedMove(landed.seat, landed.turn.legal[0], 0, None)]
        )
        self._landed[place : place + 1] = instead

    def _take(self, position: TickUpdate) -> None:
        self.position = position
        self._announce(position)
        if position.views:
            self.states = list(position.views)
        for mover in position.turns:
            self.states[mover.seat] = mover.state
        if scores := position.end.scores if position.end else position.scores:
            self._scores = scores
            if self.header.setting.by_payoff and max(map(abs, scores)) > LARGEST_PAYOFF:
                raise self._blame(GameProblem(f"a payoff must lie within ±{LARGEST_PAYOFF:g}"))
        if self.unanswered:  # one that has left the movers loses its move in flight
            movers = {mover.seat for mover in position.turns}
            self.unanswered = {
                seat: self.unanswered[seat] for seat in self.unanswered if seat in movers
            }
        if not self.header.moves_only:
            self._record(position)

    def _announce(self, news: TickUpdate) -> None:
        """Record the steps of this tick, and give each seat its part of the news."""
        steps, remaining = [], iter(news.outcomes)
        for seat, action, think_us, turn in self._landed:
            outcome = "ok" if action == WAIT else next(remaining, "ok")
            steps.append(Step(self.tick, seat, action, outcome, turn is None, think_us))
            self._seats[seat].steps += 1
        self.entries += steps
        for index, state in enumerate(self._seats):
            tick, heard = self._tick_for(state), state.heard
            before = len(heard)
            for step in steps:
                if (shown := self.shown_to(index, step.seat, step.action)) is not None:
                    heard.append(Event(tick, step.seat, shown, step.outcome))
            for tell in news.tell:
                if tell.seat == index:
                    heard.append(Event(tick, index, None, "", tell.value))
            if steps and len(heard) > before:
                state.ticks_seen += 1

    def _record(self, position: TickUpdate) -> None:
        self.entries.append(position)
        self._recorded_bytes += len(_encode(position))
        if self._recorded_bytes > REPLAY_LIMIT:  # no replay could hold them, so free the memory
            self.header = replace(self.header, moves_only=True)
            self.entries = [entry for entry in self.entries if not isinstance(entry, TickUpdate)]

    def _error(self, message: str) -> GameError:
        """For a position that cannot be used: it names the moves that led to it."""
        steps = [entry for entry in self.entries if isinstance(entry, Step) and not entry.auto]
        last = [step for step in steps if step.tick == self.tick - 1]
        seats, moves = tuple(step.seat for step in last), tuple(str(step.action) for step in last)
        return GameError(self.rules.name, GameProblem(message, seats=seats, moves=moves))

    def _blame(self, problem: GameProblem) -> GameError:
        """Add whose moves were being applied: all that bots chose, unless the game says which."""
        chosen = [each for each in self._landed if each.turn and each.action != WAIT]
        chosen = [each for each in chosen if each.seat in problem.seats or not problem.seats]
        seats, moves = (
            tuple(each.seat for each in chosen),
            tuple(str(each.action) for each in chosen),
        )
        return GameError(self.rules.name, replace(problem, seats=seats, moves=moves))


def _fits(state: msgspec.Raw, events: list[Event], legal: list[Action]) -> bool:
    return len(_encode((state, events, legal))) + _ENVELOPE <= SIZE_LIMIT

"""The table: who must act, what a step does, and when the match is over.

A table does no I/O, and knows nothing of where actions come from. Live play and verification both
drive it, one tick of a virtual clock at a time:

1. `open_turns` gives a turn to each seat that is free and must act. The seat stays in
   `unanswered` until its answer lands.
2. The driver sets `tick` to the next one in which anything lands. It calls `land` or `fault` for
   each answer that lands then, and `land` for each of the `forced_actions`.
3. `close_tick` gives the engine the moves that have landed, and only after its answer does any seat
   hear of them: that is what seals them. It then checks for the end, which two seats can reach in
   one tick, and moves the clock on. So a seat makes at most one step a tick.

In a game that is no race, every answer lands in the tick of its turn. A seat with a fault is not
asked again, and the referee takes its first legal action for it. So too for one that resigns, and
the others hear of neither. A seat's messages count only the ticks of which it heard something,
because a gap in the count would betray a hidden step. For the same reason it knows another seat's
clock only as of the last step of that seat which it heard.

The first steps of a match may be its opening. No seat is asked for them, and they come from
`forced_actions` too.

In a race an answer may land many ticks after its turn, on the table as it then is. A seat that
answers `wait` falls asleep, and wakes when its view differs from the one in that turn. A seat with
a fault, or at the step limit, never wakes. When no answer is on its way and no seat is awake, the
match is over: a stalemate.

A built-in game may depart from this in four ways, which `Game` explains: `typed_messages`,
`applies_on_landing`, `recorded_deck` and `skips_forced_turns`.
"""

import copy
from collections.abc import Callable, Sequence
from typing import Any, Self

import msgspec
from msgspec.structs import replace

from referee.match.actions import (
    SHORT_MOVE,
    WAIT,
    Action,
    Move,
    Resign,
    Wait,
    describe_illegal,
    encode_action,
    move_from_text,
    why_not_allowed,
)
from referee.match.adjudication import ADJUDICATED, Adjudicator, Evaluation
from referee.match.engine import Engine, PythonEngine
from referee.match.messages import End, Event, Start, Turn, TurnMessage
from referee.match.record import (
    REPLAY_LIMIT,
    RESIGNED,
    Entry,
    Fault,
    FaultKind,
    Header,
    Result,
    Shuffle,
    Step,
    competition_ranks,
    payoffs,
)
from referee.match.tick_update import (
    NO_VIEW,
    SIZE_LIMIT,
    MoverTurn,
    RefusedMove,
    Score,
    SeatMove,
    Tell,
    TickUpdate,
)
from referee.match.time_control import TimeControl
from referee.rules.game import Game, GameError, GameProblem, IllegalAction, Sample, Shuffler
from referee.rules.spec import LARGEST_PAYOFF
from referee.text import MIB

Reshuffle = Callable[[list[int], int], list[int]]  # orders the cards of a match's nth reshuffle

_encode = msgspec.json.Encoder().encode
_ENVELOPE = 200  # more bytes than a turn has beside its state, events, legal moves and clocks
_LARGEST_BANK_US = 2**30 * 1000
_LONG_MOVES_MIB = 32  # of one seat in a match, so that no bot can fill the worker's memory


class _SeatState(msgspec.Struct):
    move_ms: int
    bank_us: int
    increment_us: int | None = None  # with a time control
    clocks_seen: tuple[int, ...] = ()  # each seat's `time_left_ms`, if any has a time control
    heard: list[Event] = []  # not yet sent
    asleep_on: object = None  # the view
    steps: int = 0
    think_us: int = 0  # of its last answer
    ticks_seen: int = 0
    turns: int = 0
    long_moves: int = 0  # their size so far

    @classmethod
    def timed(cls, tc: TimeControl) -> Self:
        return cls(tc.move_ms, (tc.base_ms - tc.move_ms) * 1000, tc.increment_ms * 1000)

    @property
    def time_left_ms(self) -> int:
        return self.move_ms + self.bank_us // 1000

    def charge(self, think_us: int) -> None:
        self.think_us = think_us
        if self.increment_us is not None:
            bank_us = self.bank_us + self.increment_us - think_us
            self.bank_us = min(max(0, bank_us), _LARGEST_BANK_US)
        elif self.bank_us:
            self.bank_us = max(0, self.bank_us - max(0, think_us - self.move_ms * 1000))


class _LandedMove(msgspec.Struct, frozen=True):
    seat: int
    action: Action
    think_us: int
    turn: TurnMessage | None  # None if the referee acts for the seat
    evaluation: Evaluation | None = None


class Table:
    def __init__(self, header: Header, engine: Engine, reshuffle: Reshuffle) -> None:
        setting = header.setting
        self.header, self.engine, self.reshuffle = header, engine, reshuffle
        self.rules = setting.rules
        self.tick = 0
        self.entries: list[Entry] = []
        self.result: Result | None = None
        self.unanswered: dict[int, tuple[int, TurnMessage]] = {}  # by seat: when asked, and what
        self.states = [NO_VIEW] * setting.players  # by seat: its latest view
        self.scores: Sequence[Score] = [0] * setting.players  # after the tick that closed last
        self.opening = setting.opening  # what is left of it
        self.faulted: tuple[int, ...] = ()
        self.out: tuple[int, ...] = ()  # those, and the seats that have resigned
        self.ends_early = False  # since too few seats are left
        self._by_payoff, self._keeps_positions = setting.by_payoff, header.keeps_positions
        self._is_typed = bool(setting.hooks.typed_messages)
        self._applies_on_landing = setting.hooks.applies_on_landing
        self._skips_forced_turns = setting.hooks.skips_forced_turns(setting.options)
        self._seats = [
            _SeatState.timed(tc) if tc else _SeatState(setting.move_ms, setting.bank_ms * 1000)
            for tc in header.time_controls or [None] * setting.players
        ]
        self._increments_ms = tuple(tc.increment_ms if tc else 0 for tc in header.time_controls)
        for seat in self._seats if header.time_controls else ():
            seat.clocks_seen = tuple(each.time_left_ms for each in self._seats)
        self._adjudicator = Adjudicator.of(setting.resign_at, setting.draw_at)
        self._landed: list[_LandedMove] = []  # in this tick
        self._captions: dict[int, str | None] = {}
        self._early_reason = ""  # once too few seats are left
        self._faults_told = 0
        self._recorded_bytes = 0
        if header.deck:
            deck = Shuffler(lambda _: list(header.deck))
            self._take_up(setting.hooks(setting.players, setting.options, deck))
            return
        try:
            first = engine.start(setting.players, setting.options, header.game_seed)
        except GameError as error:
            raise self._blame(error.problem) from error.__cause__
        self._take(first)

    @property
    def game(self) -> Game:
        """Only of a game that runs in this process."""
        assert isinstance(self.engine, PythonEngine)
        return self.engine.game

    def copy(self) -> Self:
        assert isinstance(self.engine, PythonEngine), "a program's match cannot be copied"
        twin = copy.copy(self)
        twin.engine = self.engine.copy()
        twin.entries, twin.unanswered = self.entries.copy(), self.unanswered.copy()
        twin.states, twin._landed = self.states.copy(), self._landed.copy()
        twin._seats = [replace(seat, heard=seat.heard.copy()) for seat in self._seats]
        if self.header.deck:
            twin.game.random = Shuffler(twin._record_shuffle)
        return twin

    def resume(self, sample: Sample, turn: Turn) -> None:
        """Stand where `sample` does, just before its seat gets `turn`."""
        if self.header.deck:
            self._take_up(sample.game)
        else:  # its engine has started at the sample, and the seat's own moves are never hidden
            me = turn.start.seat
            self._seats[me].ticks_seen = turn.tick
            self._seats[me].steps = sum(e.seat == me and bool(e.action) for e in turn.history)
        for step in sample.steps:
            self.tick = step.tick
            self._announce([Step(step.tick, step.seat, step.action, step.outcome)])
        for sleeper in sample.asleep:
            self._seats[sleeper].asleep_on = sample.game.view(sleeper)
        self.tick = turn.tick
        seat = self._seats[turn.start.seat]
        seat.turns, seat.think_us, seat.heard = turn.id - 1, turn.last_think_us, list(turn.events)

    # What seats are told

    def start(self, seat: int) -> Start:
        header, setting = self.header, self.header.setting
        tc = header.time_controls[seat] if header.time_controls else None
        return Start(
            game=setting.game,
            seat=seat,
            players=setting.players,
            seed=header.seeds[seat] if header.seeds else 0,
            move_ms=self._seats[seat].move_ms,
            clock=setting.clock,
            options=dict(setting.options),
            params=dict(header.params[seat]) if header.params else {},
            tick_ms=setting.tick_ms,
            bank_ms=tc.base_ms - tc.move_ms if tc else setting.bank_ms,
        )

    def open_turns(self) -> dict[int, TurnMessage]:
        """Give a turn to each free seat that must act."""
        turns = {}
        for mover in () if self.opening else self.position.turns:
            if mover.seat not in self.unanswered and self._can_act(mover):
                turns[mover.seat] = self._ask(mover)
        return turns

    def end(self, seat: int) -> End:
        assert self.result is not None
        events, state = self._seats[seat].heard, None if self._is_typed else self.states[seat]
        while state and events and not _fits(state, events, []):  # as after long out of play
            events = events[len(events) // 8 + 1 :]
        return End(self.result.ranks, self.result.scores, self.result.reason, events, state)

    def shown_to(self, watcher: int, seat: int, action: Action) -> Action | None:
        """What `watcher` heard of a seat's action, which has just been applied."""
        if watcher == seat:
            return action
        if isinstance(action, Resign):
            return None
        if self._is_typed:
            heard: Action | None = self.game.shown_to(watcher, seat, action)
            return heard
        if action == WAIT:
            return None
        for shown in self.position.shown:
            if (shown.watcher, shown.seat) == (watcher, seat):
                return None if shown.move is None else Move(shown.move)
        return None if self.rules.hidden_moves else action

    def caption(self, seat: int) -> str | None:
        """The game's words for the seat's move in the tick that closed last."""
        return self._captions.get(seat)

    def _ask(self, mover: MoverTurn) -> TurnMessage:
        seat, legal = self._seats[mover.seat], self._legal(mover)
        view, state = (mover.state, None) if self._is_typed else (None, mover.state)
        if state and not _fits(state, seat.heard, legal):
            raise self._error(f"the turn of seat {mover.seat} is over the limit of 1 MiB")
        tick = self.tick if self.rules.race else seat.ticks_seen
        has_bank = self.header.setting.bank_ms or seat.increment_us is not None
        bank_ms = seat.bank_us // 1000 if has_bank else None
        clocks = seat.clocks_seen, self._increments_ms
        turn = TurnMessage(
            seat.turns + 1, tick, view, seat.heard, legal, seat.think_us, bank_ms, state, *clocks
        )
        seat.asleep_on, seat.turns, seat.heard = None, turn.id, []
        self.unanswered[mover.seat] = (self.tick, turn)
        return turn

    def _legal(self, mover: MoverTurn) -> list[Action]:
        listed: Sequence[Any] = mover.legal
        if self._is_typed:
            return [*listed]
        return [*map(Move, listed), WAIT] if self.rules.race else [*map(Move, listed)]

    def _announce(self, steps: Sequence[Step], tells: Sequence[Tell] = ()) -> None:
        """Give each seat its part of the news."""
        for step in steps:
            self._seats[step.seat].steps += 1
        shown_to = self.game.shown_to if self._is_typed else self.shown_to  # which is quicker
        for index, seat in enumerate(self._seats):
            tick, heard = self.tick if self.rules.race else seat.ticks_seen, seat.heard
            before = len(heard)
            for step in steps:
                is_own = step.seat == index
                shown = step.action if is_own else shown_to(index, step.seat, step.action)
                if shown is not None:
                    heard.append(Event(tick, step.seat, shown, step.outcome))
                    if seat.clocks_seen:
                        clocks = [*seat.clocks_seen]
                        clocks[step.seat] = self._seats[step.seat].time_left_ms
                        seat.clocks_seen = tuple(clocks)
            for tell in tells:
                if tell.seat == index:
                    heard.append(Event(tick, index, None, "", tell.value))
            if steps and len(heard) > before:
                seat.ticks_seen += 1

    # Who must act

    def deadline_ms(self, seat: int) -> int:
        """The most think time for the seat's open turn; 0 if there is no deadline."""
        return self.unanswered[seat][1].deadline_ms(self._seats[seat].move_ms)

    def steps_left(self) -> list[int]:
        return [self.rules.step_limit - seat.steps for seat in self._seats]

    def forced_actions(self) -> dict[int, Action]:
        """What the referee must still do in this tick for movers that it does not ask."""
        turns = self.position.turns
        if self.rules.race or len(self._landed) == len(turns) or self.ends_early:
            return {}
        actions = self._opening_moves() if self.opening else {}
        for turn in turns:
            if turn.seat in self.out or self._is_skipped(turn):
                actions.setdefault(turn.seat, self._legal(turn)[0])
        for landed in self._landed:
            actions.pop(landed.seat, None)
        return actions

    def _opening_moves(self) -> dict[int, Action]:
        turns, moves = self.position.turns, dict[int, Action]()
        for turn, text in zip(turns, self.opening, strict=False):
            move = move_from_text(text, legal := self._legal(turn))
            if move in legal or self.rules.free_moves:
                moves[turn.seat] = move
        if len(moves) < len(turns):
            raise self._error(f"its opening cannot go on with {self.opening[0]!r:.80}")
        return moves

    def _is_skipped(self, mover: MoverTurn) -> bool:
        return self._skips_forced_turns and len(mover.legal) == 1

    def _can_act(self, mover: MoverTurn) -> bool:
        seat = self._seats[mover.seat]
        is_retired = mover.seat in self.out or seat.steps >= self.rules.step_limit
        return not (is_retired or mover.state == seat.asleep_on or self._is_skipped(mover))

    # What lands

    def land(
        self, index: int, action: Action, think_us: int, evaluation: Evaluation | None = None
    ) -> None:
        """Take a seat's action in this tick. Raises `IllegalAction` with nothing changed."""
        _, turn = self.unanswered.get(index, (0, None))
        if turn and isinstance(action, Resign):
            self.entries.append(Step(self.tick, index, action, "ok", False, think_us))
            self._leave(index)
            return
        place, seat = len(self.entries), self._seats[index]  # before any shuffle that it leads to
        if self._applies_on_landing:
            outcome = self.game.apply(index, action) or "ok"
        else:
            self._require_listed(index, action, turn)
        self._landed.append(_LandedMove(index, action, think_us, turn, evaluation))
        if turn:
            del self.unanswered[index]
            seat.charge(think_us)
            if self._adjudicator:
                self._adjudicator = self._adjudicator.after(index, evaluation)
            if self.rules.race and isinstance(action, Wait):
                seat.asleep_on = turn.state_json or turn.view
        if self._applies_on_landing:
            step = Step(self.tick, index, action, outcome, turn is None, think_us)
            self.entries.insert(place, step)
            self._announce([step])

    def fault(self, index: int, kind: FaultKind, detail: str) -> None:
        self.faulted = tuple(sorted({*self.faulted, index}))
        self.entries.append(Fault(self.tick, index, kind, detail))
        self._leave(index)

    def _leave(self, index: int) -> None:
        self.unanswered.pop(index, None)
        self.out = tuple(sorted({*self.out, index}))
        if len(self._seats) - len(self.out) <= 1:
            self._early_reason = "fault" if self.out == self.faulted else RESIGNED
            # Payoffs are played out, or a fault could dodge a loss.
            self.ends_early = not self._by_payoff

    def _require_listed(self, index: int, action: Action, turn: TurnMessage | None) -> None:
        if turn is None:
            if action != (forced := self.forced_actions().get(index)):
                raise IllegalAction(
                    f"the opening has {forced} here"
                    if self.opening
                    else "the referee plays the first legal move for a seat with a fault"
                )
        elif action not in turn.legal:
            if why := why_not_allowed(action, turn.legal, self.rules.free_moves):
                raise IllegalAction(why)
            if len(str(action)) > SHORT_MOVE:
                size = self._seats[index].long_moves + len(encode_action(action))
                if size > _LONG_MOVES_MIB * MIB:
                    raise IllegalAction(f"a seat's moves pass {_LONG_MOVES_MIB} MiB in this match")
                self._seats[index].long_moves = size

    # The end of a tick, and of the match

    def close_tick(self) -> None:
        if self._applies_on_landing:
            assert isinstance(self.engine, PythonEngine)
            self._landed = []
            self._take(self.engine.take_up(self.engine.game))
        else:
            self._play_sealed_moves()
        end = self.position.end
        reason = end.reason if end else self._standstill()
        if reason or self.ends_early:
            self.result = self.result_of(self.scores, self._early_reason or reason or "")
        elif self._adjudicator:
            self._adjudicate(self._adjudicator)
        self.tick += 1

    def result_of(self, scores: Sequence[Score], reason: str) -> Result:
        """Seats that are out share the last place, whatever their scores."""
        setting = self.header.setting
        if setting.by_payoff:
            scores = payoffs(setting, scores, self.out)
        sign, pairs = -setting.score_sign, enumerate(scores)
        keys = [(1, 0) if seat in self.out else (0, sign * score) for seat, score in pairs]
        ranks = competition_ranks(keys)
        if setting.hooks.scored_by_result:
            scores = [0.5 if ranks.count(1) > 1 else int(rank == 1) for rank in ranks]
        return Result(ranks, tuple(scores), reason)

    def _adjudicate(self, adjudicator: Adjudicator) -> None:
        if (loser := adjudicator.loser()) is not None:
            self._leave(loser)
        if loser is not None or adjudicator.is_draw([seat.steps for seat in self._seats]):
            self.result = self.result_of(self.scores, ADJUDICATED)

    def _standstill(self) -> str | None:
        if self.rules.race and (self.unanswered or any(map(self._can_act, self.position.turns))):
            return None
        for seat in self._seats:
            if seat.steps >= self.rules.step_limit:
                return "limit"
        return "stalemate" if self.rules.race else None

    def _play_sealed_moves(self) -> None:
        while self.position.end is None and not self.ends_early:
            moves = [
                SeatMove(each.seat, each.action.value)
                for each in self._landed
                if isinstance(each.action, Move)
            ]
            # For payoffs no seat drops out, since a game might let it leave its losses behind.
            # Nor does one in the opening, which must be the same in every seating.
            dropped = () if self._by_payoff or self.opening else self.out
            if not moves and self._faults_told == len(dropped):
                self._unseal(TickUpdate())
                break
            try:
                answer = self.engine.play(moves, dropped)
            except GameError as error:
                raise self._blame(error.problem) from error.__cause__
            if isinstance(answer, RefusedMove):
                self._refuse(answer)
                continue
            self._faults_told = len(dropped)
            self.opening = self.opening[len(moves) :]
            self._take(answer)
            for seat in self.unanswered.keys() - (mover.seat for mover in answer.turns):
                del self.unanswered[seat]  # one that has left the movers loses its move in flight
            break
        self._landed = []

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
        if self.rules.race:
            del self._landed[place]
        else:
            self._landed[place] = _LandedMove(landed.seat, landed.turn.legal[0], 0, None)

    def _take(self, position: TickUpdate) -> None:
        self.position = position
        if self._landed or position.tell:
            self._unseal(position)
        if position.views:
            self.states = list(position.views)
        for mover in position.turns:
            self.states[mover.seat] = mover.state
        if scores := position.end.scores if position.end else position.scores:
            self.scores = scores
            if self._by_payoff and max(map(abs, scores)) > LARGEST_PAYOFF:
                raise self._blame(GameProblem(f"a payoff must lie within ±{LARGEST_PAYOFF:g}"))
        if self._keeps_positions:
            self._record(position)

    def _take_up(self, game: Game) -> None:
        """Play on with a game that was dealt from a `recorded_deck`."""
        assert isinstance(self.engine, PythonEngine)
        game.random = Shuffler(self._record_shuffle)
        self._take(self.engine.take_up(game))

    def _unseal(self, news: TickUpdate) -> None:
        """Record and announce the steps of this tick."""
        steps, remaining = [], iter(news.outcomes)
        for each in self._landed:
            outcome = "ok" if each.action == WAIT else next(remaining, "ok")
            thought = each.think_us, each.evaluation
            steps.append(Step(self.tick, each.seat, each.action, outcome, not each.turn, *thought))
        if news.captions or self._captions:
            movers = [each.seat for each in self._landed if each.action != WAIT]
            self._captions = dict(zip(movers, news.captions, strict=False))
        self.entries += steps
        self._announce(steps, news.tell)

    def _record(self, position: TickUpdate) -> None:
        self.entries.append(position)
        self._recorded_bytes += len(_encode(position))
        if self._recorded_bytes > REPLAY_LIMIT:  # no replay could hold them, so free the memory
            self.header, self._keeps_positions = replace(self.header, moves_only=True), False
            self.entries = [entry for entry in self.entries if not isinstance(entry, TickUpdate)]

    def _record_shuffle(self, cards: list[int]) -> list[int]:
        earlier = sum(isinstance(entry, Shuffle) for entry in self.entries)
        stock = self.reshuffle(cards, earlier + 1)
        self.entries.append(Shuffle(tuple(stock)))
        return stock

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
        seats = tuple(each.seat for each in chosen)
        moves = tuple(str(each.action) for each in chosen)
        return GameError(self.rules.name, replace(problem, seats=seats, moves=moves))


def _fits(state: msgspec.Raw, events: list[Event], legal: list[Action]) -> bool:
    return len(_encode((state, events, legal))) + _ENVELOPE <= SIZE_LIMIT

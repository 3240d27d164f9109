"""The table: who must act, what a step does, and when the match is over.

It knows nothing of where actions come from. Live play and verification both drive it, a tick at
a time: `open_turns`, then `land` or `fault` for each seat that lands in the tick, `close_tick`.
"""

import copy
from collections.abc import Sequence
from typing import Self

from referee.games.actions import WAIT, Action, Outcome, Wait
from referee.games.cards import Card
from referee.games.game import Game, View
from referee.games.game import Shuffle as Shuffler
from referee.match.messages import End, Event, Start, Turn
from referee.match.record import (
    Entry,
    Fault,
    FaultKind,
    Header,
    Result,
    Shuffle,
    Step,
    competition_ranks,
)

STEP_LIMIT = 1000


class _Seat:
    __slots__ = ("asleep_on", "faulted", "heard", "steps", "steps_seen", "think_us", "turns")

    def __init__(self) -> None:
        self.asleep_on: View | None = None
        self.faulted = False
        self.heard: list[Event] = []  # not yet sent
        self.steps = 0
        self.steps_seen = 0
        self.think_us = 0
        self.turns = 0

    @property
    def retired(self) -> bool:
        return self.faulted or self.steps >= STEP_LIMIT


class Table:
    def __init__(self, header: Header, shuffle: Shuffler) -> None:
        self.header = header
        setting = header.setting
        self.game: Game = setting.rules(
            setting.players, setting.options, header.deck, self._reshuffle
        )
        self.tick = 0
        self.entries: list[Entry] = []
        self.result: Result | None = None
        self.unanswered: dict[int, tuple[int, Turn]] = {}  # by seat: when it was asked, and what
        self._stepped = False  # in this tick
        self._shuffle = shuffle
        self._shuffles: list[Shuffle] = []
        self._seats = [_Seat() for _ in range(setting.players)]

    def copy(self, shuffle: Shuffler) -> Self:
        twin = copy.copy(self)
        twin._shuffle, twin._shuffles = shuffle, []
        twin._take_game(self.game.copy())
        twin.entries = self.entries.copy()
        twin.unanswered = self.unanswered.copy()
        twin._seats = [copy.copy(seat) for seat in self._seats]
        for seat in twin._seats:
            seat.heard = seat.heard.copy()
        return twin

    def resume(self, game: Game, steps: Sequence[Event], index: int, turn: Turn) -> None:
        """Take up a game that `steps` led to, just before the seat `index` gets `turn`."""
        self._take_game(game)
        changed = -1
        waited: dict[int, int] = {}
        for step in steps:
            self.tick = step.tick
            self._seats[step.seat].steps += 1
            self._announce(step.seat, step.action, step.outcome)
            if isinstance(step.action, Wait):
                waited[step.seat] = step.tick
            elif step.outcome in ("ok", "caught"):
                changed = step.tick
        for other, tick in waited.items():
            if game.simultaneous and tick > changed and other != index:
                self._seats[other].asleep_on = game.view(other)
        self.tick = turn.tick
        seat = self._seats[index]
        seat.turns, seat.think_us, seat.heard = turn.id - 1, turn.last_think_us, list(turn.events)

    def _take_game(self, game: Game) -> None:
        self.game = game
        game.shuffle = self._reshuffle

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
        )

    def end(self, seat: int) -> End:
        assert self.result is not None
        result = self.result
        return End(result.ranks, result.scores, result.reason, self._seats[seat].heard)

    def has_faulted(self, seat: int) -> bool:
        return self._seats[seat].faulted

    def forced_action(self) -> Action | None:
        """In a game of turns: what the referee does for a mover with a fault or with no choice."""
        game = self.game
        if game.simultaneous or self._stepped or game.mover in self.unanswered or self.spoiled():
            return None
        return game.legal(game.mover)[0]

    def open_turns(self) -> dict[int, Turn]:
        """Give a turn to each free seat that has a choice."""
        game, turns = self.game, {}
        for index in range(game.players) if game.simultaneous else (game.mover,):
            seat = self._seats[index]
            if seat.retired or index in self.unanswered:
                continue
            view = game.view(index)
            if view == seat.asleep_on:
                continue
            legal = game.legal(index)
            if len(legal) == 1 and not game.has_unlisted_actions():
                seat.asleep_on = view if legal == [WAIT] else None
                continue
            seat.asleep_on = None
            seat.turns += 1
            tick = self.tick if game.simultaneous else seat.steps_seen
            turns[index] = Turn(seat.turns, tick, view, seat.heard, legal, seat.think_us)
            seat.heard = []
            self.unanswered[index] = (self.tick, turns[index])
        return turns

    def land(self, index: int, action: Action, think_us: int) -> Outcome:
        """Apply a seat's action in this tick. Raises `IllegalAction` with nothing changed."""
        outcome = self.game.apply(index, action)
        seat = self._seats[index]
        seat.steps += 1
        self._stepped = True
        asked = self.unanswered.pop(index, None)
        if asked:
            seat.think_us = think_us
            if isinstance(action, Wait) and self.game.simultaneous:
                seat.asleep_on = asked[1].view
        self.entries.append(Step(self.tick, index, action, outcome, asked is None, think_us))
        if self._shuffles:
            self.entries += self._shuffles
            self._shuffles.clear()
        self._announce(index, action, outcome)
        return outcome

    def fault(self, index: int, kind: FaultKind, detail: str) -> None:
        self.unanswered.pop(index, None)
        self._seats[index].faulted = True
        self.entries.append(Fault(self.tick, index, kind, detail))

    def spoiled(self) -> bool:
        """Whether faults have left too few seats to go on."""
        faults = sum([seat.faulted for seat in self._seats])
        return faults > 0 and len(self._seats) - faults <= 1

    def close_tick(self) -> None:
        """Check for the end, which two seats can reach in one tick, and move the clock on."""
        if reason := self._ending():
            keys = zip(self._seats, self.game.place_keys(), strict=True)
            ranks = competition_ranks([(1, 0) if seat.faulted else (0, key) for seat, key in keys])
            self.result = Result(ranks, tuple(self.game.scores()), reason)
        self.tick += 1
        self._stepped = False

    def _ending(self) -> str | None:
        if self.spoiled():
            return "fault"
        if reason := self.game.ending():
            return reason
        if self.game.simultaneous and (self.unanswered or self._anyone_can_act()):
            return None
        if any(seat.steps >= STEP_LIMIT for seat in self._seats):
            return "limit"
        return "stalemate" if self.game.simultaneous else None

    def _anyone_can_act(self) -> bool:
        game = self.game
        return any(
            not seat.retired
            and (seat.asleep_on is None or seat.asleep_on != game.view(index))
            and (game.has_unlisted_actions() or len(game.legal(index)) > 1)
            for index, seat in enumerate(self._seats)
        )

    def _announce(self, actor: int, action: Action, outcome: Outcome) -> None:
        game = self.game
        for index, seat in enumerate(self._seats):
            shown = action if index == actor else game.shown_to(index, actor, action)
            if shown is not None:
                # A gap in the ticks would betray a hidden step.
                tick = self.tick if game.simultaneous else seat.steps_seen
                seat.heard.append(Event(tick, actor, shown, outcome))
                seat.steps_seen += 1

    def _reshuffle(self, cards: list[Card]) -> list[Card]:
        stock = self._shuffle(cards)
        self._shuffles.append(Shuffle(tuple(stock)))
        return stock

"""The table of a TIC game. An action takes effect as it lands, and a seat with no choice is not
asked.
"""

from collections.abc import Sequence
from typing import Self

from referee.games.tic.actions import WAIT, Action, Wait
from referee.games.tic.cards import Card
from referee.games.tic.game import KnownStep, TicGame
from referee.match.messages import Event, TurnMessage
from referee.match.record import Header, Shuffle, Step
from referee.match.table import Table


class TicTable(Table):
    _listed: dict[int, list[Action]]  # by seat: legal actions, for its coming turn

    def __init__(self, header: Header, game: TicGame) -> None:
        super().__init__(header)
        self.shuffle = game.shuffle
        self._stepped = False  # in this tick
        self._take_game(game)

    def copy(self) -> Self:
        twin = super().copy()
        twin._take_game(self.game.copy())
        return twin

    def resume(
        self, game: TicGame, steps: Sequence[KnownStep], index: int, turn: TurnMessage
    ) -> None:
        """Take up a game that `steps` led to, just before the seat `index` gets `turn`."""
        self._take_game(game)
        changed = -1
        waited: dict[int, int] = {}
        for step in steps:
            self.tick = step.tick
            self._announce(step.seat, step.action, step.outcome)
            if isinstance(step.action, Wait):
                waited[step.seat] = step.tick
            elif step.outcome in ("ok", "caught"):
                changed = step.tick
        for other, tick in waited.items():
            if game.race and tick > changed and other != index:
                self._seats[other].asleep_on = game.view(other)
        self.tick = turn.tick
        seat = self._seats[index]
        seat.turns, seat.think_us, seat.heard = turn.id - 1, turn.last_think_us, list(turn.events)

    def open_turns(self) -> dict[int, TurnMessage]:
        game, turns = self.game, {}
        listed, self._listed = self._listed, {}
        for index in game.movers():
            seat = self._seats[index]
            if self._is_retired(seat) or index in self.unanswered:
                continue
            view = game.view(index)
            if view == seat.asleep_on:
                continue
            legal = listed.get(index) or game.legal(index)
            if len(legal) == 1 and not game.has_unlisted_actions():
                seat.asleep_on = view if legal == [WAIT] else None
                continue
            tick, bank_ms = self._tick_for(seat), self._bank_ms(seat)
            turn = TurnMessage(
                seat.turns + 1, tick, view, seat.heard, legal, seat.think_us, bank_ms
            )
            turns[index] = self._ask(index, turn)
        return turns

    def forced_actions(self) -> dict[int, Action]:
        game = self.game
        if game.race or self._stepped or game.mover in self.unanswered or self.ends_by_fault():
            return {}
        return {game.mover: game.legal(game.mover)[0]}

    def land(self, index: int, action: Action, think_us: int) -> None:
        place = len(self.entries)  # before any shuffle that the action leads to
        outcome = self.game.apply(index, action)
        self._stepped, self._listed = True, {}
        auto = self._take_answer(index, action, think_us) is None
        self.entries.insert(place, Step(self.tick, index, action, outcome, auto, think_us))
        self._announce(index, action, outcome)

    def scores(self) -> Sequence[int]:
        return self.game.scores()

    def _finish_tick(self) -> str | None:
        self._stepped = False
        return self.game.reason()

    def _anyone_can_act(self) -> bool:
        game = self.game
        for index, seat in enumerate(self._seats):
            if self._is_retired(seat) or (seat.asleep_on and seat.asleep_on == game.view(index)):
                continue
            legal = self._listed[index] = game.legal(index)
            if len(legal) > 1 or game.has_unlisted_actions():
                return True
        return False

    def _announce(self, actor: int, action: Action, outcome: str) -> None:
        self._seats[actor].steps += 1
        for index, seat in enumerate(self._seats):
            shown = action if index == actor else self.game.shown_to(index, actor, action)
            if shown is not None:
                seat.heard.append(Event(self._tick_for(seat), actor, shown, outcome))
                seat.ticks_seen += 1

    def _take_game(self, game: TicGame) -> None:
        self.game = game
        self._listed = {}
        game.shuffle = self._record_shuffle

    def _record_shuffle(self, cards: list[Card]) -> list[Card]:
        stock = self.shuffle(cards)
        self.entries.append(Shuffle(tuple(stock)))
        return stock

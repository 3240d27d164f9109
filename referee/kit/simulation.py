"""A match played in this process, under the referee's own rules."""

import copy
from collections.abc import Mapping, Sequence
from typing import Self

from msgspec.structs import replace

from referee.games.actions import Action
from referee.games.game import IllegalAction, View
from referee.kit.turn import Bot, Seat, Turn
from referee.match.live import Match, deal_header
from referee.match.record import Fault, Result
from referee.match.setting import Setting
from referee.seeds import Seed


class Simulation:
    """A `lockstep` match, from `Simulation.deal` or `turn.samples`.

    While there are `turns`, answer them all with `step`.
    """

    def __init__(self, match: Match, seats: list[Seat]) -> None:
        self._match = match
        self._seats = seats
        self.turns: dict[int, Turn] = {}  # by seat, for each that must act; empty at the end
        self._advance()

    @classmethod
    def deal(
        cls,
        game: str,
        players: int = 2,
        options: Mapping[str, object] | None = None,
        *,
        seed: int = 0,
        move_ms: int = 1000,
    ) -> Self:
        """A fresh match. `move_ms` is told to the bots, but nothing times them."""
        setting = Setting.settle(game, players, options, "lockstep", move_ms=move_ms)
        deal = Seed(str(seed).encode())
        match = Match(deal_header(setting, deal, [""] * players), deal)
        return cls(match, [Seat(match.table.start(seat)) for seat in range(players)])

    def copy(self) -> Self:
        """An exact twin, chance included: what is done to one leaves the other alone."""
        twin = copy.copy(self)
        twin._match = self._match.copy()
        twin._seats = [seat.copy() for seat in self._seats]
        twin.turns = {
            seat: replace(turn, random=twin._seats[seat].random)
            for seat, turn in self.turns.items()
        }
        return twin

    def step(self, actions: Mapping[int, Action], others: Bot | None = None) -> None:
        """Answer every open turn: by seat from `actions`, and the rest with the bot `others`.

        After an `IllegalAction` the match stands as it would after that fault.
        """
        if others:
            rest = {seat: others(turn) for seat, turn in self.turns.items() if seat not in actions}
            actions = {**actions, **rest}
        if actions.keys() != self.turns.keys():
            raise ValueError(f"seats {list(self.turns)} must act now, not {list(actions)}")
        for seat, action in actions.items():
            if not isinstance(action, Action):
                raise TypeError(f"seat {seat} answered {action!r}, which is not an action")
        entries = self._match.table.entries
        before = len(entries)
        for seat, action in actions.items():
            self._match.answer(seat, action)
        self._advance()
        for entry in entries[before:]:
            if isinstance(entry, Fault):
                raise IllegalAction(f"seat {entry.seat} may not {entry.detail}")

    def finish(self, bots: Bot | Sequence[Bot]) -> Result:
        """Play to the end, with one bot in every seat or with a bot for each."""
        seated = [bots] * len(self._seats) if callable(bots) else bots
        if len(seated) != len(self._seats):
            raise ValueError(f"{len(self._seats)} seats need as many bots, not {len(seated)}")
        while self.turns:
            self.step({seat: seated[seat](turn) for seat, turn in self.turns.items()})
        return self._match.record().result

    def view(self, seat: int) -> View:
        """The table as any seat sees it now."""
        return self._match.table.game.view(seat)

    @property
    def result(self) -> Result | None:
        """The `ranks`, `scores` and `reason`, once the match is over."""
        return self._match.table.result

    def _advance(self) -> None:
        turns = self._match.next_turns()
        self.turns = {seat: self._seats[seat].take(turn) for seat, turn in turns.items()}

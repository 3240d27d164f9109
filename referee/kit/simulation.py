"""A match played in this process, under the referee's own rules."""

from collections.abc import Mapping, Sequence

from referee.games.actions import Action
from referee.games.game import IllegalAction
from referee.kit.turn import Bot, Seat, Turn
from referee.match.live import Match, deal_header
from referee.match.record import Fault, Result
from referee.match.setting import Setting
from referee.seeds import Seed


class Simulation:
    """A `lockstep` match. While there are `turns`, answer them all with `step`."""

    def __init__(self, match: Match, seats: list[Seat], turns: dict[int, Turn]) -> None:
        self._match = match
        self._seats = seats
        self.turns = turns  # by seat, for each that must act; empty once the match is over

    @classmethod
    def deal(
        cls,
        game: str,
        players: int = 2,
        options: Mapping[str, object] | None = None,
        *,
        seed: int = 0,
        move_ms: int = 1000,
    ) -> "Simulation":
        """A fresh match. `move_ms` is told to the bots, but nothing times them."""
        setting = Setting.settle(game, players, options, "lockstep", move_ms=move_ms)
        deal = Seed(str(seed).encode())
        return cls._open(Match(deal_header(setting, deal, [""] * players), deal))

    @classmethod
    def _open(cls, match: Match) -> "Simulation":
        seats = [Seat(match.table.start(seat)) for seat in range(match.table.game.players)]
        simulation = cls(match, seats, {})
        simulation._advance()
        return simulation

    def step(self, actions: Mapping[int, Action]) -> None:
        """Answer every open turn, by seat. An `IllegalAction` spoils the simulation."""
        if actions.keys() != self.turns.keys():
            raise ValueError(f"seats {list(self.turns)} must act now, not {list(actions)}")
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

    @property
    def result(self) -> Result | None:
        """The `ranks`, `scores` and `reason`, once the match is over."""
        return self._match.table.result

    def _advance(self) -> None:
        turns = self._match.next_turns()
        self.turns = {seat: self._seats[seat].take(turn) for seat, turn in turns.items()}

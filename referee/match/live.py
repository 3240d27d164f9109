"""A match in play: a discrete-event simulation of answers landing on the table."""

import copy
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

from referee.games.actions import Action
from referee.games.cards import DECK, Card
from referee.games.game import IllegalAction
from referee.match.messages import Turn
from referee.match.record import FaultKind, Header, Record
from referee.match.setting import Setting
from referee.match.table import Table
from referee.seeds import Seed


class Failure(NamedTuple):
    """What a seat gave in place of an action."""

    kind: FaultKind
    detail: str


def deal_header(
    setting: Setting,
    deal: Seed,
    bots: Sequence[str],
    versions: Sequence[int] = (),
    params: Sequence[dict[str, str]] = (),
) -> Header:
    deck = tuple(deal.shuffled(DECK, "deck"))
    seeds = tuple(deal.number(2**31, "bot", seat) for seat in range(setting.players))
    return Header(setting, tuple(bots), deck, tuple(versions), seeds, tuple(params))


class Match:
    """Call `next_turns`, give an `answer` or a `fail` for each, and repeat until there are none."""

    def __init__(
        self, header: Header, deal: Seed, absent: Mapping[int, Failure] | None = None
    ) -> None:
        """`absent` seats have a fault before the first step: they forfeit or did not start."""
        self.table = Table(header, self._reshuffle)
        self._setting = header.setting
        self._deal = deal
        self._reshuffles = 0
        self._landings: dict[int, tuple[int, Action | Failure, int]] = {}  # tick, what, think time
        for seat, failure in sorted((absent or {}).items()):
            self.table.fault(seat, *failure)
        if self.table.spoiled():
            self.table.close_tick()

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.table = self.table.copy(twin._reshuffle)
        twin._landings = self._landings.copy()
        return twin

    def next_turns(self) -> dict[int, Turn]:
        """Run the clock until seats must be asked, and return their turns by seat."""
        table = self.table
        assert len(self._landings) == len(table.unanswered), "a turn is still open"
        while table.result is None:
            if turns := table.open_turns():
                return turns
            self._land_earliest()
            self._take_forced_action()
            table.close_tick()
        return {}

    def answer(self, seat: int, action: Action, think_us: int = 0) -> None:
        self._landings[seat] = (self.table.tick + self._setting.delay(think_us), action, think_us)

    def fail(self, seat: int, failure: Failure) -> None:
        """A timeout lands at the deadline. A crash lands at once, so no race can outrun it."""
        think_us = self._setting.move_ms * 1000 if failure.kind == "timeout" else 0
        self._landings[seat] = (self.table.tick + self._setting.delay(think_us), failure, think_us)

    def record(self) -> Record:
        assert self.table.result is not None
        return Record(self.table.header, self.table.entries, self.table.result)

    def _land_earliest(self) -> None:
        if not self._landings:
            return
        table = self.table
        table.tick = min([landing[0] for landing in self._landings.values()])
        seats = [seat for seat, landing in self._landings.items() if landing[0] == table.tick]
        if len(seats) > 1:
            order = self._deal.shuffled(range(self._setting.players), "order", table.tick)
            seats.sort(key=order.index)
        for seat in seats:
            _, what, think_us = self._landings.pop(seat)
            if isinstance(what, Failure):
                table.fault(seat, *what)
                continue
            try:
                table.land(seat, what, think_us)
            except IllegalAction as rule:
                table.fault(seat, "illegal", f"{what}: {rule}")

    def _take_forced_action(self) -> None:
        table = self.table
        if (action := table.forced_action()) is not None:
            table.land(table.game.mover, action, 0)

    def _reshuffle(self, cards: list[Card]) -> list[Card]:
        self._reshuffles += 1
        return self._deal.shuffled(cards, "reshuffle", self._reshuffles)

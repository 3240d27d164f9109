"""A match of random moves and think times, which its seed alone decides."""

import random
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from referee.arena.checks.game.probes import probe_views
from referee.match.actions import WAIT
from referee.match.conditions import MatchConditions
from referee.match.engine import Engine
from referee.match.live import Failure, Match, deal_header
from referee.match.record import Entry, Result
from referee.match.tick_update import InvalidGameOutput
from referee.rules.game import GameError, GameProblem
from referee.seeds import Seed

Happening = Entry | Result

_PROBED_TICKS = 20  # of such a game, whose races run to thousands of ticks


class RandomMatch(NamedTuple):
    """Its `engine` is None for a game that `applies_on_landing`."""

    setting: MatchConditions
    seed: int
    deal: str = "check"  # with another, the seats choose as before but chance falls otherwise

    @property
    def has_fault(self) -> bool:
        """One match in five loses a seat, since a game must cope with that too."""
        return self.seed % 5 == 0

    def play(self, engine: Engine | None) -> Iterator[Happening]:
        """What happens, as it happens, with the result last."""
        given = 0
        for match in self._ticks(engine):
            yield from match.table.entries[given:]
            given = len(match.table.entries)
        yield match.record().result

    def begin(self, engine: Engine | None) -> None:
        """Play a few moves, and leave the match unfinished."""
        for _ in islice(self._ticks(engine), 5):
            pass

    def _ticks(self, engine: Engine | None) -> Iterator[Match]:
        setting, deal = self.setting, Seed(f"{self.deal} {self.seed}".encode())
        chance = random.Random(str(self.seed))
        turns_to_fault = chance.randrange(1, 8 * setting.players) if self.has_fault else -1
        match = Match(deal_header(setting, deal, [""] * setting.players), deal, engine=engine)
        while True:
            if not engine and match.table.tick < _PROBED_TICKS:
                try:
                    probe_views(match.table.game)
                except InvalidGameOutput as change:
                    raise GameError(setting.game, GameProblem(str(change))) from None
            turns = match.next_turns()
            yield match
            if not turns:
                return
            for seat, turn in turns.items():
                turns_to_fault -= 1
                if turns_to_fault == 0:
                    match.fail(seat, Failure("crash", "the check takes this seat out"))
                    continue
                # Seats that wait as often as they move would end most races in a stalemate.
                moves = [each for each in turn.legal if each != WAIT or chance.random() < 0.1]
                think_us = chance.randrange(3000 * setting.tick_ms)
                match.answer(seat, chance.choice(moves or turn.legal), think_us)

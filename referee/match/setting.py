"""The conditions of a match. Ratings compare bots within one setting only."""

from collections.abc import Mapping
from typing import Literal

import msgspec

from referee.games import GAMES, find_game
from referee.games.game import Game, Options

Clock = Literal["race", "lockstep"]


class Setting(msgspec.Struct, frozen=True):
    game: str
    players: int
    options: Options
    clock: Clock
    tick_ms: int
    move_ms: int

    @classmethod
    def settle(
        cls,
        game: str,
        players: int = 2,
        options: Mapping[str, object] | None = None,
        clock: Clock = "race",
        tick_ms: int | None = None,
        move_ms: int = 1000,
    ) -> "Setting":
        """Checked and complete, and equal for any two ways to ask for the same conditions."""
        rules = find_game(game)
        settled = rules.settle_options(players, options or {})
        if not rules.simultaneous or players == 1:
            clock = "lockstep"  # there is nobody to race
        if clock == "lockstep" or tick_ms is None:
            tick_ms = rules.tick_ms
        return cls(rules.name, players, settled, clock, tick_ms, move_ms)

    @property
    def rules(self) -> type[Game]:
        return GAMES[self.game]

    def delay(self, think_us: int) -> int:
        """How many ticks after its turn an action lands."""
        return think_us // (self.tick_ms * 1000) if self.clock == "race" else 0

    def label(self) -> str:
        """All but the game's name, in the words of a tournament file."""
        parts = [f"players={self.players}"]
        parts += [f"{name}={value}" for name, value in self.options.items() if value != ""]
        parts.append(f"clock={self.clock}")
        if self.clock == "race":
            parts.append(f"tick_ms={self.tick_ms}")
        return " ".join([*parts, f"move_ms={self.move_ms}"])

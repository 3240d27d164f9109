"""What a tournament is asked to be: the keys of a tournament file, which are also the flags."""

from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from referee.arena.job import Hosting
from referee.games import DEFAULT_GAME
from referee.match.setting import Clock, Setting
from referee.process import Sandbox

FILE_VERSION = 1
MAX_BOTS = 1000
DEFAULT_BEST_OF = 5
DEFAULT_SOLO_DEALS = 20
LENGTH_KEYS = ("best_of", "first_to", "deals")

Count = Annotated[int, Meta(ge=1, le=100_000_000)]
# Half an hour, so that a think time in microseconds fits the protocol's 32 bits.
Milliseconds = Annotated[int, Meta(ge=1, le=1_800_000)]


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """Made and checked by `read_settings`. Paths are absolute, but for those in `bots`."""

    version: Count = FILE_VERSION
    name: str | None = None
    game: str = DEFAULT_GAME
    bots: tuple[str, ...] = ()
    all_bots: bool = False
    as_of: str | None = None  # in UTC, as the database writes times
    players: Count = 2
    format: str = "round-robin"
    best_of: Count | None = None
    first_to: Count | None = None
    deals: Count | None = None
    rounds: Count | None = None
    max_matches: Count | None = None
    clock: Clock = "race"
    tick_ms: Milliseconds | None = None
    move_ms: Milliseconds = 1000
    start_ms: Milliseconds = 10_000
    seed: int | str | None = None
    rating: str = "trueskill"
    jobs: Annotated[int, Meta(ge=1, le=1024)] | None = None
    cluster: str | None = None
    keep_going: bool = False
    sandbox: bool = False
    sandbox_paths: tuple[str, ...] = ()
    memory_mb: Annotated[int, Meta(ge=16, le=1 << 20)] = 1024
    wheelhouse: str | None = None
    report: str | None = None
    options: dict[str, Any] = {}

    # Not keys, but where they came from.
    file: str | None = None
    bots_folder: str = "."
    bots_place: str = ""

    @property
    def setting(self) -> Setting:
        return Setting.settle(
            self.game, self.players, self.options, self.clock, self.tick_ms, self.move_ms
        )

    @property
    def points_to_win(self) -> int | None:
        """None for a series of a fixed number of deals."""
        if self.deals:
            return None
        return self.first_to or ((self.best_of or DEFAULT_BEST_OF) + 1) // 2

    @property
    def series_length(self) -> tuple[int, int]:
        """The fewest and the most matches of a series in which no first place is shared."""
        if points := self.points_to_win:
            return points, self.players * (points - 1) + 1
        matches = (self.deals or 0) * self.players
        return matches, matches

    def hosting(self, database: Path) -> Hosting:
        hidden = [str(Path(path).resolve()) for path in (database, self.file) if path]
        sandbox = Sandbox(self.memory_mb, self.sandbox_paths, tuple(hidden))
        return Hosting(self.start_ms, sandbox, self.wheelhouse)


KEYS = tuple(
    key for key in Settings.__struct_fields__ if key not in ("file", "bots_folder", "bots_place")
)

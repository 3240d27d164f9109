"""What a tournament is asked to be. Each key of a tournament file is declared here, once.

Its type, default and `Key` give the checks in `read_config` and the flag of every command that
plays. A command's `--help` reads this module, so it imports the arena only when that is needed.
"""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, get_args, get_origin

import msgspec
from msgspec import Meta

from referee.bots.names import Range
from referee.games.registry import DEFAULT_GAME, GAMES
from referee.results.ratings import SYSTEMS

if TYPE_CHECKING:
    from referee.arena.job import LaunchOptions
    from referee.match.conditions import MatchConditions


FILE_VERSION = 2
MAX_BOTS = 1000
DEFAULT_BEST_OF = 5
OPEN_KEYS = ("scoring", "opening_moves", "tick_ms")  # where not given, only the setting stores them

FormatName = Literal["round-robin", "swiss", "knockout", "gauntlet", "ladder"]
Kind = Literal[
    "tournament",  # the only kind that has a format
    "compare",
    "contest",  # a server's endless ladder
    "practice",  # a series with a person or an attached bot
    "tune",  # two entrants of one bot, whose parameters change with each deal
    "grade",  # a class against baselines, all on the same deals
]
Count = Annotated[int, Meta(ge=1, le=100_000_000)]
# Half an hour, so that a think time in microseconds fits the protocol's 32 bits.
Milliseconds = Annotated[int, Meta(ge=1, le=1_800_000)]


class Key(NamedTuple):
    metavar: str | None = None
    help: str = ""  # without one, the key has no flag
    flags: tuple[str, ...] = ()  # where they are not just --the-key
    commands: tuple[str, ...] = ()  # the only ones that take the flag, if not all do
    choices: Collection[str] = ()  # a `Literal` needs none
    is_path: bool = False  # in a file, relative to that file
    solo: bool = True  # otherwise solo play ignores it


class TuningConfig(msgspec.Struct, frozen=True):
    bot: str  # as it was typed, without parameters
    ranges: dict[str, Range]
    start: dict[str, int | float]
    restart: bool


class TournamentConfig(msgspec.Struct, frozen=True, kw_only=True):
    """Made and checked by `read_config`. Paths are absolute, but for those in `bots`."""

    version: Annotated[Count, Key()] = FILE_VERSION
    bots: Annotated[
        tuple[str, ...],
        Key(
            "BOT",
            "Enter a bot: a folder, a file, a glob, a house bot, a stored NAME or NAME@VERSION, an "
            "address as http://HOST/PATH, or an engine as uci:COMMAND or gtp:COMMAND. Give it "
            "parameters as in my-bot,depth=3. Repeat for each bot.",
            ("--bot",),
        ),
    ] = ()
    all_bots: Annotated[
        bool,
        Key(help="Also enter the latest version of each stored bot.", commands=("tournament",)),
    ] = False
    as_of: Annotated[  # in UTC, as the database writes times
        str | None,
        Key(
            "TIME",
            "With --all-bots, enter the versions that were latest at this time, such as "
            "2031-03-01T17:00.",
            commands=("tournament",),
        ),
    ] = None
    title: Annotated[
        str | None,
        Key(
            "TEXT",
            "What contestants and readers of the report see it called.",
            commands=("tournament", "serve"),
        ),
    ] = None
    deadline: Annotated[  # in UTC too
        str | None,
        Key(
            "TIME",
            "When submissions are due, such as 2031-03-01T17:00+01:00. Later ones are marked late.",
            commands=("tournament", "serve", "import_", "grade"),
        ),
    ] = None
    name: Annotated[str | None, Key("NAME", "Store it under this name. [default: a new one]")] = (
        None
    )
    game: Annotated[
        str,
        Key(
            "GAME",
            "The game to play: one that `referee games` lists, a Python file, a folder with a "
            "game.toml, or openspiel:NAME.",
            choices=GAMES,
        ),
    ] = DEFAULT_GAME
    options: Annotated[
        dict[str, Any],
        Key("KEY=VALUE", "Set an option of the game. Repeat for each.", ("--option",)),
    ] = {}
    players: Annotated[Count, Key("N", "Seat N bots in each match.")] = 2
    scoring: Annotated[
        Literal["places", "payoff"] | None,
        Key(
            "SCORING",
            "With places, only the order of a match counts. With payoff, the size of the score "
            "does, as in poker. [default: as the game says]",
            choices=("places", "payoff"),
        ),
    ] = None
    opening_moves: Annotated[
        Annotated[int, Meta(ge=0, le=1000)] | None,
        Key(
            "N",
            "Make the first N moves of each deal at random, so that bots do not play the same "
            "match again and again. [default: a few, in a game of turns without chance]",
        ),
    ] = None
    openings: Annotated[
        str | None,
        Key(
            "FILE",
            "Begin each deal with a line of this file, which has one opening a line. For chess it "
            "may be EPD, FEN or PGN.",
            is_path=True,
        ),
    ] = None
    format: Annotated[
        FormatName,
        Key(
            "FORMAT",
            "Who plays whom: round-robin, swiss, knockout, gauntlet or ladder.",
            solo=False,
        ),
    ] = "round-robin"
    best_of: Annotated[
        Count | None,
        Key(
            "N",
            f"Make each series a best of N, an odd number. [default: {DEFAULT_BEST_OF}]",
            solo=False,
        ),
    ] = None
    first_to: Annotated[
        Count | None, Key("K", "End each series when a bot has won K matches.", solo=False)
    ] = None
    deals: Annotated[
        Count | None,
        Key("N", "Make each series N deals long. Each deal is played from every seat."),
    ] = None
    rounds: Annotated[
        Count | None,
        Key("N", "Play a round robin or a gauntlet N times, or N rounds of a Swiss.", solo=False),
    ] = None
    max_matches: Annotated[
        Count | None,
        Key("N", "Stop a ladder after N matches. [default: about 20 series a bot]", solo=False),
    ] = None
    clock: Annotated[
        Literal["race", "lockstep"],
        Key(
            "CLOCK",
            "In a race, a bot that thinks longer moves later. In lockstep it does not, so "
            "results repeat exactly.",
        ),
    ] = "race"
    tick_ms: Annotated[
        Milliseconds | None,
        Key(
            "MS",
            "The think time that delays a race's move by one tick. [default: 5, or the game's]",
        ),
    ] = None
    move_ms: Annotated[Milliseconds, Key("MS", "How long a bot may think about a move.")] = 1000
    bank_ms: Annotated[
        int,
        Meta(ge=0, le=1_800_000),
        Key("MS", "Give each bot this much extra time a match, for moves that take longer."),
    ] = 0
    tc: Annotated[
        str | None,
        Key(
            "BASE+INCREMENT",
            "In place of --move-ms and --bank-ms, give each bot a clock. With 10+0.1 it has 10 "
            "seconds for the match, and gains 0.1 with each move.",
        ),
    ] = None
    resign_at: Annotated[
        str | None,
        Key(
            "CP/MOVES",
            "A chess engine loses once it has scored itself this many centipawns down for so many "
            "moves in a row, such as 600/3.",
        ),
    ] = None
    draw_at: Annotated[
        str | None,
        Key(
            "CP/MOVES/FROM",
            "Chess engines draw once both scores have been this near 0 for so many moves in a row, "
            "from that move on, such as 10/8/40.",
        ),
    ] = None
    start_ms: Annotated[Milliseconds, Key("MS", "How long a bot may take to start.")] = 10_000
    seed: Annotated[
        int | str | None,
        Key(
            "SEED",
            "A whole number or hex digits. The same seed gives the same deals, except to a bot at "
            "an address. [default: random]",
        ),
    ] = None
    rating: Annotated[
        str,
        Key("SYSTEM", "Rate by trueskill, openskill or trueskill-classic.", choices=SYSTEMS),
    ] = "trueskill"
    rank_by: Annotated[
        Literal["series", "score", "rating", "payoff"],
        Key(
            "MEASURE",
            "Order the standings by series won, by match score, by rating or by payoff.",
            commands=("tournament",),
        ),
    ] = "series"
    jobs: Annotated[
        Annotated[int, Meta(ge=1, le=1024)] | None,
        Key("N", "Play N matches at once. [default: as the cores allow]", ("--jobs", "-j")),
    ] = None
    cluster: Annotated[
        str | None, Key("ADDRESS", "Play on the workers of this Dask scheduler.")
    ] = None
    keep_going: Annotated[
        bool,
        Key(
            help="Play on if a bot cannot be built or started (it forfeits), or if the game fails "
            "(the deal is set aside)."
        ),
    ] = False
    sandbox: Annotated[
        bool | None,
        Key(
            help="Insist on the sandbox, or do without it for code that you trust. [default: "
            "confine all but house bots and built-in games]"
        ),
    ] = None
    sandbox_paths: Annotated[
        tuple[str, ...],
        Key(
            "PATH",
            "Let sandboxed bots read this path too. Repeat for each.",
            ("--sandbox-path",),
            is_path=True,
        ),
    ] = ()
    memory_mb: Annotated[
        int, Meta(ge=16, le=1 << 20), Key("MB", "How much memory a sandboxed bot may use.")
    ] = 1024
    wheelhouse: Annotated[
        str | None,
        Key("DIR", "Install bots' Python requirements only from the wheels here.", is_path=True),
    ] = None
    report: Annotated[
        str | None, Key("DIR", "Write an HTML report here, and keep it up to date.", is_path=True)
    ] = None

    # Not keys, but what a command or its run adds to them. These are stored too.
    kind: Kind = "tournament"
    late_entrants: int = 0  # how many of `bots` came when it had begun
    elo0: float = 0.0  # with `elo1`, the bounds of a comparison
    elo1: float = 20.0
    tune: TuningConfig | None = None
    checks: int | None = None  # the id of the tuning that a comparison closes
    finding: str | None = None  # the verdict of a comparison or a tuning
    notes: tuple[str, ...] = ()  # on a tuning's result
    baselines: dict[str, list[int]] = {}  # of a grading: the entrants of each, by player id

    # Not keys, but where they came from.
    file: str | None = None
    bots_folder: str = "."
    bots_place: str = ""
    replaced_bots: int = 0  # how many of the file's `bots` gave way to --bot
    declaration: Any = None  # the `GameSpec` of a game that is not built in
    score_range: tuple[float, float] | None = None  # if the game's depends on its options
    book: Any = None  # the `Book` that `openings` names
    left_open: tuple[str, ...] = ()  # those of `OPEN_KEYS` that nobody gave

    @property
    def setting(self) -> "MatchConditions":
        game, times = self.declaration or self.game, (self.tick_ms, self.move_ms, self.bank_ms)
        scoring = self.scoring, self.score_range
        setting = GAMES.conditions(game, self.players, self.options, self.clock, *times, *scoring)
        setting = setting.with_time_control(self.tc).with_adjudication(self.resign_at, self.draw_at)
        if self.book:
            return setting.with_openings(0, self.book.digest, self.book.size)
        return setting.with_openings(self.opening_moves or 0)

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

    def launch_options(self, database: Path) -> "LaunchOptions":
        from referee.arena.job import LaunchOptions
        from referee.bots.game_files import game_origin
        from referee.bots.process.sandbox import Sandbox
        from referee.bots.process.start import is_confined

        secrets = (database, self.file, self.openings)
        hidden = [str(Path(path).resolve()) for path in secrets if path]
        sandbox = Sandbox(self.memory_mb, self.sandbox_paths, tuple(hidden))
        confines_game = is_confined(game_origin(self.declaration), self.sandbox)
        return LaunchOptions(self.start_ms, sandbox, self.wheelhouse, confines_game)


def _declared_keys() -> dict[str, Key]:
    keys = {}
    for field in msgspec.structs.fields(TournamentConfig):
        if get_origin(field.type) is Annotated and isinstance(key := get_args(field.type)[-1], Key):
            kind = get_args(field.type)[0]
            keys[field.name] = key._replace(
                flags=key.flags or ("--" + field.name.replace("_", "-"),),
                choices=get_args(kind) if get_origin(kind) is Literal else key.choices,
            )
    return keys


KEYS = _declared_keys()


def keys_of(command: str, without: Collection[str] = ()) -> list[str]:
    """Those that the command of this name takes."""
    return [
        key for key in KEYS if key not in without and command in (KEYS[key].commands or [command])
    ]

"""All that the referee knows of a game without running it.

It is plain data, so results can be stored, rated, reported and watched when the code is gone.
"""

import re
from collections.abc import Mapping
from typing import Annotated, Literal

import msgspec

from referee.errors import InputError, suggest
from referee.rules.options import Option, OptionValue
from referee.text import fold_key

MOST_SEATS = 8
MOST_OPTIONS = 100
LARGEST_PAYOFF = 1e100  # so that sums of their squares stay finite
MOST_OPENING_MOVES = 1000

Scoring = Literal["places", "payoff"]
ScoreRange = tuple[float, float]  # the lowest and the highest score that a match can give
OpeningMoves = Annotated[int, msgspec.Meta(ge=0, le=MOST_OPENING_MOVES)]

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.:-]{0,63}")
_Positive = Annotated[int, msgspec.Meta(ge=1, lt=2**31)]


def check_score_range(scores: ScoreRange | None) -> None:
    if scores and not -LARGEST_PAYOFF <= scores[0] < scores[1] <= LARGEST_PAYOFF:
        raise InputError(
            "score_range must be the lowest score that a match can give and then the highest, "
            "such as [-10, 10]."
        )


OPENSPIEL_PREFIX = "openspiel:"  # of the name of a game that comes from OpenSpiel


class GameSource(msgspec.Struct, frozen=True):
    """Where the code of a game that is not built in comes from."""

    kind: str  # names its loader, such as "python" or "program"
    digest: str = ""  # of its files
    version: int = 0  # 0 until it is stored


class GameSpec(msgspec.Struct, frozen=True, omit_defaults=True):
    """`Game` explains the fields that it shares with this."""

    name: str
    title: str
    min_seats: int
    max_seats: int
    summary: str = ""
    rules_text: str = ""
    options: tuple[Option, ...] = ()
    race: bool = False
    simultaneous: bool = False
    tick_ms: _Positive | None = None
    hidden_moves: bool = False
    free_moves: bool = False
    step_limit: _Positive = 10_000
    draw_probability: Annotated[float, msgspec.Meta(ge=0, lt=1)] = 0.1
    score: str = "score"  # its name
    lower_wins: bool = False
    solo_score: tuple[str, bool] | None = None  # those two, if they differ for one seat
    scoring: Scoring = "places"
    score_range: ScoreRange | None = None
    opening_moves: OpeningMoves | None = None
    bots: tuple[str, ...] = ()
    source: GameSource | None = None

    def __post_init__(self) -> None:
        if not _NAME.fullmatch(self.name):
            raise InputError(
                f"a game cannot be called {self.name!r:.80}. Use up to 64 letters, digits and -."
            )
        if not 1 <= self.min_seats <= self.max_seats <= MOST_SEATS:
            raise InputError(f"the seats of {self.name} must lie between 1 and {MOST_SEATS}.")
        if len(self.options) > MOST_OPTIONS:
            raise InputError(f"{self.name} has more than the limit of {MOST_OPTIONS} options.")
        if len({fold_key(option.name) for option in self.options}) < len(self.options):
            raise InputError(f"{self.name} has two options of one name. Rename one.")
        check_score_range(self.score_range)
        if self.opening_moves and (self.race or self.is_outside):
            kind = "is a race" if self.race else "has an outside referee"
            raise InputError(f"{self.name} {kind}, so it can have no opening_moves. Remove them.")

    @property
    def seats(self) -> range:
        return range(self.min_seats, self.max_seats + 1)

    @property
    def usual_seats(self) -> int:
        return min(max(2, self.min_seats), self.max_seats)

    @property
    def seats_text(self) -> str:
        return " to ".join(map(str, sorted({self.min_seats, self.max_seats})))

    @property
    def archive(self) -> str | None:
        """The digest of its snapshot. None if it is built in, or part of an installed package."""
        if self.source and self.source.kind in ("python", "program", "outside"):
            return self.source.digest
        return None

    @property
    def is_outside(self) -> bool:
        """Whether its own referee starts the bots, and speaks to them in its own way."""
        return self.source is not None and self.source.kind == "outside"

    def score_name(self, players: int) -> str:
        return self.solo_score[0] if self.solo_score and players == 1 else self.score

    def lower_is_better(self, players: int) -> bool:
        return self.solo_score[1] if self.solo_score and players == 1 else self.lower_wins

    def complete_options(self, players: int, given: Mapping[str, object]) -> dict[str, OptionValue]:
        """Every option of this game, checked, with defaults for those not given."""
        if players not in self.seats:
            noun = "players" if self.max_seats > 1 else "player"
            raise InputError(f"{self.name} seats {self.seats_text} {noun}, not {players}.")
        declared = {fold_key(option.name): option for option in self.options}
        options = {option.name: option.default for option in self.options}
        for key, value in given.items():
            if (option := declared.get(fold_key(key))) is None:
                hint = suggest(key[:80], options)
                raise InputError(f"{self.name} has no option {key!r:.80}. {hint}")
            options[option.name] = option.read(value)
        return options

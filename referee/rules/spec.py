"""All that the referee knows of a game without running it: its options, seats and scoring.

It is plain data, so results can be stored, rated, reported and watched when the code is gone.
"""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

import msgspec

from referee.errors import InputError, suggest
from referee.text import fold_key, printable

MOST_SEATS = 8
MOST_OPTIONS = 100
LARGEST_PAYOFF = 1e100  # so that sums of their squares stay finite
MOST_OPENING_MOVES = 1000
OPENSPIEL_PREFIX = "openspiel:"  # of the name of a game that comes from OpenSpiel

OptionValue = bool | int | float | str
Scoring = Literal["places", "payoff"]
ScoreRange = tuple[float, float]  # the lowest and the highest score that a match can give
OpeningMoves = Annotated[int, msgspec.Meta(ge=0, le=MOST_OPENING_MOVES)]

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.:-]{0,63}")
_Positive = Annotated[int, msgspec.Meta(ge=1, lt=2**31)]
_LONGEST_TEXT = 10_000
_MOST_CHOICES = 1000
_TRUTHS = {
    **dict.fromkeys(("true", "yes", "on", "1"), True),
    **dict.fromkeys(("false", "no", "off", "0"), False),
}


class Bounds(msgspec.Struct, frozen=True, omit_defaults=True):
    """The numbers from `min` to `max`. An end that is None is open."""

    min: int | float | None = None
    max: int | float | None = None

    def __contains__(self, number: float) -> bool:
        return (self.min is None or self.min <= number) and (self.max is None or number <= self.max)

    def __iter__(self) -> Iterator[int]:
        assert isinstance(self.min, int) and isinstance(self.max, int), "they cannot be listed"
        return iter(range(self.min, self.max + 1))

    def __str__(self) -> str:
        if self.max is None:
            return "any number" if self.min is None else f"at least {self.min}"
        return f"at most {self.max}" if self.min is None else f"{self.min} to {self.max}"


class Option(msgspec.Struct, frozen=True):
    """Something that `--option` sets. The type of its default is its type.

    Option("stones", 21, range(1, 1000), "a whole number")
    Option("komi", 6.5, (0.0, 10.0), "a real number, between two bounds")
    Option("wrap", False, meaning="a truth value")
    Option("board", "small", ("small", "large"), "a choice")
    Option("opening", "", meaning="free text")
    """

    name: str
    default: OptionValue
    choices: Any = None  # kept as `Bounds`, as a tuple of values, or as None for any value
    meaning: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not isinstance(self.default, OptionValue):
            raise InputError(
                f"option {self.name!r} needs a name, and a number, truth value or text as default."
            )
        msgspec.structs.force_setattr(self, "choices", self._plain_choices())
        self.read(self.default)

    def _plain_choices(self) -> Bounds | tuple[OptionValue, ...] | None:
        is_number = type(self.default) in (int, float)
        match self.choices:
            case None | type() | () | [] if not isinstance(self.choices, range):
                return None
            case range(start=start, stop=stop, step=1) if is_number:
                return Bounds(start, stop - 1)
            case Bounds() | dict() if is_number:
                return msgspec.convert(self.choices, Bounds)
            case [int() | float() as low, int() | float() as high] if type(self.default) is float:
                return Bounds(low, high)
            case [*_] if len(self.choices) > _MOST_CHOICES:
                raise InputError(f"option {self.name} has over {_MOST_CHOICES:,} choices.")
            case [*values] if all(isinstance(value, OptionValue) for value in values):
                return tuple(values)
        hint = ' With no choices, write meaning="…".' * isinstance(self.choices, str)
        raise InputError(
            f"option {self.name} needs a range or a list of values as its choices.{hint}"
        )

    @property
    def allowed(self) -> str:
        if isinstance(self.default, bool):
            return "true or false"
        if isinstance(self.choices, tuple):
            return ", ".join(str(choice) or '""' for choice in self.choices)
        if self.choices is not None:
            return str(self.choices)
        if isinstance(self.default, str):
            return f"any text of up to {_LONGEST_TEXT:,} printable characters"
        return "any whole number" if isinstance(self.default, int) else "any number"

    def read(self, value: object) -> OptionValue:
        """The value that `value` spells, whether it was typed as text or as a number."""
        if (found := self._find(value)) is not None:
            return found
        words = self.choices if isinstance(self.choices, tuple) else ()
        hint = suggest(fold_key(str(value)[:80]), map(str, words))
        if not hint.startswith("Did"):
            hint = f"It takes {self.allowed}."
        raise InputError(f"option {self.name} cannot be {value!r:.80}. {hint}")

    def _find(self, value: object) -> OptionValue | None:
        text = str(value)
        if isinstance(self.default, bool):
            return _TRUTHS.get(fold_key(text))
        if isinstance(self.choices, tuple):
            choices: tuple[OptionValue, ...] = self.choices
            exact = [each for each in choices if text == str(each) or finite_number(text) == each]
            alike = [each for each in choices if fold_key(str(each)) == fold_key(text)]
            return next(iter(exact + alike), None)
        if isinstance(self.default, str):
            return text if len(text) <= _LONGEST_TEXT and printable(text) == text else None
        number = finite_number(text)
        if number is None or (self.choices is not None and number not in self.choices):
            return None
        if isinstance(self.default, float):
            return number
        return int(number) if number.is_integer() and abs(number) < 2**53 else None


def finite_number(value: Any) -> float | None:
    """From a number, or from text that spells one."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def check_score_range(scores: ScoreRange | None) -> None:
    if scores and not -LARGEST_PAYOFF <= scores[0] < scores[1] <= LARGEST_PAYOFF:
        raise InputError(
            "score_range must be the lowest score that a match can give and then the highest, "
            "such as [-10, 10]."
        )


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

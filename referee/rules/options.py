"""A game's options: how they are declared, and how a value is read from what a person typed."""

import math
from collections.abc import Iterator
from typing import Any

import msgspec

from referee.errors import InputError, suggest
from referee.text import fold_key, printable

OptionValue = bool | int | float | str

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
        raise InputError(f"option {self.name} needs a range or a list of values as its choices.")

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

"""`0.1..3.0`, `1..6` or `log:0.01..10`: the values that tuning may give a parameter."""

import math
import re
from typing import Any

import msgspec

from referee.bots.reference import PARAMETER
from referee.errors import InputError
from referee.text import shortened

MAX_RANGES = 200

_NUMBER = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?"
_RANGE = re.compile(rf"(log\s*:)?\s*({_NUMBER})\s*\.\.(?!\.)\s*({_NUMBER})", re.I | re.ASCII)
_LARGEST = 1e15  # whole numbers up to here are exact as floats
_SMALLEST = 1e-100
_FORMS = "Write it as 0.1..3.0, as 1..6 for whole numbers, or as log:0.01..10."


class Range(msgspec.Struct, frozen=True):
    """A position in it runs from 0 at `low` to 1 at `high`."""

    low: float
    high: float
    whole: bool = False
    log: bool = False

    def __str__(self) -> str:
        low, high = (int(end) if self.whole else end for end in (self.low, self.high))
        return f"{'log:' if self.log else ''}{low}..{high}"

    def position(self, value: float) -> float:
        if self.log:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)

    def at(self, position: float) -> float:
        if self.log:
            return float(self.low * (self.high / self.low) ** position)
        return self.low + position * (self.high - self.low)

    def rounded(self, value: float) -> int | float:
        """As a bot gets it: inside the range, and no finer than about a thousandth of it."""
        if self.whole:
            return round(min(max(value, self.low), self.high))
        span = value * math.log(self.high / self.low) if self.log else self.high - self.low
        digits = 3 - math.floor(math.log10(span))
        return min(max(round(value, digits) + 0.0, self.low), self.high)  # never -0.0


def parse_range(name: str, text: str, place: str) -> Range:
    """`place` starts any error."""
    if not PARAMETER.fullmatch(f",{name}=") or name != name.strip():
        raise InputError(
            f"{place}: a parameter's name is a letter, then letters, digits, _ . or -."
        )
    if not (found := _RANGE.fullmatch(text.strip())):
        raise InputError(f"{place}: {shortened(text)!r} is not a range. {_FORMS}")
    log, *ends = found.groups()
    low, high = map(float, ends)
    if not all(end == 0 or _SMALLEST <= abs(end) <= _LARGEST for end in (low, high)):
        raise InputError(
            f"{place}: each end must be 0, or from {_SMALLEST} to {_LARGEST:g} in size."
        )
    if low >= high:
        raise InputError(f"{place}: the first number must be less than the second.")
    if log and low <= 0:
        raise InputError(f"{place}: a logarithmic range must start above 0.")
    return Range(low, high, all(end.lstrip("+-").isdigit() for end in ends), bool(log))


def read_ranges(table: Any, source: str) -> dict[str, Range]:
    """The `[tune]` of a bot.toml."""
    if not isinstance(table, dict) or len(table) > MAX_RANGES:
        raise InputError(
            f"{source}: tune must be a table: a line [tune], then up to {MAX_RANGES} lines such "
            'as c = "0.1..3.0".'
        )
    ranges = {}
    for name, text in table.items():
        place = f"{source}: [tune] {shortened(name)}"
        if not isinstance(text, str):
            raise InputError(f'{place} must be a range in quotes, such as "0.1..3.0".')
        ranges[name] = parse_range(name, text, place)
    return ranges

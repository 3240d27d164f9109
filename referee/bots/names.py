"""How users name a bot, its address and its parameters: `BOT,c=1.4`, and ranges such as `1..6`."""

import contextlib
import math
import os
import re
import unicodedata
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec

from referee.errors import InputError
from referee.text import printable, shortened

_LONGEST_PATH = 4096
_KEY = r"[^\W\d][\w.-]*"
# An engine's option may have several words, as Skill Level has.
_PARAMETER = re.compile(rf",\s*({_KEY}(?: [\w.()-]+){{0,9}})\s*=")

MAX_NAME_LENGTH = 100

_VERSION = re.compile(r"@(?=\d+$)")

_ADDRESS = re.compile(r"\s*(https?://).*", re.IGNORECASE | re.DOTALL)
_LONGEST_ADDRESS = 4096

MAX_RANGES = 200

_NUMBER = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?"
_RANGE = re.compile(rf"(log\s*:)?\s*({_NUMBER})\s*\.\.(?!\.)\s*({_NUMBER})", re.I | re.ASCII)
_LARGEST = 1e15  # whole numbers up to here are exact as floats
_SMALLEST = 1e-100
_FORMS = "Write it as 0.1..3.0, as 1..6 for whole numbers, or as log:0.01..10."


def checked_name(name: str, source: str) -> str:
    """A name that someone chose, refused if it could not be typed or told from a reference."""
    tidy = _tidy(name)
    if not 0 < len(tidy) <= MAX_NAME_LENGTH:
        raise InputError(f"{source}: name must have 1 to {MAX_NAME_LENGTH} characters.")
    if (usable := default_name(tidy)) != tidy:
        raise InputError(
            f"{source}: name {printable(tidy)!r} has a control character, or reads as NAME@VERSION "
            f"or NAME,KEY=VALUE. Use another, such as {usable!r}."
        )
    return tidy


def default_name(file_name: str) -> str:
    """A usable name from that of any file or folder."""
    name = "".join(char if printable(char) == char else "_" for char in _tidy(file_name))
    name = _PARAMETER.sub(lambda found: "_" + found[0][1:], name[:MAX_NAME_LENGTH].strip())
    return _VERSION.sub("_", name) or "bot"


def _tidy(name: str) -> str:
    # macOS spells "ü" as two characters in file names, and keyboards as one.
    # Cut first, since the time to join them grows with the square of a run of accents.
    return unicodedata.normalize("NFC", " ".join(name.split())[: 10 * MAX_NAME_LENGTH])


def is_address(bot: str) -> bool:
    return bool(_ADDRESS.match(bot))


def name_of_address(address: str) -> str:
    """Its host and port. Any other part may hold a key."""
    with contextlib.suppress(ValueError):
        parts = urlsplit(address)
        is_plain = address.isprintable() and len(address) <= _LONGEST_ADDRESS
        if parts.hostname and parts.port != 0 and is_plain:
            return default_name(parts.netloc.rpartition("@")[2].lower())
    raise InputError(
        f"{quoted(address)}: this is not an address such as http://127.0.0.1:8000/play. In a "
        "password or a key, write / ? # @ and the comma as %2F %3F %23 %40 and %2C."
    )


def quoted(reference: str) -> str:
    """A bot as it was typed, for a message. An address is left out, since it may hold a key."""
    address = _ADDRESS.match(reference)
    return f"{address[1]}…" if address else printable(shortened(reference))


def split_params(reference: str, folder: Path = Path()) -> tuple[str, dict[str, str]]:
    """The bot and its parameters. A path that exists, from `folder`, is never cut."""
    cuts = [found.start() for found in _PARAMETER.finditer(reference)]
    if not cuts:
        return reference, {}
    ends = (cut for cut in [len(reference), *cuts[::-1]] if cut <= _LONGEST_PATH)
    paths = (cut for cut in ends if os.path.lexists(folder / reference[:cut]))
    cut = next(paths, cuts[0])
    _, *pieces = _PARAMETER.split(reference[cut:])
    params: dict[str, str] = {}
    shown = quoted(reference)
    for key, value in zip(pieces[::2], pieces[1::2], strict=True):
        if key in params:
            raise InputError(f"{shown}: the parameter {key!r} is given twice. Remove one.")
        if bare := re.search(rf",\s*({_KEY})\s*(,|$)", value):
            raise InputError(f"{shown}: {bare[1]!r} has no value. Write {bare[1]}=VALUE.")
        params[key] = value.strip().removesuffix(",")
    return reference[:cut], params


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
    if not _PARAMETER.fullmatch(f",{name}=") or name != name.strip():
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

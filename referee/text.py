"""Reading text as people save it, and showing their text without obeying it."""

import math
import re
from typing import TYPE_CHECKING

from referee.errors import InputError

if TYPE_CHECKING:  # every Python bot loads this module, and pathlib would slow its start
    from pathlib import Path

MIB = 1 << 20

# Control characters (newline and tab aside), bidirectional overrides and lone surrogates.
_UNPRINTABLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def printable(text: str) -> str:
    """The text with anything that a terminal would act on spelled out, as in `\\x1b`."""
    return re.sub(_UNPRINTABLE, lambda found: ascii(found[0])[1:-1], text)


def shortened(text: str, length: int = 200) -> str:
    """For quoting in a message: a long text loses its middle."""
    return text if len(text) <= length else f"{text[: length // 2]}…{text[-length // 2 :]}"


def one_line(text: str, longest: int) -> str:
    """A user's text, safe to print and unable to pass for a line of ours."""
    cut = text if len(text) <= longest else text[: longest - 1] + "…"
    return printable(cut).replace("\n", "\\n").replace("\t", "\\t")


def summary_of(fault: str) -> str:
    """The public part of a fault's text, or of a failed build's. `with_output` adds the rest."""
    return fault.partition("\n")[0].removesuffix(" Its output ended:")  # as stored ones may end


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def duration(seconds: float) -> str:
    for unit, length in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= 1.5 * length:
            return counted(round(seconds / length), unit)
    return counted(max(1, round(seconds)), "second")


def think_time_text(microseconds: float) -> str:
    if microseconds < 1000:
        return f"{microseconds:.0f} µs"
    if microseconds < 1_000_000:
        return f"{microseconds / 1000:.1f} ms"
    return f"{microseconds / 1_000_000:,.2f} s"


def score_text(score: float) -> str:
    if abs(score) < 1e15 and score == int(score):
        return str(int(score))
    return f"{score:.1f}" if 1e5 <= abs(score) < 1e15 else f"{score:.6g}"


def decimals_for(*values: float) -> int:
    """Enough for three significant digits of the largest, whatever a game's scale."""
    return max(0, 2 - math.floor(math.log10(round(max(map(abs, values), default=0), 9) or 1)))


def figure_text(value: float) -> str:
    return f"{value:z,.{decimals_for(value)}f}"


def interval_texts(*figures: float | None, sign: str = "") -> list[str]:
    """A mean and its limits, with the same decimals. `sign` is as in `format`."""
    known = [figure for figure in figures if figure is not None]
    return [f"{figure:{sign}z,.{decimals_for(*known)}f}" for figure in known]


def decode(data: bytes, source: object = None) -> str:
    """Text from UTF-8, UTF-16 with a mark, or the Western code page, with any line ending.

    Any other encoding is refused if a `source` is given to name, and otherwise read in part.
    """
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        from charset_normalizer import from_bytes  # only now, as it loads slowly

        # Given more to choose from, it misreads short Western files.
        found = from_bytes(data, cp_isolation=["utf_16", "cp1252"]).best()
        if source and not found:
            raise InputError(f"{source}: its encoding is unknown. Save it as UTF-8.") from None
        text = str(found) if found else data.decode("cp1252", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: "Path", limit_mib: int) -> str:
    return decode(read_bytes(path, limit_mib), path)


def read_bytes(path: "Path", limit_mib: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit_mib * MIB + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}. Check the path.") from None
    if len(data) > limit_mib * MIB:
        raise InputError(f"{path}: larger than the limit of {limit_mib} MiB for such a file.")
    return data


def fold_key(key: str) -> str:
    """`Best-Of` and `best_of` are one key."""
    return key.strip().lower().replace("-", "_")

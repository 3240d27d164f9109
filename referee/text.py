"""Reading text as people save it, and showing their text without obeying it."""

import codecs
import re
from pathlib import Path
from typing import Any

from referee.errors import InputError

MIB = 1 << 20

# What a word processor or a web page makes of spaces and quotes.
_AS_TYPED = str.maketrans("\xa0\u201c\u201d\u2018\u2019", " \"\"''")

# Control characters (newline and tab aside), bidirectional overrides and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with anything that a terminal would act on spelled out, as in `\\x1b`."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def duration(seconds: float) -> str:
    for unit, length in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= 1.5 * length:
            return counted(round(seconds / length), unit)
    return counted(max(1, round(seconds)), "second")


def decode(data: bytes) -> str:
    """Text from UTF-8, UTF-16 with a mark, or the Windows code page, with any line ending."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", "replace")
    else:
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = data.decode("cp1252", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, limit_mib: int) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(limit_mib * MIB + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}. Check the path.") from None
    if len(data) > limit_mib * MIB:
        raise InputError(f"{path}: larger than the limit of {limit_mib} MiB for such a file.")
    return decode(data)


def read_toml(path: Path) -> dict[str, Any]:
    return parse_toml(read_text(path, limit_mib=1), str(path))


def parse_toml(text: str, source: str) -> dict[str, Any]:
    """A TOML document, with its top-level keys as `fold_key` spells them."""
    try:
        document = _load_toml(text)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{source}: not valid TOML: {error}. Write each line as key = value, with text in "
            "straight quotes, and a path with backslashes in single quotes."
        ) from None
    folded = {fold_key(key): value for key, value in document.items()}
    if len(folded) < len(document):
        twice = next(key for key in document if key not in folded and fold_key(key) in folded)
        raise InputError(f"{source}: the key {fold_key(twice)!r} is set twice. Remove one.")
    return folded


def _load_toml(text: str) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return tomllib.loads(text.translate(_AS_TYPED))


def fold_key(key: str) -> str:
    """`Best-Of` and `best_of` are one key."""
    return key.strip().lower().replace("-", "_")

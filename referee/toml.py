"""Reading TOML as people type it."""

from typing import Any

from referee.errors import InputError
from referee.text import fold_key, shortened

# What a word processor or a web page makes of spaces and quotes. Stored snapshots may have them.
_AS_TYPED = str.maketrans("\xa0\u201c\u201d\u2018\u2019", " \"\"''")


def require_small(size: int, limit_kib: int, source: str) -> None:
    """Before a stranger's file is parsed, since a dotted key costs the square of its length.

    At worst `tomllib` takes 0.7 s and 75 MB for 8 KiB, and 3 s and 290 MB for 16 KiB.
    """
    if size > limit_kib * 1024:
        raise InputError(
            f"{source}: larger than the limit of {limit_kib} KiB for such a file. Keep long "
            "commands in a script, and data in other files."
        )


def parse_toml(text: str, source: str) -> dict[str, Any]:
    """A TOML document, with its top-level keys as `fold_key` spells them."""
    import tomllib

    try:
        try:
            document = tomllib.loads(text)
        except tomllib.TOMLDecodeError:
            document = tomllib.loads(text.translate(_AS_TYPED))
        repr(document)  # or a later message would fail to quote it
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{source}: not valid TOML: {shortened(str(error))}. Write each line as key = value, "
            "with text in straight quotes, and a path with backslashes in single quotes."
        ) from None
    except (RecursionError, ValueError):
        raise InputError(f"{source}: a value is nested too deeply, or a number too long.") from None
    folded: dict[str, Any] = {}
    for spelling, value in document.items():
        if (key := fold_key(spelling)) in folded:
            raise InputError(f"{source}: the key {shortened(key)!r} is set twice. Remove one.")
        folded[key] = value
    return folded

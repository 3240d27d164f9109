"""What a bot may be called. A name is only ever text: it never becomes a path."""

import re
import unicodedata

from referee.bots.reference import PARAMETER
from referee.errors import InputError
from referee.games import find_game
from referee.rules import Game
from referee.text import printable

MAX_NAME_LENGTH = 100

_VERSION = re.compile(r"@(?=\d+$)")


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
    name = PARAMETER.sub(lambda found: "_" + found[0][1:], name[:MAX_NAME_LENGTH].strip())
    return _VERSION.sub("_", name) or "bot"


def built_in_game(name: str) -> type[Game] | None:
    try:
        return find_game(name[:200])
    except InputError:
        return None


def _tidy(name: str) -> str:
    # macOS spells "ü" as two characters in file names, and keyboards as one.
    # Cut first, since the time to join them grows with the square of a run of accents.
    return unicodedata.normalize("NFC", " ".join(name.split())[: 10 * MAX_NAME_LENGTH])

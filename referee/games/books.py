"""The lines of a file of openings."""

from collections.abc import Iterator

import msgspec

from referee.errors import InputError
from referee.match.actions import LONGEST_MOVE, MalformedAction, Move
from referee.match.conditions import Opening
from referee.rules.spec import MOST_OPENING_MOVES

MOST_OPENINGS = 50_000


def require_few(count: int, source: str) -> None:
    if count > MOST_OPENINGS:
        raise InputError(
            f"{source}: more than the limit of {MOST_OPENINGS:,} openings. Keep a part of it."
        )


def book_lines(text: str, source: str) -> Iterator[tuple[str, str]]:
    """The place and text of each different line, but for blank ones and comments."""
    numbers: dict[str, int] = {}
    for number, line in enumerate(text.split("\n"), 1):
        # A mark of the byte order can begin any line, where files were joined.
        if (line := line.removeprefix("\ufeff").strip()) and not line.startswith("#"):
            numbers.setdefault(line, number)
            require_few(len(numbers), source)
    return ((f"{source}, line {number}", line) for line, number in numbers.items())


def read_moves(text: str, place: str) -> Opening:
    moves = text.split()
    if text.startswith("["):
        try:
            values = msgspec.json.decode(text.removesuffix(","), type=list)
            moves = [Move(value).text for value in values]
        except (msgspec.DecodeError, UnicodeError, RecursionError, MalformedAction):
            raise InputError(
                f'{place}: a line that starts with [ must be a JSON list of moves, such as ["a 1", '
                '"b 2"].'
            ) from None
    if len(moves) > MOST_OPENING_MOVES:
        raise InputError(f"{place}: more than the limit of {MOST_OPENING_MOVES:,} moves.")
    if any(len(move) > LONGEST_MOVE for move in moves):
        raise InputError(f"{place}: a move has at most {LONGEST_MOVE:,} characters.")
    return tuple(moves)

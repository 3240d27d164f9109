"""What a game says at the start of a match and after each tick, and the checks on it.

The names are those of the JSON that a game program writes, and that a replay holds.
"""

import json
import math
import numbers
import re
from collections.abc import Sequence
from typing import Any, SupportsInt

import msgspec

from referee.match.actions import SHORT_MOVE, MalformedAction, Move
from referee.rules.game import snapshot
from referee.text import MIB

Score = int | float

EXACT_BELOW = 2**53  # scores are stored and sent as doubles, which skip whole numbers from here on
SIZE_LIMIT = MIB  # of a whole turn, and of a picture
NO_VIEW = snapshot(None)

_MOST_VALUES = 2_000_000
_LONGEST_WORDS = 1000  # of an outcome, a reason or a caption
_LONGEST_LISTED = 65_000  # bytes of JSON, so that a bot's answer has room for the move


class SeatMove(msgspec.Struct, frozen=True):
    seat: int
    move: Any  # the `value` of a `Move`, as are those below


class MoverTurn(msgspec.Struct):
    seat: int
    state: Any = None
    legal: Sequence[Any] = ()


class Ending(msgspec.Struct):
    scores: Sequence[Score]
    reason: str = ""


class Tell(msgspec.Struct):
    seat: int
    value: Any = None


class Shown(msgspec.Struct):
    """What `watcher` hears of the move of `seat`, if not what `hidden_moves` implies."""

    watcher: int
    seat: int
    move: Any = None


class TickUpdate(msgspec.Struct, omit_defaults=True):
    """Once checked, each state, view and told value is a `snapshot`, and nothing changes it."""

    turns: Sequence[MoverTurn] = ()
    end: Ending | None = None
    scores: Sequence[Score] = ()
    views: Sequence[Any] = ()  # by seat. A mover's own is the state in its turn
    picture: str | None = None
    tell: Sequence[Tell] = ()
    shown: Sequence[Shown] = ()
    outcomes: Sequence[str] = ()  # one for each move, unless all are "ok"
    pictures: Sequence[str | None] = ()  # by seat: what it may see
    captions: Sequence[str | None] = ()  # one for each move


class RefusedMove(msgspec.Struct, frozen=True):
    """A game with `free_moves` has found this seat's move illegal, and has changed nothing."""

    seat: int
    why: str = "the game refused it"


class InvalidGameOutput(Exception):
    """A game's answer breaks the interface. `method` is the one of `Game` that gives that part."""

    def __init__(self, method: str, problem: str) -> None:
        super().__init__(problem)
        self.method = method


def check_value_count(line: bytes) -> None:
    """Raises `ValueError` for JSON whose many small values would fill the memory once decoded."""
    if len(line) > _MOST_VALUES and sum(map(line.count, b",:[")) > _MOST_VALUES:
        raise ValueError(f"the line is over the limit of {_MOST_VALUES:,} values")


def check_position(position: TickUpdate, players: int, move_count: int) -> TickUpdate:
    """Put the position into its one plain form, in place, or raise `InvalidGameOutput`."""
    if position.end is None and not position.turns:
        raise InvalidGameOutput("movers", "the answer has neither turns nor an end")
    if position.end is not None:
        if position.turns:
            raise InvalidGameOutput("movers", "the answer has both turns and an end")
        position.end.scores = _scores(position.end.scores, players)
        position.end.reason = _text("reason", "the reason", position.end.reason or "finished")
    for turn in position.turns:
        turn.seat = checked_seat("movers", turn.seat, players)
        turn.state = checked_json("view", turn.state)
        turn.legal = [_legal_move(move) for move in turn.legal]
        if not turn.legal:
            raise InvalidGameOutput("legal", f"seat {turn.seat} is a mover, but has no legal move")
    if len(position.turns) > 1:
        position.turns = sorted(position.turns, key=lambda turn: turn.seat)
        if len({turn.seat for turn in position.turns}) < len(position.turns):
            raise InvalidGameOutput("movers", "a seat is among the movers twice")
    position.scores = _scores(position.scores, players) if position.scores else ()
    if len(position.views) not in (0, players):
        raise InvalidGameOutput(
            "view", f"there are {len(position.views)} views for {players} seats"
        )
    position.views = [checked_json("view", view) for view in position.views] or ()
    position.picture = _picture(position.picture)
    if position.pictures:
        if (count := len(position.pictures)) != players:
            raise InvalidGameOutput("picture", f"there are {count} pictures for {players} seats")
        position.pictures = list(map(_picture, position.pictures))
    if position.tell or position.shown or position.outcomes or position.captions:
        _check_news(position, players, move_count)
    return position


def _check_news(position: TickUpdate, players: int, move_count: int) -> None:
    for tell in position.tell:
        tell.seat = checked_seat("tell", tell.seat, players)
        tell.value = checked_json("tell", tell.value)
    for shown in position.shown:
        checked_seat("shown_to", shown.watcher, players)
        checked_seat("shown_to", shown.seat, players)
        if shown.move is not None:
            shown.move = checked_move("shown_to", shown.move).value
    if (count := len(position.outcomes)) not in (0, move_count):
        raise InvalidGameOutput("apply", f"there are {count} outcomes for {move_count} moves")
    position.outcomes = [_text("apply", "an outcome", each) for each in position.outcomes] or ()
    if (count := len(position.captions)) not in (0, move_count):
        raise InvalidGameOutput("describe", f"there are {count} captions for {move_count} moves")
    position.captions = [
        None if each is None else _text("describe", "a caption", each) for each in position.captions
    ] or ()


def checked_move(method: str, value: object) -> Move:
    try:
        return Move(_text(method, "a move", value, SIZE_LIMIT) if isinstance(value, str) else value)
    except MalformedAction as error:
        raise InvalidGameOutput(method, f"{value!r:.80} is no move: {error}") from None


def _legal_move(value: object) -> Any:
    if type(value) is str and value.isascii() and len(value) <= SHORT_MOVE:
        return value
    if len(json.dumps(plain := checked_move("legal", value).value)) > _LONGEST_LISTED:
        limit = f"{_LONGEST_LISTED:,} bytes of JSON"
        raise InvalidGameOutput("legal", f"a legal move is over the limit of {limit}")
    return plain


def _picture(picture: object) -> str | None:
    if picture is None:
        return None
    text = _text("picture", "the picture", picture, SIZE_LIMIT)
    if not text.isascii() and len(text.encode()) > SIZE_LIMIT:
        raise InvalidGameOutput("picture", "the picture is over the limit of 1 MiB")
    return text


def checked_seat(method: str, seat: object, players: int) -> int:
    if (type(seat) is int or isinstance(seat, numbers.Integral)) and 0 <= int(seat) < players:
        return int(seat)
    raise InvalidGameOutput(method, f"{seat!r:.80} is not a seat: they are 0 to {players - 1}")


def checked_json(method: str, value: object) -> msgspec.Raw:
    try:
        text = snapshot(value)
    except ValueError as error:
        raise InvalidGameOutput(method, f"what a seat is shown must be JSON: {error}") from None
    if len(text) > SIZE_LIMIT:
        raise InvalidGameOutput(method, "what a seat is shown is over the limit of 1 MiB")
    return text


def _text(method: str, what: str, text: object, longest: int = _LONGEST_WORDS) -> str:
    if type(text) is str and text.isascii() and len(text) <= longest:
        return text
    if not isinstance(text, str):
        raise InvalidGameOutput(method, f"{what} must be text, not {text!r:.80}")
    if len(text) > longest:
        raise InvalidGameOutput(method, f"{what} is over the limit of {longest:,} characters")
    try:
        return text.encode().decode()  # also makes a plain `str` of a subclass
    except UnicodeError:
        raise InvalidGameOutput(method, f"{what} is not valid Unicode: {text!r:.80}") from None


def _scores(scores: Sequence[Any], players: int) -> list[Score]:
    if len(scores) != players:
        raise InvalidGameOutput("scores", f"there are {len(scores)} scores for {players} seats")
    return [plain_score(score) for score in scores]


def plain_score(score: Any) -> Score:
    """An `int` if it is whole, so that it reads the same however it travelled."""
    if type(score) is int and -EXACT_BELOW < score < EXACT_BELOW:
        return score
    try:
        number = math.nan if isinstance(score, str | bytes) else float(score)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise InvalidGameOutput("scores", f"a score must be a finite number, not {score!r:.80}")
    if abs(number) < EXACT_BELOW:
        return int(number) if number.is_integer() else number
    if isinstance(score, SupportsInt) and int(score) != int(number):
        raise InvalidGameOutput(
            "scores", f"the score {score!s:.80} would be rounded: keep scores within ±2^53"
        )
    return number


def unrounded(text: str) -> Score:
    """A `parse_float` for JSON, so that `plain_score` sees every digit of a whole number."""
    whole = re.fullmatch(r"([+-]?[0-9]{1,400})(\.0*)?", text)
    return int(whole[1]) if whole else float(text)

"""What a seat can do, and how that is written in JSON and in words."""

import reprlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar, get_args

import msgspec

from referee.rules.game import snapshot
from referee.text import printable

LONGEST_MOVE = 64 * 1024  # characters: no bot's message could hold more
SHORT_MOVE = 1000  # the most that a replay before format 5 holds

_DEEPEST_MOVE = 32  # lists and objects, one within another: so that no reader's stack runs out
_USUAL_ACTION_BYTES = 80
_MOST_REMEMBERED = 20_000

K = TypeVar("K")
V = TypeVar("V")


class Action(msgspec.Struct, frozen=True):
    """A `Move`, a `Wait`, a `Resign`, or one of a game's `TypedMessages`."""


class Wait(Action, frozen=True):
    def __str__(self) -> str:
        return "wait"


class Resign(Action, frozen=True):
    """Always allowed, and never listed. The seat loses, with no fault."""

    def __str__(self) -> str:
        return "resign"


class Move(Action, frozen=True, omit_defaults=True, repr_omit_defaults=True):
    """The action of an open game: text, as in `Move("e2e4")`, or any other JSON value but null.

    Such a value is kept as JSON text in one spelling, so that equal values make equal moves.
    """

    text: str = msgspec.field(name="move")
    is_json: bool = False

    if TYPE_CHECKING:

        def __init__(self, text: object, is_json: bool = False) -> None: ...

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            msgspec.structs.force_setattr(self, "text", _in_one_spelling(self.text))
            msgspec.structs.force_setattr(self, "is_json", True)

    @property
    def value(self) -> Any:
        """The text, or a fresh copy of the JSON value."""
        return msgspec.json.decode(self.text) if self.is_json else self.text

    def __str__(self) -> str:
        return self.text


WAIT = Wait()
RESIGN = Resign()


class MalformedAction(Exception):
    """JSON that is no action at all, as against an action that the rules forbid."""


def _in_one_spelling(value: object) -> str:
    """With sorted keys, and with 3 for 3.0: some languages keep no order, or no such difference."""
    if value is None:
        raise MalformedAction("a move cannot be null")
    try:
        plain = _read_numbers(snapshot(value))
        text, level = msgspec.json.encode(plain, order="sorted").decode(), [plain]
    except (ValueError, RecursionError) as error:
        raise MalformedAction(f"a move must be JSON: {printable(str(error))}") from None
    if text.count("[") + text.count("{") <= _DEEPEST_MOVE:
        return text
    for _ in range(_DEEPEST_MOVE + 1):
        if not (level := [each for each in level if isinstance(each, list | dict)]):
            return text
        level = [item for each in level for item in (each.values() if type(each) is dict else each)]
    raise MalformedAction(f"a move has at most {_DEEPEST_MOVE} lists or objects within each other")


def plain_number(text: str) -> int | float:
    """A `float_hook` for JSON, since some tools write 3 as 3.0."""
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


_read_numbers = msgspec.json.Decoder(float_hook=plain_number).decode


def move_from_text(text: str, legal: Sequence[Action]) -> Move:
    """What a person or a book means: JSON if the turn has such moves, and else the text itself."""
    move = Move(text)
    if takes_json(legal) and move not in legal:
        with suppress(ValueError, RecursionError, MalformedAction):
            return Move(msgspec.json.decode(text))
    return move


def as_action(answer: object, legal: Sequence[Action]) -> Action | None:
    """What a bot in Python means by `answer`, which may be the bare value of a `Move`."""
    if isinstance(answer, Action):
        return answer
    if answer is None or not isinstance(legal[0], Move):
        return None
    return Move(answer) if isinstance(answer, str) or takes_json(legal) else None


def takes_json(legal: Sequence[Action]) -> bool:
    """A game that lists only text expects only text, and so may the other bots at its table."""
    return any(isinstance(action, Move) and action.is_json for action in legal)


def why_not_allowed(action: Action, legal: Sequence[Action], free_moves: bool) -> str | None:
    """Of an action that is not listed in `legal`. None if it is for the game to judge."""
    if isinstance(action, Move) and action.is_json and not takes_json(legal):
        return "the game lists only moves that are text, so send a string"
    if not (free_moves and isinstance(action, Move)):
        return "it is not among the legal moves of the turn"
    if len(action.text) > LONGEST_MOVE:
        return f"a move has at most {LONGEST_MOVE:,} characters"
    return None


def describe_illegal(action: Action, rule: str) -> str:
    """The detail of a fault."""
    spoken: object = action
    if isinstance(action, Move):
        spoken = f"move {action.text[:200]}" if action.is_json else f"move {action.text[:200]!r}"
    return printable(f"{spoken}: {rule[:1000]}")


def action_to_json(action: Action) -> dict[str, Any]:
    if isinstance(action, Move):
        return {"move": action.value}
    return {type(action).__name__.lower(): msgspec.to_builtins(action, enc_hook=int)}


def remembering(convert: Callable[[K], V]) -> Callable[[K], V]:
    """For a function from an action to its bytes, or back. Turns list the same ones over and over.

    `lru_cache` would keep long moves too, and thousands of those would fill the memory.
    """

    class Known(dict[K, V]):
        def __missing__(self, key: K) -> V:
            value = convert(key)
            encoded: Any = key if isinstance(key, bytes) else value
            if len(encoded) <= _USUAL_ACTION_BYTES:
                if len(self) >= _MOST_REMEMBERED:
                    self.clear()
                self[key] = value
            return value

    return Known().__getitem__


@remembering
def encode_action(action: Action) -> msgspec.Raw:
    return msgspec.Raw(msgspec.json.encode(action_to_json(action)))


def action_from_json(value: object, kinds: Mapping[str, type[Action]]) -> Action:
    """Read `{"play": {"card": 354, "on": 352}}`. As in protobuf, a missing field is zero."""
    if not isinstance(value, dict) or not value:
        raise MalformedAction(f'{_brief(value)} is not an action such as {{"wait": {{}}}}')
    if len(value) > 1:
        raise MalformedAction(f"{len(value)} actions in one ({_brief(list(value))}): send one")
    ((name, fields),) = value.items()
    if name not in kinds:
        raise MalformedAction(f"unknown action {_brief(name)}: use one of {', '.join(kinds)}")
    if name == "move":
        return Move(_text(name, fields) if isinstance(fields, str) else fields)
    if not isinstance(fields, dict):
        raise MalformedAction(f"{name} must hold an object, not {_brief(fields)}")
    values: list[Any] = [
        _read_field(f"{name}.{field}", wanted, fields.get(field))
        for field, wanted in kinds[name].__annotations__.items()
    ]
    return kinds[name](*values)


def _read_field(place: str, wanted: Any, value: object) -> object:
    """`wanted` is `str`, a kind of `int`, or a tuple of one such kind."""
    if wanted is str:
        return "" if value is None else _text(place, value)
    if isinstance(wanted, type):
        return wanted(whole_number(place, value))
    item, _ = get_args(wanted)
    if not isinstance(value, list | tuple | None):
        items = f"{item.__name__.lower()}s"
        raise MalformedAction(f"{place} must be a list of {items}, not {_brief(value)}")
    return tuple(item(whole_number(place, each)) for each in value or ())


def _text(place: str, value: object) -> str:
    if not isinstance(value, str):
        raise MalformedAction(f"{place} must be a string, not {_brief(value)}")
    try:
        return value.encode().decode()  # also makes a plain `str` of a subclass
    except UnicodeError:
        raise MalformedAction(f"{place} holds half of a surrogate pair, which is no text") from None


def whole_number(place: str, value: object) -> int:
    """A JSON number that fits 32 bits. 354.0 is one: some languages write no other kind."""
    if value is None:
        return 0
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is not int:
        raise MalformedAction(f"{place} must be a whole number, not {_brief(value)}")
    if not -(2**31) <= value < 2**31:
        raise MalformedAction(f"{place} is too large: numbers must fit 32 bits")
    return value


def _brief(value: object) -> str:
    return printable(reprlib.repr(value))

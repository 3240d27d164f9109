"""What a seat can do, and how that is written in JSON and in words."""

import reprlib
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, get_args

import msgspec

from referee.text import printable

LONGEST_MOVE = 1000


class Action(msgspec.Struct, frozen=True):
    """A `Move`, a `Wait`, a `Resign`, or one of a game's `TypedMessages`."""


class Wait(Action, frozen=True):
    def __str__(self) -> str:
        return "wait"


class Resign(Action, frozen=True):
    """Always allowed, and never listed. The seat loses, with no fault."""

    def __str__(self) -> str:
        return "resign"


class Move(Action, frozen=True):
    """The action of an open game."""

    text: str = msgspec.field(name="move")

    def __str__(self) -> str:
        return self.text


WAIT = Wait()
RESIGN = Resign()


class MalformedAction(Exception):
    """JSON that is no action at all, as against an action that the rules forbid."""


def describe_illegal(action: Action, rule: str) -> str:
    """The detail of a fault."""
    spoken = f"move {action.text[:200]!r}" if isinstance(action, Move) else action
    return printable(f"{spoken}: {rule[:1000]}")


def action_to_json(action: Action) -> dict[str, Any]:
    if isinstance(action, Move):
        return {"move": action.text}
    return {type(action).__name__.lower(): msgspec.to_builtins(action, enc_hook=int)}


@lru_cache(maxsize=20_000)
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
        return Move(_text(name, fields))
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

"""Says where two plays of one match first differ."""

import json
from collections.abc import Iterable
from typing import Any

import msgspec

from referee.arena.checks.game.random_match import Happening
from referee.match.record import Step
from referee.text import counted, shortened


def first_difference(first: Iterable[Happening], second: Iterable[Happening]) -> str | None:
    moves = 0
    for one, other in zip(first, second, strict=False):
        if one != other:
            when = f"after {counted(moves, 'move')}" if moves else "at the start"
            return f"{when}, {_describe('', _as_json(one), _as_json(other))}"
        moves += isinstance(one, Step)
    return None


def _as_json(entry: Happening) -> Any:
    return json.loads(msgspec.json.encode(entry, enc_hook=int))


def _describe(path: str, one: Any, other: Any) -> str:
    """It follows the two values down to the smallest part that differs."""
    parts = []
    if isinstance(one, dict) and isinstance(other, dict) and list(one) == list(other):
        parts = [(f"{path}.{key}".lstrip("."), one[key], other[key]) for key in one]
    elif isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        parts = [(f"{path}[{index}]", one[index], other[index]) for index in range(len(one))]
    for inner_path, left, right in parts:
        if json.dumps(left) != json.dumps(right):
            return _describe(inner_path, left, right)
    was, then = (shortened(json.dumps(each, ensure_ascii=False), 120) for each in (one, other))
    return f"{shortened(path) or 'its answer'} was {was} in one play and {then} in another"

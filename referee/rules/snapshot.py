"""A game's value as JSON text, which nothing that the game does later can change."""

import json
from typing import Any

from msgspec import Raw


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):  # numpy's arrays and numbers
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} is not JSON")


# Not msgspec, which would let a set, bytes or NaN pass as something else.
_encode = json.JSONEncoder(
    ensure_ascii=False, check_circular=False, allow_nan=False, separators=(",", ":"), default=_plain
).encode


def snapshot(value: object) -> Raw:
    """Raises `ValueError` if the value is not JSON."""
    if isinstance(value, Raw):
        return value
    try:
        return Raw(_encode(value).encode())
    except TypeError as error:
        raise ValueError(str(error)) from None
    except RecursionError:
        raise ValueError("it contains itself, or is nested too deeply") from None

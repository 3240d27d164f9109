"""The value of one key of a tournament, from a file or a flag: checked, and spelled one way."""

import os
import re
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from msgspec import inspect

from referee.bots.names import built_in_game
from referee.errors import InputError, suggest
from referee.games import GAMES
from referee.text import printable
from referee.times import parse_time
from referee.tournament.settings.config import (
    KEYS,
    MAX_BOTS,
    TournamentConfig,
)

_TYPES = {field.name: field.type for field in msgspec.structs.fields(TournamentConfig)}
_MAX_NAME_LENGTH = 100
_DASK_PORT = 8786
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


def checked_value(key: str, value: Any, folder: Path) -> Any:
    """Its paths are relative to `folder`."""
    if key not in KEYS:
        raise InputError(f"unknown key {key!r}. {_hint_for_key(key)}")
    if key == "game" and isinstance(value, str):
        return game.name if "/" not in value and (game := built_in_game(value)) else value
    if (choices := KEYS[key].choices) and isinstance(value, str):
        return _choice(key, value, choices())
    if key in ("as_of", "deadline"):
        return parse_time(str(value), key)
    try:
        value = msgspec.convert(_as_meant(value, _TYPES[key]), _TYPES[key])
    except msgspec.ValidationError:
        wanted = _describe(inspect.type_info(_TYPES[key]))
        raise InputError(f"{key} must be {wanted}, not {value!r:.80}.") from None
    if KEYS[key].is_path:
        resolve = partial(_path, folder)
        return tuple(map(resolve, value)) if isinstance(value, tuple) else resolve(value)
    match key:
        case "name" | "title":
            return _name(key, value)
        case "seed":
            return _seed(value)
        case "cluster":
            return _scheduler_address(value)
        case "best_of" if value % 2 == 0:
            raise InputError(
                f"best_of must be odd, so that a series has a winner. Use {value - 1} or "
                f"{value + 1}, or deals for a series of fixed length."
            )
        case "bots" if len(value) > MAX_BOTS:
            raise InputError(f"{len(value):,} bots are more than the limit of {MAX_BOTS:,}.")
    return value


def _as_meant(value: Any, kind: Any) -> Any:
    """A value of the wrong type that can mean only one thing, as in deals = "3"."""
    info = inspect.type_info(kind)
    wanted = set(map(type, info.types if isinstance(info, inspect.UnionType) else [info]))
    if isinstance(value, str) and inspect.StrType not in wanted:
        if inspect.IntType in wanted and re.fullmatch(r"\s*[+-]?[0-9]{1,30}\s*", value):
            return int(value)
        if inspect.BoolType in wanted:
            return _TRUTHS.get(value.strip().lower(), value)
        if inspect.VarTupleType in wanted:
            return [value]
    if isinstance(value, float) and inspect.IntType in wanted and value.is_integer():
        return int(value) if abs(value) < 2**53 else value
    return value


def _hint_for_key(key: str) -> str:
    options = (option for game in GAMES.values() for option in game.declaration().options)
    if any(option.name == key for option in options):
        return "It is a game's option: move it below a line that says [options]."
    return suggest(key, KEYS)


def _choice(key: str, value: str, choices: Collection[str]) -> str:
    spelled = re.sub(r"[\s_]+", "-", value.strip().lower())
    if spelled not in choices:
        raise InputError(f"unknown {key} {value!r}. {suggest(value, choices)}")
    return spelled


def _describe(kind: inspect.Type) -> str:
    match kind:
        case inspect.UnionType():
            return " or ".join(_describe(one) for one in kind.types if one != inspect.NoneType())
        case inspect.IntType(ge=int(least), le=int(most)):
            return f"a whole number from {least:,} to {most:,}"
        case inspect.IntType():
            return "a whole number"
        case inspect.BoolType():
            return "true or false"
        case inspect.VarTupleType():
            return 'a list of texts, such as ["a", "b"]'
        case inspect.DictType():
            return "a table: a line that says [options], then key = value lines"
    return "text in quotes"


def _name(key: str, name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= _MAX_NAME_LENGTH or printable(name) != name:
        raise InputError(
            f"{key} must be 1 to {_MAX_NAME_LENGTH} printable characters, not {name!r:.120}."
        )
    return name


def _seed(seed: int | str) -> str:
    """As hex, in which every way to write one number comes out the same."""
    text = str(seed).strip().lower()
    if re.fullmatch(r"\d{1,31}" if isinstance(seed, str) else r"\d+", text, re.ASCII):
        return f"0x{int(text):x}"
    if re.fullmatch(r"(0x)?[0-9a-f]{1,256}", text):
        return f"0x{int(text, 16):x}"
    raise InputError(
        f"seed must be a whole number from 0 up, or hex digits, not {printable(text):.80}. "
        "Leave it out to get a random one."
    )


def _scheduler_address(text: str) -> str:
    found = re.fullmatch(
        r"(?:(tcp|tls)://)?([\w.-]+|\[[\da-f:.]+\])(?::(\d{1,5}))?/?",
        text.strip().lower(),
        re.ASCII,
    )
    if not found or not 0 < (port := int(found[3] or _DASK_PORT)) < 2**16:
        raise InputError(
            f"cluster must be a Dask scheduler's address, such as tcp://10.0.0.5:{_DASK_PORT} or "
            f"tls://head:{_DASK_PORT}, not {text!r:.80}."
        )
    return f"{found[1] or 'tcp'}://{found[2]}:{port}"


def _path(folder: Path, path: str) -> str:
    if "\0" in path or not path:
        raise InputError(f"{path!r} is not a path.")
    return str((folder / os.path.expanduser(path)).absolute())  # noqa: PTH111

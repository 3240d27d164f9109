"""Settings from a tournament file and flags, with errors that name the place and the fix."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple, get_args

import msgspec
from msgspec import inspect

from referee.errors import InputError, suggest
from referee.games import GAMES, find_game
from referee.match.setting import Clock
from referee.ratings import SYSTEMS
from referee.text import fold_key, parse_toml, printable, read_text
from referee.tournament.formats import FORMATS
from referee.tournament.settings import (
    DEFAULT_BEST_OF,
    DEFAULT_SOLO_DEALS,
    FILE_VERSION,
    KEYS,
    LENGTH_KEYS,
    MAX_BOTS,
    Settings,
)

_TYPES = {field.name: field.type for field in msgspec.structs.fields(Settings)}
_CHOICES: dict[str, Collection[str]] = {
    "format": FORMATS,
    "clock": get_args(Clock),
    "rating": SYSTEMS,
}
_FLAG_NAMES = {"bots": "--bot", "options": "--option", "sandbox_paths": "--sandbox-path"}
_NOT_FOR_SOLO = ("best_of", "first_to", "rounds", "max_matches", "format")
_MAX_NAME_LENGTH = 100
_DASK_PORT = 8786


class Given(NamedTuple):
    value: Any
    place: str
    folder: Path = Path()  # what its paths are relative to


def read_settings(file: Path | None, flags: Mapping[str, Any]) -> Settings:
    """`flags` has the keys that were given on the command line, which override the file's."""
    given, options = _read_file(file) if file else ({}, {})
    if any(key in flags for key in LENGTH_KEYS):
        given = {key: one for key, one in given.items() if key not in LENGTH_KEYS}
    given |= _given_flags(flags)
    options |= {fold_key(k): Given(v, "--option") for k, v in flags.get("options", {}).items()}
    values = _checked_values(given)
    values["options"] = {key: one.value for key, one in options.items()}
    _settle_length(values, given)
    if "as_of" in values and not values.get("all_bots"):
        raise InputError(f"{given['as_of'].place}: as_of chooses among all bots. Add --all-bots.")
    bots = given.get("bots", Given((), ""))
    settings = Settings(
        **values,
        file=str(file) if file else None,
        bots_folder=str(bots.folder),
        bots_place=bots.place if "bots" not in flags else "",
    )
    _check_game(settings, given, options)
    return msgspec.structs.replace(settings, options=settings.setting.options)


def checked_flags(flags: Mapping[str, Any]) -> dict[str, Any]:
    return _checked_values(_given_flags(flags))


def flag_name(key: str) -> str:
    return _FLAG_NAMES.get(key, "--" + key.replace("_", "-"))


@contextmanager
def at_place(place: str | None) -> Iterator[None]:
    """Say where, if that is known, in any input error."""
    try:
        yield
    except InputError as error:
        raise (InputError(f"{place}: {error}") if place else error) from None


def _given_flags(flags: Mapping[str, Any]) -> dict[str, Given]:
    return {key: Given(value, flag_name(key)) for key, value in flags.items()}


def _read_file(file: Path) -> tuple[dict[str, Given], dict[str, Given]]:
    """Its keys, and those under [options]."""
    text = read_text(file, limit_mib=1)
    document = parse_toml(text, str(file))
    lines: dict[str, int] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if found := re.match(r"""\s*\[?\s*["']?([\w-]+)["']?\s*[=\].]""", line):
            lines.setdefault(fold_key(found[1]), number)

    def placed(table: Mapping[str, Any]) -> dict[str, Given]:
        folded = {fold_key(key): value for key, value in table.items()}
        places = {key: f"{file}, line {lines[key]}" for key in folded if key in lines}
        return {k: Given(v, places.get(k, str(file)), file.parent) for k, v in folded.items()}

    given = placed(document)
    if isinstance(version := document.get("version"), int) and version > FILE_VERSION:
        raise InputError(
            f"{given['version'].place}: this file is of version {version}, and this referee reads "
            f"up to {FILE_VERSION}. Upgrade referee."
        )
    options = _checked_values({"options": given.pop("options")}) if "options" in given else {}
    return given, placed(options.get("options", {}))


def _checked_values(given: Mapping[str, Given]) -> dict[str, Any]:
    values = {}
    for key, one in given.items():
        with at_place(one.place):
            values[key] = _checked(key, one)
    return values


def _checked(key: str, given: Given) -> Any:
    value = given.value
    if key not in KEYS:
        raise InputError(f"unknown key {key!r}. {_hint_for_key(key)}")
    if key in _CHOICES and isinstance(value, str):
        return _choice(key, value)
    if key == "as_of":
        return _moment(str(value))
    try:
        value = msgspec.convert(value, _TYPES[key])
    except msgspec.ValidationError:
        wanted = _describe(inspect.type_info(_TYPES[key]))
        quoted = isinstance(value, str) and re.fullmatch(r"\d+|true|false", value)
        advice = " Take away the quotes." if quoted and "list" not in wanted else ""
        raise InputError(f"{key} must be {wanted}, not {value!r:.80}.{advice}") from None
    match key:
        case "game":
            return find_game(value).name
        case "name":
            return _name(value)
        case "seed":
            return _seed(value)
        case "cluster":
            return _scheduler_address(value)
        case "wheelhouse" | "report":
            return _path(given.folder, value)
        case "sandbox_paths":
            return tuple(_path(given.folder, path) for path in value)
        case "best_of" if value % 2 == 0:
            raise InputError(
                f"best_of must be odd, so that a series has a winner. Use {value - 1} or "
                f"{value + 1}, or deals for a series of fixed length."
            )
        case "bots" if len(value) > MAX_BOTS:
            raise InputError(f"{len(value):,} bots are more than the limit of {MAX_BOTS:,}.")
    return value


def _hint_for_key(key: str) -> str:
    if any(option.name == key for game in GAMES.values() for option in game.declared_options):
        return "It is a game's option: move it below a line that says [options]."
    return suggest(key, KEYS)


def _choice(key: str, value: str) -> str:
    spelled = re.sub(r"[\s_]+", "-", value.strip().lower())
    if spelled not in _CHOICES[key]:
        raise InputError(f"unknown {key} {value!r}. {suggest(value, _CHOICES[key])}")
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


def _name(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= _MAX_NAME_LENGTH or printable(name) != name:
        raise InputError(
            f"name must be 1 to {_MAX_NAME_LENGTH} printable characters, not {name!r:.120}."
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


def _moment(text: str) -> str:
    """In UTC. A time with no zone is this machine's, and a date alone lasts to its end."""
    spelled = re.sub(r"\s*(UTC|Z)$", "Z", text.strip().upper())
    try:
        moment = datetime.fromisoformat(spelled)
        if len(spelled) <= len("2031-03-01"):
            moment = moment.replace(hour=23, minute=59, second=59)
        return moment.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")
    except (ValueError, OverflowError, OSError):
        raise InputError(
            f"as_of must be a time such as 2031-03-01T17:00 or 2031-03-01T17:00+01:00, not "
            f"{text!r:.80}."
        ) from None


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


def _settle_length(values: dict[str, Any], given: Mapping[str, Given]) -> None:
    if values.get("players") == 1:
        for key in _NOT_FOR_SOLO:
            values.pop(key, None)
        values.setdefault("deals", DEFAULT_SOLO_DEALS)
    lengths = [key for key in LENGTH_KEYS if key in values]
    if len(lengths) > 1:
        raise InputError(
            f"{given[lengths[1]].place}: {' and '.join(lengths)} each set the length of a series. "
            "Keep one."
        )
    if not lengths:
        values["best_of"] = DEFAULT_BEST_OF


def _check_game(
    settings: Settings, given: Mapping[str, Given], options: Mapping[str, Given]
) -> None:
    rules = find_game(settings.game)
    with at_place(given["players"].place if "players" in given else settings.file):
        rules.settle_options(settings.players, {})
    for key, one in options.items():
        with at_place(one.place):
            if key in KEYS and one.place != "--option":
                raise InputError(f"{key} is not a game's option. Move it above [options].")
            rules.settle_options(settings.players, {key: one.value})

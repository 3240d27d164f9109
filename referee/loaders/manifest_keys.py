"""The keys of a `game.toml` that stand for the attributes of a `Game` class."""

from typing import Any

import msgspec

from referee.errors import InputError, suggest
from referee.rules.options import Option
from referee.rules.spec import MOST_OPENING_MOVES, MOST_SEATS, GameSpec
from referee.text import fold_key, shortened

_TEXT, _TRUTH, _COUNT = "text in quotes", "true or false", "a whole number from 1 up"
_PLAIN = {
    **dict.fromkeys(("name", "title", "summary", "rules", "score_name"), _TEXT),
    **dict.fromkeys(("race", "simultaneous", "hidden_moves", "free_moves", "lower_wins"), _TRUTH),
    **dict.fromkeys(("tick_ms", "step_limit"), _COUNT),
    "draw_probability": "a number from 0 to below 1",
    "scoring": '"places" or "payoff"',
    "score_range": "the lowest and the highest score, such as [-10, 10]",
    "opening_moves": f"a whole number from 0 to {MOST_OPENING_MOVES:,}",
}
DECLARED_KEYS = (*_PLAIN, "seats", "options")

_FIELDS = {"rules": "rules_text", "score_name": "score"}  # where `GameSpec` has another name
_TYPES = {field.name: field.type for field in msgspec.structs.fields(GameSpec)}
_OPTION_KEYS = ("default", "min", "max", "choices", "meaning")


def read_declaration(document: dict[str, Any], source: str) -> GameSpec:
    try:
        if "name" not in document:
            raise InputError('the game has no name. Add one, such as name = "nim".')
        fields = {
            _FIELDS.get(key, key): _plain(key, document[key]) for key in _PLAIN if key in document
        }
        fields["rules_text"] = fields.get("rules_text", "").strip()
        fields.setdefault("title", fields["name"].replace("-", " ").replace("_", " ").title())
        fields.setdefault("summary", fields["rules_text"].partition("\n")[0])
        fields["simultaneous"] = fields.get("simultaneous") or fields.get("race", False)
        fewest, most = _seats(document.get("seats", 2))
        options = _options(document.get("options", {}))
        return GameSpec(min_seats=fewest, max_seats=most, options=options, **fields)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _plain(key: str, value: object) -> Any:
    if key == "scoring" and isinstance(value, str):
        value = value.strip().lower()
    try:
        return msgspec.convert(value, _TYPES[_FIELDS.get(key, key)], strict=False)
    except msgspec.ValidationError:
        raise InputError(f"{key} must be {_PLAIN[key]}, not {value!r:.80}.") from None


def _seats(value: object) -> tuple[int, int]:
    try:
        counts = msgspec.convert(
            value if isinstance(value, list) else [value], list[int], strict=False
        )
    except msgspec.ValidationError:
        counts = []
    if (
        not counts
        or not 1 <= counts[0] <= counts[-1] <= MOST_SEATS
        or (len(counts) > 2 and counts != list(range(counts[0], counts[-1] + 1)))
    ):
        raise InputError(
            f"seats must be a number from 1 to {MOST_SEATS}, or the fewest and the most as in "
            f"[2, 4], not {value!r:.80}."
        )
    return counts[0], counts[-1]


def _options(tables: object) -> tuple[Option, ...]:
    if not isinstance(tables, dict):
        raise InputError("options must be tables: a line [options.stones], then default = 21.")
    return tuple(_option(shortened(name), table) for name, table in tables.items())


def _option(name: str, table: Any) -> Option:
    place = f"[options.{name}]"
    if not isinstance(table, dict):
        if fold_key(name) in DECLARED_KEYS or (fold_key(name) == "public" and type(table) is list):
            raise InputError(f"{name} is inside [options]. Move it above that line.")
        table = {"default": table}
    keys = {fold_key(key): value for key, value in table.items()}
    for key in keys:
        if key in (*DECLARED_KEYS, "run", "build", "public", "match", "result", "match_seconds"):
            raise InputError(f"{key} is inside {place}. Move it above the first line in brackets.")
        if key not in _OPTION_KEYS:
            key = shortened(key)
            raise InputError(f"{place}: unknown key {key!r}. {suggest(key, _OPTION_KEYS)}")
    if "default" not in keys:
        raise InputError(f"{place} has no default. Add one, such as default = 21.")
    default, choices = keys["default"], keys.get("choices")
    if not isinstance(choices, list | None):
        raise InputError(f'{place}: choices must be a list, such as choices = ["a", "b"].')
    if bounds := {key: keys[key] for key in ("min", "max") if key in keys}:
        numbers = [default, *bounds.values()]
        if choices or not all(type(number) in (int, float) for number in numbers):
            raise InputError(
                f"{place}: min and max need numbers, a number as default, and no choices."
            )
        if float in map(type, numbers):
            default = float(default)
    elif choices and len(choices) == 2 and type(default) is float:
        choices = [*choices, choices[-1]]  # `Option` takes a pair of real numbers for bounds
    return Option(name, default, bounds or choices, str(keys.get("meaning", "")))

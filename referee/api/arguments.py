"""Checks a Python caller's arguments, and words messages with keywords in place of flags."""

import functools
import inspect
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Annotated, Any, ParamSpec, TypeVar

import msgspec

from referee.api.pickled import PickledFolders
from referee.contest.server import Server
from referee.errors import InputError, RefereeError, not_utf8, suggest
from referee.results.config import KEYS, keys_of
from referee.tournament.read_config import checked_flags

P = ParamSpec("P")
T = TypeVar("T")

_BOT = str, 'one bot, such as "./my-bot"'
_BOTS = list[str], 'a list of bots, such as ["./my-bot", "greedy"]'
# Once paths are text. Any other key is checked as in a file, and any other argument by its type.
_TYPES: dict[str, tuple[Any, str]] = {
    **dict.fromkeys(("new", "old", "bot"), _BOT),
    **dict.fromkeys(("against", "add"), _BOTS),
    **dict.fromkeys(
        ("db", "file", "folder"), (Annotated[str, msgspec.Meta(pattern=r"^[^\0]+$")], "a path")
    ),
    "bots": (list[str] | dict[str, str], f"{_BOTS[1]}, or a dict from names to bots"),
    "game": (str, "the name or the path of a game"),
    "options": (dict[str, Any], 'a dict, such as {"catch": "players"}'),
    "params": (list[str] | dict[str, str], 'a dict of ranges, such as {"c": "0.1..3.0"}'),
    "replays": (Annotated[int, msgspec.Meta(ge=0)], "a whole number from 0 up"),
    "server": (tuple[str, str | None, str | None, bool], 'a Server, such as Server("host:7125")'),
}
_OTHER_FLAGS = (
    "against add db resume elo0 elo1 restart server all-versions elo-against faults set-aside"
)
_KEYWORDS = {
    **{key.flags[0]: name for name, key in KEYS.items()},
    **{f"--{flag}": flag.replace("-", "_") for flag in _OTHER_FLAGS.split()},
    "--no-sandbox": "sandbox=False",
    "--param": "params",
}
# A command in backticks is for a shell, and keeps its flags.
_FLAG = re.compile(r"`[^`\n]*`|(?<!\S)--[\w-]+")
_SWITCH = re.compile(r"\b([Aa]dd|[Ww]ith) (all_bots|all_versions|keep_going|restart)\b")
_EXAMPLE = re.compile(r"\b(as in|add|Use) (against|params|scoring) (\S*\w)(?=[.,](\s|$))")


def for_python(function: Callable[P, T], without: Collection[str] = ()) -> Callable[P, T]:
    """If `function` has `**keys`, it takes the keys of its command, but for those `without`."""
    signature = inspect.signature(function)
    keys = keys_of(function.__name__, without) if "keys" in signature.parameters else []
    types = {name: one.annotation for name, one in signature.parameters.items() if name != "keys"}

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        for name in kwargs:
            if name not in types and name not in keys:
                hint = suggest(name, dict.fromkeys([*types, *keys]))
                if keys and hint.startswith("Choose"):
                    hint += f" A game's option goes in options={{{name!r}: …}}."
                raise InputError(f"{function.__name__}() has no keyword {name!r}. {hint}")
        try:
            given = signature.bind(*args, **kwargs).arguments
        except TypeError as error:
            raise InputError(f"{function.__name__}(): {error}.") from None
        given |= given.pop("keys", {})
        required = {name for name, one in signature.parameters.items() if one.default is one.empty}
        folders = PickledFolders()
        try:
            if keys:  # so it plays
                given = folders.in_place_of_code(given)
            plain = {
                name: _checked(name, value, types.get(name, Any))
                for name, value in given.items()
                if value is not None or name in required
            }
            plain |= checked_flags({key: plain[key] for key in plain if key not in types})
            if "note" in types:
                note = plain.get("note", signature.parameters["note"].default)
                plain["note"] = lambda text: note(_in_keywords(folders.unmentioned(text)))
            return function(**plain)  # type: ignore[call-arg]
        except RefereeError as error:
            error.args = (_in_keywords(folders.unmentioned(str(error))),)
            raise
        except UnicodeEncodeError as error:
            raise not_utf8(error) from None
        finally:
            folders.close()

    return call


def _checked(name: str, value: Any, annotation: Any) -> Any:
    """As plain data, which is what the command line would have given."""
    kind, wanted = _TYPES.get(name, (annotation, inspect.formatannotation(annotation)))
    if name in ("progress", "note"):
        if callable(value):
            return value
        wanted = "a function"
    else:
        try:
            plain = msgspec.to_builtins(value, builtin_types=(bytes,), enc_hook=_plain)
            checked = msgspec.convert(plain, kind)
            return Server(*checked) if name == "server" else checked
        except (TypeError, msgspec.ValidationError):
            wanted = "plain data, as in a tournament file" if kind is Any else wanted
    shown = re.sub(r"(?i)(https?://)[^\s'\"]*", r"\1…", repr(value))  # which may hold a key
    raise InputError(f"{name} must be {wanted}, not {shown:.80}.")


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        # With ./ it is not taken for the name of something built in or stored.
        return os.path.join(os.curdir, value)  # noqa: PTH118
    if hasattr(value, "tolist"):  # numpy's and pandas's values
        return value.tolist()
    if isinstance(value, Iterable):
        return dict(value) if isinstance(value, Mapping) else list(value)
    raise TypeError


def _in_keywords(message: str) -> str:
    message = _FLAG.sub(lambda found: _KEYWORDS.get(found[0], found[0]), message)
    message = _EXAMPLE.sub(_as_argument, _SWITCH.sub(r"\g<0>=True", message))
    return re.sub(r"^(\w+): (?=\1 )", "", message)  # as in "deals: deals must be"


def _as_argument(example: re.Match[str]) -> str:
    verb, keyword, value, _ = example.groups()
    return f"{verb} {keyword}={value if keyword == 'scoring' else [value]!r}"

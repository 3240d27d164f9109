"""Declaring a command: the options that all have, a server's, and a tournament file's keys."""

import functools
import inspect
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, NamedTuple, TypeVar, get_args, get_origin

import msgspec
import typer

from referee.cli.app import DECLARED
from referee.cli.help import HelpfulCommand
from referee.cli.output import command_line, note, print_json, print_table, say
from referee.contest.server import Server
from referee.errors import InputError
from referee.files import DEFAULT_DB, default_database
from referee.results.config import KEYS, TournamentConfig, keys_of

Flags = dict[str, Any]  # those of a tournament file's keys that were given
Function = TypeVar("Function", bound=Callable[..., None])

# The flags of `referee tournament` that mean nothing to a command that runs one bot.
SCHEDULE_FLAGS = (
    *("bots", "name", "format", "best_of", "first_to", "deals", "rounds", "max_matches"),
    *("seed", "rating", "jobs", "cluster", "keep_going", "report"),
)


class Invocation(NamedTuple):
    """The options that every command ends with, and printing as they ask."""

    db: Path
    as_json: bool = False
    as_csv: bool = False  # --excel implies it
    excel: bool = False

    def show(self, result: object, in_words: str | Callable[[], object]) -> None:
        """The result as JSON, or else for a person: a text, or a function that prints one."""
        if self.as_json:
            print_json(result)
        elif isinstance(in_words, str):
            say(in_words)
        else:
            in_words()

    def show_table(
        self,
        results: Sequence[object],
        header: Sequence[str],
        rows: Iterable[Sequence[object]],
        *,
        right: Collection[str] = (),
        if_none: str,
    ) -> None:
        self.show(results, (lambda: print_table(header, rows, right)) if results else if_none)

    def command_line(self, *words: object) -> str:
        return command_line(*words, db=self.db)


def command(
    words: str,
    *,
    without: Collection[str] = (),
    refused: Mapping[str, str] = {},
    usual: str = "",
    groups: Mapping[str, str] = {},
    texts: Mapping[str, str] = {},
    greedy: str | None = None,
    local: bool = False,
    csv: bool = False,
) -> Callable[[Function], Function]:
    """Declare a command. Three of its function's parameters each stand for several options:

    - `cli`, an `Invocation`: --db and --json, and if `csv`, also --csv and --excel. A command is
      `local` if it cannot ask a server, but a contestant may expect it to.
    - `server`: how to reach one. --server is optional if this is a `Server | None`.
    - `flags`: one for each key of a tournament file, but those `without`.

    `refused` says what to do instead of flags that a user may try, which it lists with spaces
    between. A `greedy` option takes all the words after it, so that a glob can follow it.

    A command with many options names the `usual` ones, which its help shows first. Its own `groups`
    follow them. `texts` has the help of any shared flag that means something else here.
    """

    class Parser(HelpfulCommand):
        def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
            if not ctx.resilient_parsing:
                _refuse(words, args, refused)
            return super().parse_args(ctx, _repeated(greedy, args) if greedy else args)

    Parser.groups, Parser.texts = {"Usual options": usual, **groups} if usual else {}, texts

    def declare(function: Function) -> Function:
        own = inspect.signature(function).parameters
        keys = [key for key in keys_of(function.__name__, without) if key in _KEY_FLAGS]
        needs_server = function.__annotations__.get("server") is Server
        stand_for = {
            "cli": [],  # its options come last
            "server": [_REQUIRED_SERVER if needs_server else _OPTIONAL_SERVER, *_CREDENTIALS],
            "flags": [_KEY_FLAGS[key] for key in keys],
        }
        options: list[inspect.Parameter] = []
        for name, one in own.items():
            options += stand_for.get(name, [one.replace(kind=one.KEYWORD_ONLY)])
        options += [_LOCAL_DB if local else _DB, _JSON, *(_CSV if csv else ())]

        @functools.wraps(function)
        def call(
            db: Path, json: bool, csv: bool = False, excel: bool = False, **given: Any
        ) -> None:
            if "server" in own:
                address = given["server"]
                server = Server(address or "", *(given.pop(one.name) for one in _CREDENTIALS))
                given["server"] = server if address or needs_server else None
            if "flags" in own:
                given["flags"] = _given_flags({key: given.pop(key) for key in keys})
            if json and (csv or excel):
                other = "--csv" if csv else "--excel"
                raise InputError(f"--json and {other} cannot be used together. Choose one.")
            function(Invocation(db, json, csv or excel, excel), **given)

        call.__signature__ = inspect.Signature(options)  # type: ignore[attr-defined]
        call.__annotations__ = {one.name: one.annotation for one in options}
        DECLARED[words] = typer.Typer(add_completion=False, rich_markup_mode=None)
        DECLARED[words].command(words, cls=Parser)(call)
        return function

    return declare


def _refuse(words: str, args: Sequence[str], refused: Mapping[str, str]) -> None:
    given = {word.partition("=")[0] for word in takewhile("--".__ne__, args)}
    for flags, advice in refused.items():
        if found := given & set(flags.split()):
            raise InputError(f"{min(found)} does not apply to `referee {words}`. {advice}")


def _repeated(option: str, args: Sequence[str]) -> list[str]:
    """Read `--against a b` as `--against a --against b`."""
    spelled: list[str] = []
    for word in args:
        if spelled[-2:-1] == [option] and not word.startswith("-"):
            spelled.append(option)
        spelled.append(word)
    return spelled


def _given_flags(values: Mapping[str, Any]) -> Flags:
    flags = {key: value for key, value in values.items() if value not in (None, [])}
    if "options" in flags:
        flags["options"] = dict(map(_key_and_value, flags["options"]))
    return flags


def _key_and_value(option: str) -> tuple[str, str]:
    key, equals, value = option.partition("=")
    if not equals:
        raise InputError(f"--option {option}: write it as KEY=VALUE, such as catch=players.")
    return key, value


def _parameter(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


def _key_flag(field: msgspec.structs.FieldInfo) -> inspect.Parameter:
    """Its value is None unless it is given, so that a file's key or the default can apply."""
    key, declared = KEYS[field.name], get_args(field.type)[0]
    kinds = {
        get_args(one)[0] if get_origin(one) is Annotated else one for one in get_args(declared)
    }
    kind: Any = str
    if get_origin(declared) in (tuple, dict):
        kind = list[str]
    elif declared in (bool, int):
        kind = declared
    elif kinds in ({int, NoneType}, {bool, NoneType}):
        (kind,) = kinds - {NoneType}
    shown = f" [default: {field.default}]" if type(field.default) in (int, str) else ""
    flags = key.flags
    if kind is bool:
        flags = (f"{flags[0]}/--no-{flags[0][2:]}",)
    option = typer.Option(
        *flags,
        metavar=key.metavar,
        help=key.help + shown,
        autocompletion=(lambda: list(key.choices)) if key.choices else None,
    )
    return _parameter(field.name, Annotated[kind | None, option], None)


def _was_typed(context: typer.Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"


def _say_that_it_is_local(context: typer.Context, db: Path) -> Path:
    typed = _was_typed(context, "db")
    if os.environ.get("REFEREE_SERVER") and not typed and not context.resilient_parsing:
        note(f"REFEREE_SERVER is set, but this command reads only the local database, {db}.")
    return db


def _unless_db_is_given(context: typer.Context, server: str | None) -> str | None:
    """A contestant who has set REFEREE_SERVER still reads local matches, with --db."""
    if not server or _was_typed(context, "server"):
        return server
    if _was_typed(context, "db"):
        return None
    if default_database().exists():
        note(f"REFEREE_SERVER is set, so results come from {server}. For local ones, add --db.")
    return server


def _flag(name: str, kind: Any, default: Any, **option: Any) -> inspect.Parameter:
    return _parameter(name, Annotated[kind, typer.Option(f"--{name}", **option)], default)


_KEY_FLAGS = {
    field.name: _key_flag(field)
    for field in msgspec.structs.fields(TournamentConfig)
    if field.name in KEYS and KEYS[field.name].help
}

_db = functools.partial(
    _flag, "db", Path, DEFAULT_DB, envvar="REFEREE_DB", metavar="PATH", help="The database."
)
_DB, _LOCAL_DB = _db(), _db(callback=_say_that_it_is_local)
_JSON = _flag("json", bool, False, help="Print one JSON value and nothing else.")
_CSV = [
    _flag("csv", bool, False, help="Print CSV that is safe in a spreadsheet."),
    _flag("excel", bool, False, help="Print CSV as Excel needs it for accents."),
]

_address = functools.partial(_flag, "server", envvar="REFEREE_SERVER", metavar="HOST:PORT")
_REQUIRED_SERVER = _address(str, inspect.Parameter.empty, help="The contest's server.")
_OPTIONAL_SERVER = _address(
    str | None, None, help="Ask this server instead of the database.", callback=_unless_db_is_given
)
_CREDENTIALS = [
    _flag(
        "token",
        str | None,
        None,
        envvar="REFEREE_API_TOKEN",
        metavar="TOKEN",
        help="Your token for the server.",
    ),
    _flag(
        "ca",
        Path | None,
        None,
        envvar="REFEREE_CA",
        metavar="FILE",
        help="Trust this certificate for the server.",
    ),
    _flag("insecure", bool, False, envvar="REFEREE_INSECURE", help="Connect without TLS."),
]

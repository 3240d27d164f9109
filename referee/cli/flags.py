"""The flags of every command that plays: one for each key of a tournament file."""

import functools
import inspect
from collections.abc import Callable
from itertools import takewhile
from types import NoneType
from typing import Annotated, Any, ClassVar, get_args, get_origin

import msgspec
import typer
from typer.core import TyperCommand

from referee.cli.options import expand_parameter, tournament_names
from referee.errors import InputError
from referee.results.config import KEYS, TournamentConfig, keys_of

Flags = dict[str, Any]  # those that were given, by key
Command = Callable[..., None]

# The flags of `referee tournament` that mean nothing to a command that runs one bot.
SCHEDULE_FLAGS = (
    *("bots", "name", "format", "best_of", "first_to", "deals", "rounds", "max_matches"),
    *("seed", "rating", "jobs", "cluster", "keep_going", "report"),
)

Resume = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="Go on with the stored run of this name, from where it stopped.",
        autocompletion=tournament_names,
    ),
]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Play nothing, but estimate the matches and the time.")
]


def _parameter(field: msgspec.structs.FieldInfo) -> inspect.Parameter:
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
    return inspect.Parameter(
        field.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[kind | None, option],
    )


_PARAMETERS = {
    field.name: _parameter(field)
    for field in msgspec.structs.fields(TournamentConfig)
    if field.name in KEYS and KEYS[field.name].help
}


def with_flags(*, without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Give a command these flags in place of its parameter `flags`, which then gets them all."""

    def decorate(command: Command) -> Command:
        keys = [key for key in keys_of(command.__name__, without) if key in _PARAMETERS]

        @functools.wraps(command)
        def call(**arguments: Any) -> None:
            flags = {key: value for key in keys if (value := arguments.pop(key)) not in (None, [])}
            if "options" in flags:
                flags["options"] = dict(map(_key_and_value, flags["options"]))
            command(flags=flags, **arguments)

        return expand_parameter(call, "flags", [_PARAMETERS[key] for key in keys])

    return decorate


class PlayingCommand(TyperCommand):
    """Takes the flags of `referee tournament`, and says why it has no use for some."""

    refused: ClassVar[dict[str, str]]  # by flags, with spaces between: what to do instead

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = {word.partition("=")[0] for word in takewhile("--".__ne__, args)}
        for flags, advice in self.refused.items():
            if (found := given & set(flags.split())) and not ctx.resilient_parsing:
                raise InputError(f"{min(found)} does not apply to `referee {self.name}`. {advice}")
        return super().parse_args(ctx, args)


def _key_and_value(option: str) -> tuple[str, str]:
    key, equals, value = option.partition("=")
    if not equals:
        raise InputError(f"--option {option}: write it as KEY=VALUE, such as catch=players.")
    return key, value

"""The flags of every command that plays: one for each key of a tournament file."""

import functools
import inspect
from collections.abc import Callable
from itertools import takewhile
from typing import Annotated, Any, ClassVar

import typer
from typer.core import TyperCommand

from referee.cli.options import game_names, tournament_names
from referee.errors import InputError

Flags = dict[str, Any]  # those that were given, by key
Command = Callable[..., None]

Resume = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Go on with this one.", autocompletion=tournament_names),
]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Only say how many matches it takes, and how long.")
]


def _flag(kind: Any, metavar: str | None, meaning: str, *names: str, **more: Any) -> Any:
    return Annotated[kind | None, typer.Option(*names, metavar=metavar, help=meaning, **more)]


def _one_of(*words: str) -> Callable[[], list[str]]:
    return lambda: list(words)


_FLAGS = {
    "bots": _flag(
        list[str],
        "BOT",
        "A folder, file, glob, house bot, or stored NAME or NAME@VERSION, with any ,KEY=VALUE "
        "after it. Repeat for each.",
        "--bot",
    ),
    "name": _flag(str, "NAME", "What to store it as. [default: a new name]", "--name"),
    "game": _flag(
        str,
        "GAME",
        "See `referee games`. [default: times-a-ticking]",
        "--game",
        autocompletion=game_names,
    ),
    "options": _flag(list[str], "KEY=VALUE", "An option of the game. Repeat for each.", "--option"),
    "players": _flag(int, "N", "Seats at a table."),
    "format": _flag(
        str,
        "FORMAT",
        "round-robin (the default), swiss, knockout, gauntlet or ladder.",
        "--format",
        autocompletion=_one_of("round-robin", "swiss", "knockout", "gauntlet", "ladder"),
    ),
    "best_of": _flag(int, "N", "The length of a series; odd. [default: 5]"),
    "first_to": _flag(int, "K", "Or: the outright wins that take a series."),
    "deals": _flag(int, "N", "Or: the deals of a series, each played from every seat."),
    "rounds": _flag(int, "N", "Times through the schedule, or rounds of a Swiss."),
    "max_matches": _flag(int, "N", "The most matches that a ladder or a comparison may take."),
    "clock": _flag(
        str,
        "CLOCK",
        "race (the default), where thinking takes time, or lockstep, which repeats exactly.",
        "--clock",
        autocompletion=_one_of("race", "lockstep"),
    ),
    "tick_ms": _flag(int, "MS", "The think time that makes one tick of a race."),
    "move_ms": _flag(int, "MS", "The deadline for a move. [default: 1000]"),
    "start_ms": _flag(int, "MS", "The deadline for a bot's hello. [default: 10000]"),
    "seed": _flag(
        str, "SEED", "An integer or hex string; fixes the deals. [default: random]", "--seed"
    ),
    "rating": _flag(
        str,
        "SYSTEM",
        "trueskill (the default) or openskill.",
        autocompletion=_one_of("trueskill", "openskill"),
    ),
    "jobs": _flag(int, "N", "Matches at once. [default: by the cores available]", "--jobs", "-j"),
    "cluster": _flag(str, "ADDRESS", "Play on the workers of this Dask scheduler."),
    "keep_going": _flag(bool, None, "Let a bot that cannot be built or started forfeit."),
    "sandbox": _flag(bool, None, "Confine the bots and their builds."),
    "sandbox_paths": _flag(
        list[str],
        "PATH",
        "More for sandboxed bots to read. Repeat for each.",
        "--sandbox-path",
        "--sandbox-paths",
    ),
    "memory_mb": _flag(int, "MB", "A sandboxed bot's memory. [default: 1024]"),
    "wheelhouse": _flag(str, "DIR", "Install bots' Python requirements from these wheels alone."),
    "report": _flag(str, "DIR", "Keep a static report current in this folder."),
}


def with_flags(*, without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Give a command these flags in place of its parameter `flags`, which then gets them all."""
    keys = [key for key in _FLAGS if key not in without]
    added = [
        inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_FLAGS[key])
        for key in keys
    ]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def call(**arguments: Any) -> None:
            flags = {key: value for key in keys if (value := arguments.pop(key)) not in (None, [])}
            if "options" in flags:
                flags["options"] = dict(map(_key_and_value, flags["options"]))
            command(flags=flags, **arguments)

        parameters = []
        for own in inspect.signature(command).parameters.values():
            parameters += added if own.name == "flags" else [own.replace(kind=own.KEYWORD_ONLY)]
        call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        call.__annotations__ = {one.name: one.annotation for one in parameters}
        return call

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

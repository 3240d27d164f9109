"""The options that many commands share."""

import inspect
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import typer

DEFAULT_DB = Path("referee.db")

Db = Annotated[
    Path, typer.Option("--db", envvar="REFEREE_DB", metavar="PATH", help="The database.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
Csv = Annotated[bool, typer.Option("--csv", help="Print CSV that is safe in a spreadsheet.")]
WithLogs = Annotated[
    bool, typer.Option("--logs", help="Include what bots printed, and the details of their faults.")
]
WithSecrets = Annotated[
    bool,
    typer.Option(
        "--secrets",
        help="For a copy that you keep to yourself: include deals that are still in use, gradings "
        "that are not released, and with --logs, students' logs.",
    ),
]
Sandboxed = Annotated[
    bool | None,
    typer.Option(
        "--sandbox/--no-sandbox",
        help="Insist on the sandbox for a game's code, or do without it. [default: confine it]",
        show_default=False,
    ),
]
Excel = Annotated[bool, typer.Option("--excel", help="Print CSV as Excel needs it for accents.")]


def _say_that_it_is_local(context: typer.Context, db: Path) -> Path:
    source = context.get_parameter_source("db")
    typed = source and source.name == "COMMANDLINE"
    if os.environ.get("REFEREE_SERVER") and not typed and not context.resilient_parsing:
        from referee.cli.output import note

        note(f"REFEREE_SERVER is set, but this command reads only the local database, {db}.")
    return db


# For a command that a contestant may expect to ask the server.
LocalDb = Annotated[
    Path,
    typer.Option(
        "--db",
        envvar="REFEREE_DB",
        metavar="PATH",
        help="The database.",
        callback=_say_that_it_is_local,
    ),
]


def expand_parameter(
    call: Callable[..., None], name: str, flags: Sequence[inspect.Parameter]
) -> Callable[..., None]:
    """Have typer see `flags` in place of the parameter `name` of the command that `call` wraps."""
    parameters: list[inspect.Parameter] = []
    for own in inspect.signature(call).parameters.values():
        parameters += flags if own.name == name else [own.replace(kind=own.KEYWORD_ONLY)]
    call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    call.__annotations__ = {one.name: one.annotation for one in parameters}
    return call


def tournament_names(context: typer.Context, incomplete: str) -> list[str]:
    """For shell completion."""
    from referee.errors import RefereeError
    from referee.results.store import Store, tournaments

    try:
        with Store(Path(context.params.get("db") or DEFAULT_DB)) as store:
            names = tournaments.tournament_names(store)
    except RefereeError:
        return []
    return [name for name in names if name.startswith(incomplete)]


def game_names(incomplete: str) -> list[str]:
    """For shell completion."""
    from referee.games import GAMES

    return [name for name in GAMES if name.startswith(incomplete)]


TournamentName = Annotated[
    str, typer.Argument(metavar="NAME", help="A tournament.", autocompletion=tournament_names)
]
OneTournament = Annotated[
    str | None,
    typer.Option(
        "--tournament",
        metavar="NAME",
        help="Only this tournament.",
        autocompletion=tournament_names,
    ),
]

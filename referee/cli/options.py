"""The options that many commands share."""

import functools
import inspect
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from referee.cli.output import note
from referee.contest.server import Server
from referee.errors import RefereeError
from referee.files import DEFAULT_DB, default_database
from referee.games import GAMES
from referee.results.store import Store, tournaments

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


def tournament_names(context: typer.Context) -> list[str]:
    """For shell completion."""
    try:
        with Store(Path(context.params.get("db") or DEFAULT_DB)) as store:
            return tournaments.tournament_names(store)
    except RefereeError:
        return []


def game_names() -> list[str]:
    """For shell completion."""
    return list(GAMES)


def game_option(meaning: str) -> Any:
    return typer.Option("--game", metavar="GAME", help=meaning, autocompletion=game_names)


TournamentName = Annotated[
    str, typer.Argument(metavar="NAME", help="A tournament.", autocompletion=tournament_names)
]
OneBot = Annotated[str, typer.Argument(metavar="BOT", help="A folder, a file or a stored bot.")]
RecordedGame = Annotated[
    str | None,
    game_option("The rules of a game that is not built in. [default: those in the database]"),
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


def _unless_db_is_given(context: typer.Context, server: str | None) -> str | None:
    """A contestant who has set REFEREE_SERVER still reads local matches, with --db."""
    sources = {name: context.get_parameter_source(name) for name in ("server", "db")}
    typed = {name for name, source in sources.items() if source and source.name == "COMMANDLINE"}
    if not server or "server" in typed:
        return server
    if "db" in typed:
        return None
    if default_database().exists():
        note(f"REFEREE_SERVER is set, so results come from {server}. For local ones, add --db.")
    return server


def _flag(name: str, kind: Any, default: Any, **option: Any) -> inspect.Parameter:
    annotation = Annotated[kind, typer.Option(f"--{name}", **option)]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


_address = functools.partial(_flag, "server", envvar="REFEREE_SERVER", metavar="HOST:PORT")
_REQUIRED = _address(str, inspect.Parameter.empty, help="The contest's server.")
_OPTIONAL = _address(
    str | None, None, help="Ask this server instead of the database.", callback=_unless_db_is_given
)
_CREDENTIALS = [
    _flag(
        "token",
        str | None,
        None,
        envvar="REFEREE_API_TOKEN",
        metavar="T",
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


def with_server(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the flags in place of its parameter `server`.

    --server is required if that is a `Server`, and optional if it is `Server | None`.
    """

    @functools.wraps(command)
    def call(*, server: str | None, **arguments: Any) -> None:
        access = Server(server or "", *(arguments.pop(flag.name) for flag in _CREDENTIALS))
        command(server=access if server or required else None, **arguments)

    required = command.__annotations__["server"] is Server
    return expand_parameter(call, "server", [_REQUIRED if required else _OPTIONAL, *_CREDENTIALS])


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

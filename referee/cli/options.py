"""The options and arguments that several commands share, and their completion in a shell."""

from pathlib import Path
from typing import Annotated, Any

import typer

from referee.errors import RefereeError
from referee.files import DEFAULT_DB
from referee.games.registry import GAMES
from referee.results.store import Store, tournaments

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
Resume = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="Go on with the stored run of this name, from where it stopped.",
        autocompletion=tournament_names,
    ),
]

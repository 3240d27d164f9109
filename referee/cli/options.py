"""The options that many commands share."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_DB = Path("referee.db")

Db = Annotated[
    Path, typer.Option("--db", envvar="REFEREE_DB", metavar="PATH", help="The database.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
Csv = Annotated[bool, typer.Option("--csv", help="Print CSV that is safe in a spreadsheet.")]


def tournament_names(context: typer.Context, incomplete: str) -> list[str]:
    """For shell completion."""
    from referee.errors import RefereeError
    from referee.store import Store, tournaments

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

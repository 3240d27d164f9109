"""`referee report`: a static site to publish."""

from pathlib import Path
from typing import Annotated

import typer

from referee.cli.options import DEFAULT_DB, Db, Json, OneTournament, WithLogs, WithSecrets
from referee.cli.output import print_json, say
from referee.text import counted

app = typer.Typer()


@app.command()
def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write the site.")],
    tournament: OneTournament = None,
    logs: WithLogs = False,
    secrets: WithSecrets = False,
    replays: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=0,
            max=100_000_000,
            help="The most replays of a tournament. Default: up to 300 at two seats.",
        ),
    ] = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Write standings, ratings and replays as a static site, DIR/index.html.

    Example: referee report site --tournament friday
    """
    from referee.results.store import Store
    from referee.results.store.tournaments import get_tournament
    from referee.results.viewer.report import check_folder, reserve_folder, write_report

    check_folder(folder)
    with Store(db) as store, reserve_folder(folder):
        chosen = None if tournament is None else get_tournament(store, tournament)
        written = write_report(store, folder, chosen, logs=logs, secrets=secrets, replays=replays)
    if as_json:
        print_json(written)
    else:
        tournaments = counted(written.tournaments, "tournament")
        replays_of = f"{written.replays:,} of {counted(written.matches, 'replay')}"
        say(f"Wrote {written.index}: {tournaments}, with {replays_of}. Open it in a browser.")

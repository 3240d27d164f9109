"""`referee series`."""

from typing import Annotated

import typer

from referee.cli.flags import DryRun, Flags, with_flags
from referee.cli.options import DEFAULT_DB, Db, Json

app = typer.Typer()


@app.command()
@with_flags(without=("bots", "format", "rounds", "max_matches"))
def series(
    *,
    seats: Annotated[list[str], typer.Argument(metavar="BOT", help="One for each seat.")],
    flags: Flags,
    dry_run: DryRun = False,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Play one series between some bots.

    A seat can also be `human`, or `attach:NAME` for a bot that you run yourself.

    Example: referee series ./my-bot greedy --deals 100
    """
    from referee.cli import playing
    from referee.tournament.one_series import series_settings

    settings = series_settings(db, seats, flags)
    playing.play(db, [settings], "series", dry_run=dry_run, as_json=as_json)

"""`referee series`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar

import typer

from referee.cli.flags import DryRun, Flags, PlayingCommand, Resume, with_flags
from referee.cli.options import DEFAULT_DB, Db, Json
from referee.cli.output import print_json, say, wants_colour
from referee.errors import InputError

if TYPE_CHECKING:
    from referee.results.config import TournamentConfig

app = typer.Typer()

_UNPLAYED: dict[str, object] = {"name": None, "matches": 0, "standings": []}


class _SeriesCommand(PlayingCommand):
    refused: ClassVar = {
        "--format --rounds --max-matches --all-bots --as-of": (
            "Set its length with --best-of, --first-to or --deals, or use `referee tournament`."
        )
    }


@app.command(cls=_SeriesCommand)
@with_flags(without=("format", "rounds", "max_matches"))
def series(
    *,
    seats: Annotated[
        list[str] | None,
        typer.Argument(metavar="BOT", help="The bots that play, one for each seat."),
    ] = None,
    flags: Flags,
    resume: Resume = None,
    dry_run: DryRun = False,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Play one series between some bots.

    It is best of 5, unless you give --best-of, --first-to or --deals. In place of a bot, name
    `human` to play yourself, or `attach:NAME` for a bot that you start by hand, as in a debugger.

    Example: referee series ./my-bot greedy --deals 100
    """
    from referee.cli import playing
    from referee.results.store.guests import is_guest
    from referee.tournament.plan import series_config

    seats = [*(seats or []), *flags.pop("bots", [])]
    if resume is not None:
        if seats or dry_run:
            raise InputError(
                "--resume takes its settings from the database. Give it no bot or --dry-run."
            )
        playing.resume(db, resume, flags, as_json=as_json)
        return
    guests = [seat for seat in seats if is_guest(seat)]
    config = series_config(db, seats, flags, guests)
    if not guests:
        playing.play(db, [config], "series", dry_run=dry_run, as_json=as_json)
    elif dry_run or config.report or config.cluster:
        raise InputError(f"--dry-run, --report and --cluster do not go with the seat {guests[0]}.")
    else:
        _with_guests(db, config, as_json)


def _with_guests(db: Path, config: "TournamentConfig", as_json: bool) -> None:
    from rich.console import Console

    from referee.cli.authoring.guests import practise
    from referee.cli.standings_table import print_standings, standings_json
    from referee.results.store import Store

    coloured = wants_colour(sys.stderr if as_json else sys.stdout)
    console = Console(stderr=as_json, color_system="auto" if coloured else None)
    series = practise(db, config, console)
    with Store(db) as store:
        if as_json:
            print_json(standings_json(store, series) if series else _UNPLAYED)
        elif series:
            say()
            print_standings(store, series)
        else:
            say("No match was finished, so none is stored.")

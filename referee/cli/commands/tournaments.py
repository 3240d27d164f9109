"""`referee tournaments`, `standings` and `delete`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from referee.cli.options import DEFAULT_DB, Csv, Db, Excel, Json, LocalDb, TournamentName
from referee.cli.output import command_line, print_json, print_table, require_one_format, say
from referee.errors import InputError
from referee.text import counted

if TYPE_CHECKING:
    from referee.results.store.overview import Overview

app = typer.Typer()


@app.command()
def tournaments(db: LocalDb = DEFAULT_DB, as_json: Json = False) -> None:
    """List the stored tournaments and their progress.

    Example: referee tournaments
    """
    from referee.results.store import Store
    from referee.results.store.overview import overviews

    with Store(db) as store:
        found = overviews(store)
    if as_json:
        print_json(found)
    elif not found:
        say(f"{db} has no tournaments yet. To play one: {command_line('tournament', db=db)}")
    else:
        print_table(
            ["name", "game", "format", "bots", "series", "matches", "status", "started"],
            map(_row, found),
            left=["name", "game", "format", "status", "started"],
        )


def _row(one: "Overview") -> list[object]:
    kind = "series" if one.is_series else one.format
    progress = f"{one.series}/{one.planned_series}"
    return [one.name, one.game, kind, one.bots, progress, one.matches, one.status, one.started_at]


@app.command()
def standings(
    name: TournamentName,
    db: LocalDb = DEFAULT_DB,
    as_json: Json = False,
    as_csv: Csv = False,
    excel: Excel = False,
) -> None:
    """Show one tournament's standings, counting only its own matches.

    Example: referee standings friday --csv > friday.csv
    """
    from referee.cli.standings_table import print_standings, print_standings_csv, standings_json
    from referee.results.store import Store
    from referee.results.store.tournaments import get_tournament

    require_one_format(as_json, as_csv, excel)
    with Store(db) as store:
        tournament = get_tournament(store, name)
        if as_json:
            print_json(standings_json(store, tournament))
        elif as_csv or excel:
            print_standings_csv(store, tournament, excel)
        else:
            print_standings(store, tournament)


@app.command()
def delete(
    name: TournamentName,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Remove a tournament and its matches, and rate the bots without them.

    Example: referee delete demo-1
    """
    from referee.results.store import Store
    from referee.results.store.matches import count_matches
    from referee.results.store.ratings import refresh_setting
    from referee.results.store.tournaments import delete_tournament, get_tournament, sole_runner

    with Store(db) as store:
        tournament = get_tournament(store, name)
        with sole_runner(store, tournament):
            matches = count_matches(store, tournament)
            what = f"{name!r} and its {counted(matches, 'match', 'matches')}"
            if not yes:
                _confirm(f"Delete {what}?")
            with store.transaction():
                delete_tournament(store, tournament)
                refresh_setting(store, tournament.setting_id)
    if as_json:
        print_json({"deleted": name, "matches": matches})
    else:
        say(f"Deleted {what}.")


def _confirm(question: str) -> None:
    # Not `typer.confirm`, which writes part of its prompt to standard output.
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline()
    if not answer:
        raise InputError("nobody answered, so nothing was deleted. To delete anyway, add --yes.")
    if answer.strip().lower() not in ("y", "yes"):
        raise typer.Abort

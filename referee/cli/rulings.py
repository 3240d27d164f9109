"""`referee exclude`, `void` and `rulings`."""

from typing import Annotated

import typer

from referee.cli.options import Json, LocalDb
from referee.cli.output import command_line, print_json, print_table, say
from referee.files import DEFAULT_DB
from referee.results.store import Store
from referee.results.store.matches import get_match
from referee.results.store.rulings import (
    Subject,
    counted_series,
    excluded_entrants,
    list_rulings,
    owner_or_bot,
)
from referee.results.store.tournaments import Tournament, list_entrants
from referee.text import counted
from referee.tournament.rulings import awaits_resume, rule

_MOST_LISTED = 10

app = typer.Typer()

Why = Annotated[
    str | None, typer.Option(metavar="TEXT", help="The reason, which is kept with the time.")
]
Undo = Annotated[bool, typer.Option("--undo", help="Count the matches again.")]


@app.command()
def exclude(
    who: Annotated[
        str, typer.Argument(metavar="OWNER|BOT", help="An owner, a bot's NAME or NAME@VERSION.")
    ],
    why: Why = None,
    undo: Undo = False,
    db: LocalDb = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Take an owner's or a bot's matches out of standings, ratings and reports.

    Nothing is deleted. The bot plays no more, and an excluded owner cannot submit. In a Swiss or a
    knockout, those who met the bot have a bye.

    Example: referee exclude my-bot --why "copied from another entry"
    """
    with Store(db) as store:
        _rule(store, owner_or_bot(store, who), why, undo, as_json)


@app.command()
def void(
    match: Annotated[int, typer.Argument(metavar="MATCH", help="Its id, from `referee matches`.")],
    why: Why = None,
    undo: Undo = False,
    db: LocalDb = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Take one match out of standings, ratings and reports.

    It is not deleted. Its series is decided by the other matches, and a knockout's bracket follows.

    Example: referee void 12 --why "the machine was overloaded"
    """
    with Store(db) as store:
        _rule(store, Subject(match_id=get_match(store, match).id), why, undo, as_json)


def _rule(store: Store, subject: Subject, why: str | None, undo: bool, as_json: bool) -> None:
    matches, tournaments = rule(store, subject, why, undo)
    names = [one.name for one in tournaments]
    if as_json:
        to_resume = [one.name for one in tournaments if awaits_resume(store, one)]
        counts = {"undone": undo, "matches": matches, "tournaments": names, "to_resume": to_resume}
        print_json(subject._asdict() | counts)
        return
    where = f" in {', '.join(names)}" if names else ""
    done = "Restored" if undo else "Took out"
    say(f"{done} {subject}: {counted(matches, 'match', 'matches')}{where}.")
    for tournament in tournaments:
        print_struck(store, tournament)
    if names:
        say("A report that is already written changes when you run `referee report` again.")


def print_struck(store: Store, tournament: Tournament) -> None:
    """The series that rulings have struck from its rounds, and how to play what is left."""
    name = tournament.name
    if tournament.has_rounds:
        labels = {one.number: one.label for one in list_entrants(store, tournament)}
        labels |= dict.fromkeys(excluded_entrants(store, tournament), "(excluded)")
        struck = [s for s in counted_series(store, tournament) if s.struck and len(s.entrants) > 1]
        struck.sort(key=lambda series: series.wave)
        if struck:
            some = f", of which the last {_MOST_LISTED} are" if len(struck) > _MOST_LISTED else ""
            say(f"Rulings have struck {len(struck):,} series of {name}{some}:")
        for series in struck[-_MOST_LISTED:]:
            bots = " v ".join(labels[entrant] for entrant in series.entrants)
            say(f"  round {series.wave}: {bots}{', which counts as a bye' * series.bye}")
    if awaits_resume(store, tournament):
        is_knockout = tournament.format == "knockout"
        state = f"Nobody has won {name} yet" if is_knockout else f"{name} has series to play"
        say(f"{state}. To play on: {command_line('tournament', '--resume', name, db=store.path)}")


@app.command()
def rulings(db: LocalDb = DEFAULT_DB, as_json: Json = False) -> None:
    """List what has been excluded or voided, when and why.

    Example: referee rulings
    """
    with Store(db) as store:
        found = list_rulings(store)
    if as_json:
        print_json(found)
    elif found:
        header = ["what", "when", "why", "undone"]
        rows = (
            [one.subject, one.made_at, one.reason, f"{one.undone_at or ''} {one.undo_reason or ''}"]
            for one in found
        )
        print_table(header, rows, left=header)
    else:
        say("Nothing has been excluded or voided.")

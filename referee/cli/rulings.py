"""`referee exclude`, `void` and `rulings`."""

from typing import Annotated

import typer

from referee.cli.command import Invocation, command
from referee.cli.output import command_line, print_json, say
from referee.results.store import Store, rulings
from referee.results.store.matches import get_match
from referee.results.store.rulings import Subject
from referee.results.store.tournaments import Tournament, list_entrants
from referee.text import counted
from referee.tournament.rulings import awaits_resume, rule

_MOST_LISTED = 10


Why = Annotated[
    str | None, typer.Option(metavar="TEXT", help="The reason, which is kept with the time.")
]
Undo = Annotated[bool, typer.Option("--undo", help="Count the matches again.")]


@command("exclude", local=True)
def exclude(
    cli: Invocation,
    who: Annotated[
        str, typer.Argument(metavar="OWNER|BOT", help="An owner, a bot's NAME or NAME@VERSION.")
    ],
    why: Why = None,
    undo: Undo = False,
) -> None:
    """Nothing is deleted. The bot plays no more, and an excluded owner cannot submit. In a Swiss or
    a knockout, those who met the bot have a bye.

    Example: referee exclude my-bot --why "copied from another entry"
    """
    with Store(cli.db) as store:
        _rule(cli, store, rulings.owner_or_bot(store, who), why, undo)


@command("void", local=True)
def void(
    cli: Invocation,
    match: Annotated[int, typer.Argument(metavar="MATCH", help="Its id, from `referee matches`.")],
    why: Why = None,
    undo: Undo = False,
) -> None:
    """It is not deleted. Its series is decided by the other matches, and a knockout's bracket
    follows.

    Example: referee void 12 --why "the machine was overloaded"
    """
    with Store(cli.db) as store:
        _rule(cli, store, Subject(match_id=get_match(store, match).id), why, undo)


def _rule(cli: Invocation, store: Store, subject: Subject, why: str | None, undo: bool) -> None:
    matches, tournaments = rule(store, subject, why, undo)
    names = [one.name for one in tournaments]
    if cli.as_json:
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
        labels |= dict.fromkeys(rulings.excluded_entrants(store, tournament), "(excluded)")
        played = rulings.counted_series(store, tournament)
        struck = [series for series in played if series.struck and len(series.entrants) > 1]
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


@command("rulings", local=True)
def list_rulings(cli: Invocation) -> None:
    """Example: referee rulings"""
    with Store(cli.db) as store:
        found = rulings.list_rulings(store)
    header = ["what", "when", "why", "undone"]
    rows = (
        [one.subject, one.made_at, one.reason, f"{one.undone_at or ''} {one.undo_reason or ''}"]
        for one in found
    )
    cli.show_table(found, header, rows, if_none="Nothing has been excluded or voided.")

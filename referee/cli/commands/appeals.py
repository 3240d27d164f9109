"""`referee exclude`, `void` and `rulings`."""

from typing import TYPE_CHECKING, Annotated

import typer

from referee.cli.options import DEFAULT_DB, Json, LocalDb
from referee.cli.output import print_json, print_table, say
from referee.errors import InputError
from referee.text import counted

if TYPE_CHECKING:
    from referee.store import Store
    from referee.store.appeals import Subject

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

    Nothing is deleted, and no other match changes. An excluded owner cannot submit.

    Example: referee exclude my-bot --why "copied from another entry"
    """
    from referee.store import Store
    from referee.store.appeals import owner_or_bot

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

    It is not deleted, and no other match changes.

    Example: referee void 12 --why "the machine was overloaded"
    """
    from referee.store import Store
    from referee.store.appeals import Subject
    from referee.store.matches import get_match

    with Store(db) as store:
        _rule(store, Subject(match_id=get_match(store, match).id), why, undo, as_json)


def _rule(store: "Store", subject: "Subject", why: str | None, undo: bool, as_json: bool) -> None:
    from referee.store.appeals import add_ruling, uncounted_matches, undo_ruling
    from referee.store.ratings import refresh_ratings
    from referee.store.tournaments import get_tournament

    reason = (why or "").strip()
    if not reason and not undo:
        raise InputError('give the reason, as in --why "copied from another entry".')
    store.require_writable()
    with store.transaction():
        before = uncounted_matches(store)
        if undo:
            undo_ruling(store, subject, reason or None)
        else:
            add_ruling(store, subject, reason)
        changed = before.items() ^ uncounted_matches(store).items()
        tournaments = [get_tournament(store, name) for name in sorted({n for _, n in changed})]
        refresh_ratings(store, *tournaments)
    names = [tournament.name for tournament in tournaments]
    if as_json:
        counts = {"undone": undo, "matches": len(changed), "tournaments": names}
        print_json(subject._asdict() | counts)
        return
    matches = counted(len(changed), "match", "matches")
    where = f" in {', '.join(names)}" if names else ""
    say(f"{'Restored' if undo else 'Took out'} {subject}: {matches}{where}.")
    if names:
        say("A report that is already written changes when you run `referee report` again.")


@app.command()
def rulings(db: LocalDb = DEFAULT_DB, as_json: Json = False) -> None:
    """List what has been excluded or voided, when and why.

    Example: referee rulings
    """
    from referee.store import Store
    from referee.store.appeals import list_rulings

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

"""`referee roster` and `token`: who may take part in a contest."""

import os
from collections import Counter
from datetime import date
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from referee.cli.command import Invocation, command
from referee.cli.output import note, print_counts, print_csv, print_json, print_table
from referee.contest.classroom.enrolment import enrol
from referee.contest.classroom.roster_file import read_roster
from referee.errors import InputError
from referee.results.store import Store, roster
from referee.results.store.roster import Student, get_owner
from referee.results.store.submissions import read_deadlines, set_deadline, student_entries
from referee.text import counted
from referee.times import parse_time
from referee.tournament.read_config import read_config

Owner = Annotated[str, typer.Argument(metavar="NAME", help="The contestant or team that owns it.")]


@command("roster import", csv=True)
def import_(
    cli: Invocation,
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A CSV or xlsx file with a row for each student.")
    ],
    name_column: Annotated[
        list[str] | None,
        typer.Option(metavar="HEADING", help="The column of names. Repeat for each part of one."),
    ] = None,
    id_column: Annotated[
        list[str] | None,
        typer.Option(metavar="HEADING", help="A column of ids or logins. Repeat for each."),
    ] = None,
    email_column: Annotated[
        str | None, typer.Option(metavar="HEADING", help="The column of e-mail addresses.")
    ] = None,
    team_column: Annotated[
        str | None,
        typer.Option(metavar="HEADING", help="The column that names teams, or '' for no teams."),
    ] = None,
    groups_column: Annotated[
        str | None,
        typer.Option(metavar="HEADING", help="The column that lists a student's groups in Moodle."),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Remove the students whom the file does not list.")
    ] = False,
) -> None:
    """New tokens are also written to a new file beside the database, since they cannot be shown
    again. Import again to update the roster: those who have a token keep it.

    Example: referee roster import students.csv
    """
    single = {"email": email_column, "team": team_column, "groups": groups_column}
    named = {kind: of for kind, of in {"name": name_column, "id": id_column}.items() if of}
    named |= {kind: [heading] for kind, heading in single.items() if heading is not None}
    listed = read_roster(file, named, note)
    with Store(cli.db, create=True) as store, store.transaction():  # no token without its file
        enrolled = enrol(store, listed, replace, note)
        rows = [student.facts() | {"token": token} for student, token in enrolled]
        if new := [row for row in rows if row["token"]]:
            note(f"The new tokens are in {_save_tokens(new, cli.db.parent, cli.excel)}.")
    cli.show(rows, lambda: print_csv(list(rows[0]), rows, cli.excel))
    owners = counted(len({row["owner"] for row in rows}), "owner")
    note(f"{counted(len(rows), 'student')}, {owners}, {counted(len(new), 'new token')}.")


def _save_tokens(rows: list[dict[str, str | None]], folder: Path, excel: bool) -> Path:
    """In a new file, which only its owner may read."""
    number, opener = 1, partial(os.open, mode=0o600)
    while os.path.lexists(path := folder / f"tokens-{date.today()}-{number}.csv"):
        number += 1
    with open(path, "x", encoding="utf-8", newline="", opener=opener) as file:
        print_csv(list(rows[0]), rows, excel, file)
        file.flush()
        os.fsync(file.fileno())
    return path


@command("roster list", local=True, csv=True)
def list_students(
    cli: Invocation,
    file: Annotated[
        Path | None,
        typer.Argument(metavar="FILE.toml", help="A tournament file with the deadline."),
    ] = None,
) -> None:
    """With no file, the deadline is the one that `serve` or `bot import` last had.

    Example: referee roster list
    """
    deadline = read_config(file, {}, cli.db, plays=False).deadline if file else None
    with Store(cli.db) as store, store.snapshot():
        entries = student_entries(store, read_deadlines(store, deadline))
    rows = [
        {
            **student.facts(),
            "status": entry.status,
            "version": entry.bot and entry.bot.version,
            "submitted_at": entry.submitted_at,
            "deadline": entry.deadline,
            "remark": entry.remark,
        }
        for student, entry in entries
    ]
    if cli.as_json:
        print_json(rows)
    elif not rows:
        hint = cli.command_line("roster", "import", "students.csv")
        note(f"There is no roster. Make one with: {hint}")
    elif cli.as_csv:
        print_csv(list(rows[0]), rows, cli.excel)
    else:
        shown = [key for key in rows[0] if key not in ("id", "email", "team")]
        header = [key for key in shown if any(row[key] for row in rows)]
        print_table(header, ([row[key] or "" for key in header] for row in rows))
        print_counts(Counter(entry.status for _, entry in entries).most_common())


@command("roster extend")
def extend(
    cli: Invocation,
    who: Annotated[
        str,
        typer.Argument(
            metavar="OWNER", help="An owner or alias, or a student's name, id or e-mail."
        ),
    ],
    time: Annotated[
        str | None, typer.Argument(metavar="TIME", help="Such as 2031-03-08T17:00+01:00.")
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take the extension back.")] = False,
) -> None:
    """A running server follows at once.

    Example: referee roster extend jdoe@example.org 2031-03-08T17:00+01:00
    """
    if (time is None) != undo:
        raise InputError("give either the new deadline, such as 2031-03-08T17:00, or --undo.")
    due = None if time is None else parse_time(time, "TIME")
    with Store(cli.db) as store:
        owner, general = get_owner(store, who), read_deadlines(store).general
        set_deadline(store, owner, due)
    if due and general and due <= general:
        note(f"Warning: everyone has until {general}, which is no earlier.")
    name = owner if owner == who else f"{who} ({owner})"
    in_words = f"{name} has until {due}." if due else f"{name} has no extension."
    cli.show({"owner": owner, "deadline": due}, in_words)


@command("token add")
def add_token(cli: Invocation, name: Owner) -> None:
    """Example: referee token add team-1"""
    owner = roster.checked_owner(name)
    with Store(cli.db, create=True) as store:
        owner, student = _meant(store, owner)
        if (aliases := roster.aliases(store)) and owner not in aliases:
            note(f"Warning: {owner} is not on the roster, so others see that name and their bots'.")
        if any(one.owner == owner and not one.revoked_at for one in roster.list_tokens(store)):
            note(f"{owner} has a token already. Both work, and both own the same bots.")
        secret = roster.add_token(store, owner, student.id if student else None)
    cli.show({"owner": owner, "token": secret}, secret)


@command("token list")
def list_tokens(cli: Invocation) -> None:
    """Example: referee token list"""
    with Store(cli.db) as store:
        found = roster.list_tokens(store)
    header = ["owner", "added", "status", "id", *["student"] * any(one.student for one in found)]
    rows = (_token_row(token)[: len(header)] for token in found)
    advice = f"There are no tokens. Make one with: {cli.command_line('token', 'add', 'NAME')}"
    cli.show_table(found, header, rows, if_none=advice)


def _token_row(token: roster.StoredToken) -> list[object]:
    status = f"revoked {token.revoked_at}" if token.revoked_at else "active"
    return [token.owner, token.added_at, status, token.id, token.student or ""]


@command("token revoke")
def revoke(
    cli: Invocation,
    name: Owner,
    token_id: Annotated[
        int | None,
        typer.Option(
            "--id", metavar="N", help="Only the token with this id in `referee token list`."
        ),
    ] = None,
) -> None:
    """Name a student on the roster to revoke theirs and not their team's. The owner's bots play on.
    To stop one, use `referee bot retire`.

    Example: referee token revoke team-1
    """
    owner = roster.checked_owner(name)
    with Store(cli.db) as store:
        owner, student = _meant(store, owner)
        if student and student.team and token_id is None:
            revoked = roster.revoke_students_tokens(store, student.id)
        else:
            revoked = roster.revoke_tokens(store, owner, token_id)
    in_words = f"Revoked {counted(revoked, 'token')} of {owner}."
    cli.show({"owner": owner, "revoked": revoked}, in_words)


def _meant(store: Store, name: str) -> tuple[str, Student | None]:
    """The owner, and the student if `name` is one."""
    aliases = roster.aliases(store)
    student = roster.find_student(store, name)
    if student and (name not in aliases or name == student.owner):
        return student.owner, student
    return next((owner for owner, alias in aliases.items() if alias == name), name), None

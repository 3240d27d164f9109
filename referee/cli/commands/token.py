"""`referee token add`, `list` and `revoke`."""

from typing import TYPE_CHECKING, Annotated

import typer

from referee.cli.options import DEFAULT_DB, Db, Json
from referee.cli.output import command_line, note, print_json, print_table, say
from referee.text import counted

if TYPE_CHECKING:
    from referee.results.store import Store
    from referee.results.store.roster import Student

app = typer.Typer()
token = typer.Typer(no_args_is_help=True)
app.add_typer(token, name="token")

Owner = Annotated[str, typer.Argument(metavar="NAME", help="The contestant or team that owns it.")]


@token.callback()
def _token() -> None:
    """Let contestants submit to `referee serve`, or stop them.

    A running server follows each change at once.

    Example: referee token add team-1
    """


@token.command()
def add(name: Owner, db: Db = DEFAULT_DB, as_json: Json = False) -> None:
    """Make a token and print it. Only its hash is stored, so it cannot be shown again.

    Example: referee token add team-1
    """
    from referee.results.store import Store, roster

    owner = roster.checked_owner(name)
    with Store(db, create=True) as store:
        owner, student = _meant(store, owner)
        if (aliases := roster.aliases(store)) and owner not in aliases:
            note(f"Warning: {owner} is not on the roster, so others see that name and their bots'.")
        if any(one.owner == owner and not one.revoked_at for one in roster.list_tokens(store)):
            note(f"{owner} has a token already. Both work, and both own the same bots.")
        secret = roster.add_token(store, owner, student.id if student else None)
    if as_json:
        print_json({"owner": owner, "token": secret})
    else:
        say(secret)


@token.command("list")
def list_tokens(db: Db = DEFAULT_DB, as_json: Json = False) -> None:
    """List who has been given a token.

    Example: referee token list
    """
    from referee.results.store import Store, roster

    with Store(db) as store:
        found = roster.list_tokens(store)
    if as_json:
        print_json(found)
    elif not found:
        say(f"There are no tokens. Make one with: {command_line('token', 'add', 'NAME', db=db)}")
    else:
        header = [
            "owner",
            "added",
            "status",
            "id",
            *["student"] * any(one.student for one in found),
        ]
        rows = (
            [
                one.owner,
                one.added_at,
                f"revoked {one.revoked_at}" if one.revoked_at else "active",
                one.id,
                one.student or "",
            ][: len(header)]
            for one in found
        )
        print_table(header, rows, left=header)


@token.command()
def revoke(
    name: Owner,
    token_id: Annotated[
        int | None,
        typer.Option(
            "--id", metavar="N", help="Only the token with this id in `referee token list`."
        ),
    ] = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Revoke all of an owner's tokens, or one.

    Name a student on the roster to revoke theirs and not their team's. The owner's bots play on.
    To stop one, use `referee bot retire`.

    Example: referee token revoke team-1
    """
    from referee.results.store import Store, roster

    owner = roster.checked_owner(name)
    with Store(db) as store:
        owner, student = _meant(store, owner)
        if student and student.team and token_id is None:
            revoked = roster.revoke_students_tokens(store, student.id)
        else:
            revoked = roster.revoke_tokens(store, owner, token_id)
    if as_json:
        print_json({"owner": owner, "revoked": revoked})
    else:
        say(f"Revoked {counted(revoked, 'token')} of {owner}.")


def _meant(store: "Store", name: str) -> "tuple[str, Student | None]":
    """The owner, and the student if `name` is one."""
    from referee.results.store import roster

    aliases = roster.aliases(store)
    student = roster.find_student(store, name)
    if student and (name not in aliases or name == student.owner):
        return student.owner, student
    return next((owner for owner, alias in aliases.items() if alias == name), name), None

"""`referee token add`, `list` and `revoke`."""

from typing import Annotated

import typer

from referee.cli.options import DEFAULT_DB, Db, Json
from referee.cli.output import command_line, note, print_json, print_table, say
from referee.text import counted

app = typer.Typer()
token = typer.Typer(no_args_is_help=True)
app.add_typer(token, name="token")

Owner = Annotated[str, typer.Argument(metavar="NAME", help="The contestant or team: its owner.")]


@token.callback()
def _token() -> None:
    """Let contestants submit to `referee serve`, or stop them. Changes hold at once.

    Example: referee token add team-1
    """


@token.command()
def add(name: Owner, db: Db = DEFAULT_DB, as_json: Json = False) -> None:
    """Make a token and print it. Only its hash is stored, so it cannot be shown again.

    Example: referee token add team-1
    """
    from referee.store import Store, tokens

    owner = tokens.checked_owner(name)
    with Store(db, create=True) as store:
        if any(one.owner == owner and not one.revoked_at for one in tokens.list_tokens(store)):
            note(f"{owner} has a token already. Both work, and both own the same bots.")
        secret = tokens.add_token(store, owner)
    if as_json:
        print_json({"owner": owner, "token": secret})
    else:
        say(secret)


@token.command("list")
def list_tokens(db: Db = DEFAULT_DB, as_json: Json = False) -> None:
    """List who has been given a token.

    Example: referee token list
    """
    from referee.store import Store, tokens

    with Store(db) as store:
        found = tokens.list_tokens(store)
    if as_json:
        print_json(found)
    elif not found:
        say(f"There are no tokens. Make one with: {command_line('token', 'add', 'NAME', db=db)}")
    else:
        header = ["owner", "added", "status"]
        rows = (
            [one.owner, one.added_at, f"revoked {one.revoked_at}" if one.revoked_at else "active"]
            for one in found
        )
        print_table(header, rows, left=header)


@token.command()
def revoke(name: Owner, db: Db = DEFAULT_DB, as_json: Json = False) -> None:
    """Revoke all of an owner's tokens. Its bots play on: `referee bot retire` stops one.

    Example: referee token revoke team-1
    """
    from referee.store import Store, tokens

    owner = tokens.checked_owner(name)
    with Store(db) as store:
        revoked = tokens.revoke_tokens(store, owner)
    if as_json:
        print_json({"owner": owner, "revoked": revoked})
    else:
        say(f"Revoked {counted(revoked, 'token')} of {owner}.")

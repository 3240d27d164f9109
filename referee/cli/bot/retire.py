"""`referee bot retire`."""

from typing import Annotated

import typer

from referee.cli.options import DEFAULT_DB, Db, Json
from referee.cli.output import print_json, say

app = typer.Typer()


@app.command()
def retire(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A stored bot.")],
    undo: Annotated[bool, typer.Option("--undo", help="Bring it back.")] = False,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Take a bot off the ladder and the leaderboard, and out of --all-bots.

    A running server follows at once. The bot keeps its matches and its name.

    Example: referee bot retire my-bot
    """
    from referee.results.store import Store, bots

    with Store(db) as store:
        bots.set_retired(store, name, not undo)
    if as_json:
        print_json({"name": name, "retired": not undo})
    else:
        say(f"{name} is back." if undo else f"Retired {name}.")

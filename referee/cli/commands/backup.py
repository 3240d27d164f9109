"""`referee backup`."""

from pathlib import Path
from typing import Annotated

import typer

from referee.cli.options import DEFAULT_DB, Db, Json
from referee.cli.output import print_json, say

app = typer.Typer()


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Where to write the copy.")],
    force: Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")] = False,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Copy the whole database to a file, also while a server or a tournament is running.

    The copy holds every bot's source and every seed, so only you may read it.

    Example: referee backup friday.db
    """
    from referee.results.store.backup import back_up

    back_up(db, file, replace=force)
    if as_json:
        print_json({"file": str(file), "bytes": file.stat().st_size})
    else:
        say(f"Copied {db} to {file}.")

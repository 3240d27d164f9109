"""`referee bot export`."""

from pathlib import Path
from typing import Annotated

import typer

from referee.cli.options import DEFAULT_DB, Db, Json
from referee.cli.output import print_json, say
from referee.text import counted

app = typer.Typer()


@app.command()
def export(
    bot: Annotated[str, typer.Argument(metavar="BOT", help="NAME, or NAME@VERSION.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write its files.")],
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Write the files of a stored version into a folder.

    No file is ever overwritten.

    Example: referee bot export my-bot@2 old-bot
    """
    from referee.cli.authoring.versions import export_bot

    exported = export_bot(db, bot, folder)
    if as_json:
        print_json(exported)
    else:
        files = counted(exported.files, "file")
        say(f"Wrote {exported.name}@{exported.version} to {folder}: {files}.")

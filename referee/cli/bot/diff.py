"""`referee bot diff`."""

import sys
from typing import Annotated

import typer

from referee.cli.options import DEFAULT_DB, Db, Json
from referee.cli.output import note, print_json, wants_colour
from referee.text import printable

app = typer.Typer()

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_BOT = "a stored version, a folder, a zip file or a single file."


@app.command()
def diff(
    old: Annotated[str, typer.Argument(metavar="A", help=f"The old bot: {_BOT}")],
    new: Annotated[str, typer.Argument(metavar="B", help=f"The new bot: {_BOT}")],
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Show what changed between two versions of a bot, as a unified diff.

    Example: referee bot diff my-bot@1 ./my-bot
    """
    from referee.cli.authoring.versions import changed_files, files_digest
    from referee.results.store import Store

    with Store(db) as store:
        changes = changed_files(files_digest(store, old), files_digest(store, new))
    if as_json:
        print_json(changes)
        return
    if not changes:
        note(f"{old} and {new} have the same files.")
    coloured = wants_colour(sys.stdout)
    for change in changes:
        for line in printable(change.diff).removesuffix("\n").split("\n"):
            print(typer.style(line, _COLOURS.get(line[:1])) if coloured else line)

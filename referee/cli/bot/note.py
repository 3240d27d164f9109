"""`referee bot note`."""

from typing import Annotated

import typer

from referee.cli.options import DEFAULT_DB, Db, Json
from referee.cli.output import print_json, say

app = typer.Typer()


@app.command()
def note(
    bot: Annotated[str, typer.Argument(metavar="BOT", help="NAME, or NAME@VERSION.")],
    text: Annotated[
        str | None,
        typer.Argument(
            metavar="[TEXT]", help='The new note, or "" to remove it. Leave it out to see the note.'
        ),
    ] = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Write a note on a stored version, which `bot list` shows.

    Example: referee bot note my-bot@2 "Searches two moves deeper"
    """
    from referee.cli.authoring.versions import stored_name
    from referee.results.store import Store, bots

    with Store(db) as store:
        stored = bots.get_bot(store, stored_name(store, bot))
        if text is not None:
            bots.set_note(store, stored.id, text)
        written = bots.notes_by_version(store).get(stored.id)
    if as_json:
        print_json({"name": stored.name, "version": stored.version, "note": written})
    else:
        say(f"{stored.reference}: {written}" if written else f"{stored.reference} has no note.")

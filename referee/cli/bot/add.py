"""`referee bot add`."""

from typing import Annotated

import typer

from referee.cli.options import DEFAULT_DB, Db, Json
from referee.cli.output import note, print_json, say

app = typer.Typer()

_SHOWN = 20


@app.command()
def add(
    bots: Annotated[
        list[str], typer.Argument(metavar="BOT", help="A folder, a zip file or a single file.")
    ],
    version_note: Annotated[
        str | None,
        typer.Option("--note", metavar="TEXT", help="What is new in it. `bot list` shows this."),
    ] = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Store a version of a bot, and say which files were left out of it.

    Its name then means this version, whatever happens to its folder. With several bots, --json
    gives a list.

    Example: referee bot add ./my-bot
    """
    from referee.cli.authoring.versions import add_bots

    added = add_bots(db, bots, note, version_note)
    if as_json:
        print_json(added if len(added) > 1 else added[0])
        return
    for bot in added:
        version = f"{bot.name}@{bot.version}"
        say(f"Stored {version}." if bot.new else f"These files are stored already, as {version}.")
        for path in bot.left_out[:_SHOWN]:
            say(f"  Left out: {path}")
        if len(bot.left_out) > _SHOWN:
            say(f"  Left out: {len(bot.left_out) - _SHOWN:,} more, which --json lists")

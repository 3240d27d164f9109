"""`referee bot new`."""

from pathlib import Path
from typing import Annotated

import typer

from referee.cli.options import DEFAULT_DB, Db, Json
from referee.cli.output import command_line, note, print_json, say

app = typer.Typer()


def _languages(incomplete: str) -> list[str]:
    """For shell completion."""
    from referee.workshop.scaffold_kits import KITS

    return [kit.name for kit in KITS if kit.name.startswith(incomplete)]


@app.command()
def new(
    language: Annotated[
        str,
        typer.Argument(
            metavar="LANGUAGE",
            help="python, javascript, go, java, rust or cpp.",
            autocompletion=_languages,
        ),
    ],
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="Where to write it. The bot takes this name.")
    ],
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Write a starter bot that plays all four games.

    Its kit and their dependencies go in the folder too, so that it builds offline from then on.
    No file is ever overwritten.

    Example: referee bot new python my-bot
    """
    from referee.workshop.scaffold import find_kit, write_starter

    kit = find_kit(language)
    write_starter(kit, folder, note)
    # With ./ it is not taken for an option, a house bot or a stored one.
    bot = str(folder) if folder.anchor or folder.name in ("", "..") else f"./{folder}"
    commands = [
        command_line("bot", "check", bot, db=db),
        command_line("series", bot, "greedy", db=db),
    ]
    edit = folder / kit.starter
    if as_json:
        print_json(
            {"language": kit.name, "folder": str(folder), "edit": str(edit), "next": commands}
        )
        return
    say(f"Wrote a {kit.title} bot. The function to change is in {edit}.")
    say("\nNext, check it and play a series:")
    for command in commands:
        say(f"  {command}")

"""`referee game new`."""

from pathlib import Path
from typing import Annotated

import typer

from referee.cli.options import DEFAULT_DB, Db, Json
from referee.cli.output import command_line, path_to_type, print_json, say

app = typer.Typer()


def _languages(incomplete: str) -> list[str]:
    """For shell completion."""
    from referee.bots.starters import GAME_STARTERS

    return [each.language for each in GAME_STARTERS if each.language.startswith(incomplete)]


@app.command()
def new(
    language: Annotated[
        str,
        typer.Argument(metavar="LANGUAGE", help="python or javascript.", autocompletion=_languages),
    ],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write it.")],
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Write a small game that works, to change into your own.

    In Python it is Connect Four. In JavaScript it is Light Cycles, a program with sealed moves
    that shows how to write a game in any language. No file is ever overwritten.

    Example: referee game new python my-game
    """
    from referee.bots.starters import find_game_starter, write_game_starter

    starter = find_game_starter(language)
    write_game_starter(starter, folder)
    game = path_to_type(folder)
    commands = [
        command_line("game", "check", game, db=db),
        command_line("series", *starter.house_bots, "--game", game, db=db),
        command_line("bot", "new", starter.language, "my-bot", "--game", game, db=db),
    ]
    edit = folder / starter.rules_file
    if as_json:
        paths = {"folder": str(folder), "edit": str(edit)}
        print_json({"language": starter.language, **paths, "next": commands})
        return
    say(f"Wrote the game {starter.title}. Its rules are in {edit}.")
    say("\nNext, check it, play a series, and start a bot for it:")
    for command in commands:
        say(f"  {command}")

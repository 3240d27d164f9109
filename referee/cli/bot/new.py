"""`referee bot new`."""

from pathlib import Path
from typing import Annotated

import typer

from referee.cli.options import DEFAULT_DB, Db, Json, Sandboxed, game_names
from referee.cli.output import command_line, note, path_to_type, print_json, sandbox_flag, say

app = typer.Typer()


def _languages(incomplete: str) -> list[str]:
    """For shell completion."""
    from referee.bots.starters.kits import KITS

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
    game: Annotated[
        str | None,
        typer.Option(
            "--game",
            metavar="GAME",
            help="A starter for this game: a name, a file or a folder.",
            autocompletion=game_names,
        ),
    ] = None,
    sandbox: Sandboxed = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Write a starter bot for the four TIC games, or for --game.

    Its kit and their dependencies go in the folder too, so that it builds offline from then on.
    No file is ever overwritten.

    Example: referee bot new python my-bot
    """
    from referee.bots.starters import find_kit, write_starter

    kit = find_kit(language)
    game_flag, opponents, introduction = [], ["greedy"], None
    if game is not None:
        from referee.arena.game_host import open_engine
        from referee.bots.game_files import game_origin
        from referee.bots.starters import describe_game
        from referee.cli.authoring.versions import game_launch_options
        from referee.tournament.read_config import read_config

        config = read_config(None, {"game": game, "sandbox": sandbox}, db, plays=False)
        launching = game_launch_options(db, config, [game_origin(config.declaration)])
        introduction = describe_game(config.setting, open_engine(config.setting.rules, launching))
        game_flag, opponents = ["--game", game], ["random"] * (config.players - 1)
        game_flag += sandbox_flag(sandbox)
    write_starter(kit, folder, note, introduction)
    bot = path_to_type(folder)
    commands = [
        command_line("bot", "check", bot, *game_flag, db=db),
        command_line("series", bot, *opponents, *game_flag, db=db),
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

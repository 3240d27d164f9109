"""The tree of commands."""

import importlib
from typing import Annotated

import typer

from referee import __version__
from referee.cli.command_list import CommandsBySection

# The modules of each folder. `bot` and `game` list their commands in this order.
_MODULES = {
    "commands": "tournament series compare tune leaderboard tournaments matches appeals "
    "replay report games serve submit token roster grade contest backup cache",
    "bot": "new check add list note diff export logs rerun play import_ retire similar",
    "game": "new check",
}


def build_app() -> typer.Typer:
    app = _group("commands")
    app.callback()(_referee)
    for name, callback in ("bot", _bot), ("game", _game):
        group = _group(name)
        group.callback()(callback)
        app.add_typer(group, name=name)
    return app


def _group(folder: str) -> typer.Typer:
    # Plain help: loading rich for it would take longer than all the rest.
    group = typer.Typer(
        cls=CommandsBySection if folder == "commands" else None,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for module in _MODULES[folder].split():
        commands: typer.Typer = importlib.import_module(f"referee.cli.{folder}.{module}").app
        for command in commands.registered_commands:
            # Its whole first line, which typer would cut to fit.
            command.short_help = (command.callback.__doc__ or "").partition("\n")[0]
        group.add_typer(commands)
    return group


def _print_version(asked: bool) -> None:
    if asked:
        print(f"referee {__version__}")
        raise typer.Exit


def _referee(
    _version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Play bots against each other at any game, and rank them.

    Example: referee tournament --bot greedy --bot ./my-bot
    """


def _bot() -> None:
    """Write, check, store and debug bots.

    Example: referee bot new python my-bot
    """


def _game() -> None:
    """Write and check a game of your own.

    Example: referee game new python my-game
    """

"""The tree of commands."""

import importlib
from typing import Annotated

import typer

from referee import __version__

# The modules of each folder, in the order of `--help`.
_MODULES = {
    "commands": "tournament series compare leaderboard tournaments matches replay report games "
    "serve submit token",
    "bot": "new check add list logs rerun import_ retire",
}


def build_app() -> typer.Typer:
    app = _group("commands")
    app.callback()(_referee)
    bot = _group("bot")
    bot.callback()(_bot)
    app.add_typer(bot, name="bot")
    return app


def _group(folder: str) -> typer.Typer:
    # Plain help: loading rich for it would take longer than all the rest.
    group = typer.Typer(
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
    """Play bots against each other at the TIC card games, and rank them.

    Example: referee tournament --bot greedy --bot ./my-bot
    """


def _bot() -> None:
    """Write, check, store and debug bots.

    Example: referee bot new python my-bot
    """

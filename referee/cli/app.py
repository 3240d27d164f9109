"""The tree of commands. Listing them loads none, and running one loads only its module."""

import importlib
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from referee import __version__
from referee.loading import without_collecting

# By module, each with the first line of its help. Its function's docstring has the rest. A group
# lists its commands in this order.
COMMANDS = {
    "play": {
        "tournament": "Play a tournament and print its standings.",
        "series": "Play one series between some bots.",
        "compare": "Play until it is clear whether NEW is stronger than OLD.",
        "tune": "Find good values for a bot's parameters by playing.",
    },
    "results": {
        "standings": "Show one tournament's standings, counting only its own matches.",
        "leaderboard": "Rank the bots in each setting, by all their stored matches.",
        "tournaments": "List the stored tournaments and their progress.",
        "matches": "List matches in the order of their schedule. `referee replay ID` shows one.",
        "reproduce": "Make a game fail again as it did in a match, and show its error.",
    },
    "replay": {"replay": "Watch a match, list its moves, or check it against the rules."},
    "publish": {
        "report": "Write standings, ratings and replays as a static site, DIR/index.html.",
        "export": "Write each match as a replay file, DIR/ID.jsonl.",
    },
    "games": {
        "games": "List the games, with their seats and options.",
        "game new": "Write a small game that works, to change into your own.",
        "game check": "Play random matches of a game, to find its mistakes before bots do.",
    },
    "bots": {
        "bot new": "Write a starter bot for the four TIC games, or for --game.",
        "bot check": "Build a bot, and try it against house bots in each game that it claims.",
        "bot add": "Store a version of a bot, and say which files were left out of it.",
        "bot list": "List the stored bots, a line for each version.",
        "bot note": "Write a note on a stored version, which `bot list` shows.",
        "bot diff": "Show what changed between two versions of a bot, as a unified diff.",
        "bot export": "Write the files of a stored version into a folder.",
        "bot retire": "Take a bot off the ladder and the leaderboard, and out of --all-bots.",
    },
    "debug": {
        "bot logs": "Show what a bot printed, and its faults, by match and turn.",
        "bot rerun": "Give a bot one seat's turns from a recorded match, and show where its "
        "answers differ.",
        "bot play": "Play the deal of a recorded match again, with a bot in one seat. Nothing is "
        "stored.",
    },
    "contestant": {
        "contest": "Show a contest's game and your deadline, or download its game.",
        "submit": "Send a bot to a contest, and follow its build and check.",
        "submissions": "List what you have sent to a contest, or read one verdict again.",
    },
    "serve": {
        "serve": "Run a contest: take contestants' bots, and play them on a ladder until it is "
        "stopped.",
    },
    "roster": {
        "roster import": "Enrol students, and print them as CSV with an owner, an alias and a "
        "token.",
        "roster list": "Show who has handed in what, and which version counts.",
        "roster extend": "Give one student, or their team, a later deadline.",
        "token add": "Make a token and print it. Only its hash is stored, so it cannot be shown "
        "again.",
        "token list": "List who has been given a token.",
        "token revoke": "Revoke all of an owner's tokens, or one.",
    },
    "grade": {
        "bot import": "Take in a class's hand-ins as submitted bots.",
        "grade": "Play each student's bot against baselines, and print a row of scores for each "
        "student.",
    },
    "similar": {
        "bot similar": "Rank pairs of different owners' bots by the source code that they share.",
    },
    "rulings": {
        "exclude": "Take an owner's or a bot's matches out of standings, ratings and reports.",
        "void": "Take one match out of standings, ratings and reports.",
        "rulings": "List what has been excluded or voided, when and why.",
    },
    "data": {
        "backup": "Copy the whole database to a file, also while a server or a tournament is "
        "running.",
        "delete": "Remove a tournament and its matches, and rate the bots without them.",
        "cache": "Show the cache of built bots, or make it smaller.",
    },
}
DECLARED: dict[str, typer.Typer] = {}  # by `@command`, as these modules load
_GROUPS = {
    "bot": "Write, check, store and debug bots.\n\nExample: referee bot new python my-bot",
    "game": "Write and check a game of your own.\n\nExample: referee game new python my-game",
    "token": "Let contestants submit to `referee serve`, or stop them.\n\n"
    "A running server follows each change at once.\n\nExample: referee token add team-1",
    "roster": "Keep a class's list of students, with their aliases and deadlines.\n\n"
    "Example: referee roster import students.csv",
}
_SECTIONS = {
    "Write bots and games": "bot game games",
    "Play": "tournament series compare tune",
    "See the results": "standings leaderboard tournaments matches replay report export reproduce",
    "Enter a contest": "contest submit submissions",
    "Run a contest or a class": "serve token roster grade exclude void rulings",
    "Manage your data": "backup delete cache",
}


def build_app() -> TyperGroup:
    """Its commands are stand-ins, which have only a name and a line of help."""
    app = typer.Typer(
        cls=_Sections,
        callback=_referee,
        no_args_is_help=True,
        rich_markup_mode=None,  # loading rich for the help would take longer than all the rest
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    root = typer.main.get_command(app)
    assert isinstance(root, TyperGroup)
    groups = {"": root}
    for name, text in _GROUPS.items():
        groups[name] = _LazyGroup(name=name, help=text, no_args_is_help=True, rich_markup_mode=None)
        root.add_command(groups[name])
    for summaries in COMMANDS.values():
        for words, summary in summaries.items():
            group, _, name = words.rpartition(" ")
            groups[group].add_command(TyperCommand(words, help=summary, short_help=summary), name)
    return root


def load_command(words: str) -> Any:  # typer keeps click's types private
    """The real command that `words`, such as "bot new", name."""
    module = next(module for module, summaries in COMMANDS.items() if words in summaries)
    with without_collecting():
        importlib.import_module(f"referee.cli.{module}")
        command = typer.main.get_command(DECLARED[words])
    command.help = f"{COMMANDS[module][words]}\n\n{command.help}"
    return command


class _LazyGroup(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if isinstance(command, TyperCommand):
            command = load_command(str(command.name))
        return name, command, rest


class _Sections(_LazyGroup):
    """Lists the commands under headings, each with its whole first line."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))  # so that all sections line up
        for heading, names in _SECTIONS.items():
            rows = [
                (name.ljust(width), (self.commands[name].help or "").partition("\n")[0])
                for name in names.split()
            ]
            with formatter.section(heading):
                formatter.write_dl(rows)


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

"""`referee bot new` and `check`, and the commands on a bot's stored versions."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer

from referee.arena.checks.bot import Trial, check_bot
from referee.arena.game_host import open_engine
from referee.bots.cache import cache_section, writing_the_cache
from referee.bots.game_files import game_origin
from referee.bots.starters import KITS, describe_game, find_kit, write_starter
from referee.cli.authoring import versions
from referee.cli.command import SCHEDULE_FLAGS, Flags, Invocation, command
from referee.cli.options import OneBot, Sandboxed, game_option
from referee.cli.output import note, path_to_type, print_json, sandbox_flag, say, wants_colour
from referee.errors import InputError
from referee.match.replay_file import decompress
from referee.results.store import Store, bots
from referee.results.store.overview import matches_by_version
from referee.text import counted, printable
from referee.tournament.read_config import flags_config, read_config

_MOST_LEFT_OUT = 20
_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_BOT = "a stored version, a folder, a zip file or a single file."


@command("bot new")
def new(
    cli: Invocation,
    language: Annotated[
        str,
        typer.Argument(
            metavar="LANGUAGE",
            help="python, javascript, go, java, rust or cpp.",
            autocompletion=lambda: [kit.name for kit in KITS],
        ),
    ],
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="Where to write it. The bot takes this name.")
    ],
    game: Annotated[
        str | None, game_option("A starter for this game: a name, a file or a folder.")
    ] = None,
    sandbox: Sandboxed = None,
) -> None:
    """Its kit and their dependencies go in the folder too, so that it builds offline from then on.
    No file is ever overwritten.

    Example: referee bot new python my-bot
    """
    kit = find_kit(language)
    game_flag, opponents, introduction = [], ["greedy"], None
    if game is not None:
        config = read_config(None, {"game": game, "sandbox": sandbox}, cli.db, plays=False)
        launching = versions.game_launch_options(cli.db, config, [game_origin(config.declaration)])
        introduction = describe_game(config.setting, open_engine(config.setting.rules, launching))
        game_flag, opponents = ["--game", game], ["random"] * (config.players - 1)
        game_flag += sandbox_flag(sandbox)
    write_starter(kit, folder, note, introduction)
    bot = path_to_type(folder)
    commands = [
        cli.command_line("bot", "check", bot, *game_flag),
        cli.command_line("series", bot, *opponents, *game_flag),
    ]
    edit = folder / kit.starter
    told = {"language": kit.name, "folder": str(folder), "edit": str(edit), "next": commands}
    wrote = f"Wrote a {kit.title} bot. The function to change is in {edit}."
    steps = "\n  ".join(["Next, check it and play a series:", *commands])
    cli.show(told, f"{wrote}\n\n{steps}")


@command(
    "bot check", without=(*SCHEDULE_FLAGS, "game"), usual="--game --option --players --move-ms"
)
def check(
    cli: Invocation,
    *,
    bot: OneBot,
    game: Annotated[
        str | None, game_option("Only this game, which may be a file or a folder.")
    ] = None,
    flags: Flags,
) -> None:
    """It reports the start-up time, think times, and every fault with its fix; a fault gives exit
    status 1. Nothing is stored.

    Example: referee bot check ./my-bot
    """
    asked = read_config(None, {**flags, "game": game}, cli.db) if game else None
    named = asked.setting if asked else None
    if "openings" in flags and not asked:
        raise InputError("--openings belongs to one game. Name it with --game.")
    config = flags_config(flags)
    entrant = versions.find_single_bot(cli.db, bot, config, named.rules if named else None)
    settings = [named] if named else versions.claimed_settings(cli.db, entrant, flags, note)
    launching = versions.game_launch_options(
        cli.db, config, [game_origin(setting.rules) for setting in settings]
    )
    book = asked.book.openings if asked and asked.book else ()
    found = check_bot(
        entrant, launching, note if cli.as_json else partial(print, flush=True), settings, book
    )
    trials = [_with_replay_saved(trial, entrant.digest) for trial in found.trials]
    if cli.as_json:
        print_json(
            {
                "bot": entrant.label,
                "passed": not found.reason,
                "problem": found.problem,
                "start_up_ms": found.start_up_ms,
                "games": trials,
            }
        )
    else:
        say(f"{entrant.label} {'failed' if found.reason else 'passed'} the check.")
        if fault := next((trial["fault"] for trial in trials if trial["fault"]), None):
            words = ["bot", "rerun", bot, fault["replay"], "--seat", fault["seat"]]
            words += sandbox_flag(flags.get("sandbox"))
            say(f"To give it the same turns again: {cli.command_line(*words)}")
    if found.reason:
        raise typer.Exit(1)


def _with_replay_saved(trial: Trial, digest: str) -> dict[str, Any]:
    """As JSON, in which a fault's replay is the path of a file."""
    fields = msgspec.structs.asdict(trial)
    if trial.fault:
        with writing_the_cache():
            game = trial.game.replace(":", "-")  # which Windows does not allow in a file's name
            path = Path(cache_section("checks"), f"{digest[:12]}-{game}.jsonl")
            path.write_text(decompress(trial.fault.replay), encoding="utf-8")
        fields["fault"] = msgspec.structs.asdict(trial.fault) | {"replay": str(path)}
    return fields


@command("bot add")
def add(
    cli: Invocation,
    paths: Annotated[
        list[str], typer.Argument(metavar="BOT", help="A folder, a zip file or a single file.")
    ],
    version_note: Annotated[
        str | None,
        typer.Option("--note", metavar="TEXT", help="What is new in it. `bot list` shows this."),
    ] = None,
) -> None:
    """Its name then means this version, whatever happens to its folder. With several bots, --json
    gives a list.

    Example: referee bot add ./my-bot
    """
    added = versions.add_bots(cli.db, paths, note, version_note)
    if cli.as_json:
        print_json(added if len(added) > 1 else added[0])
        return
    for bot in added:
        version = f"{bot.name}@{bot.version}"
        say(f"Stored {version}." if bot.new else f"These files are stored already, as {version}.")
        for path in bot.left_out[:_MOST_LEFT_OUT]:
            say(f"  Left out: {path}")
        if len(bot.left_out) > _MOST_LEFT_OUT:
            say(f"  Left out: {len(bot.left_out) - _MOST_LEFT_OUT:,} more, which --json lists")


@command("bot list", local=True)
def list_bots(cli: Invocation) -> None:
    """Example: referee bot list"""
    with Store(cli.db) as store, store.snapshot():
        stored = bots.list_bots(store)
        played, notes = matches_by_version(store), bots.notes_by_version(store)
    rows = [
        {
            "name": bot.name,
            "version": bot.version,
            "matches": played.get(bot.id, 0),
            "added_at": bot.added_at,
            "digest": bot.digest,
            "owner": bot.owner,
            "latest": bool(bot.is_latest),
            "retired": bool(bot.retired),
            "note": notes.get(bot.id),
        }
        for bot in stored
    ]
    header = ["bot", "version", "matches", "added", "digest", "status", *["note"] * bool(notes)]
    lines = (_version_cells(row)[: len(header)] for row in rows)
    hint = cli.command_line("bot", "add", "./my-bot")
    advice = f"No bot is stored yet. Store one with: {hint}"
    cli.show_table(rows, header, lines, right=["version", "matches"], if_none=advice)


def _version_cells(row: dict[str, Any]) -> list[object]:
    status = [word for word in ("latest", "retired") if row[word]]
    status += [f"from {row['owner']}"] if row["owner"] else []
    cells = [row[key] for key in ("name", "version", "matches", "added_at")]
    return [*cells, row["digest"][:12], ", ".join(status), row["note"] or ""]


@command("bot note")
def note_on_bot(
    cli: Invocation,
    bot: Annotated[str, typer.Argument(metavar="BOT", help="NAME, or NAME@VERSION.")],
    text: Annotated[
        str | None,
        typer.Argument(
            metavar="TEXT", help='The new note, or "" to remove it. Leave it out to see the note.'
        ),
    ] = None,
) -> None:
    """Example: referee bot note my-bot@2 'Searches two moves deeper'"""
    with Store(cli.db) as store:
        stored = bots.get_bot(store, versions.stored_name(store, bot))
        if text is not None:
            bots.set_note(store, stored.id, text)
        written = bots.notes_by_version(store).get(stored.id)
    in_words = f"{stored.reference}: {written}" if written else f"{stored.reference} has no note."
    cli.show({"name": stored.name, "version": stored.version, "note": written}, in_words)


@command("bot diff")
def diff(
    cli: Invocation,
    old: Annotated[str, typer.Argument(metavar="A", help=f"The old bot: {_BOT}")],
    new: Annotated[str, typer.Argument(metavar="B", help=f"The new bot: {_BOT}")],
) -> None:
    """Example: referee bot diff my-bot@1 ./my-bot"""
    with Store(cli.db) as store:
        before, after = versions.files_digest(store, old), versions.files_digest(store, new)
        changes = versions.changed_files(before, after)
    if cli.as_json:
        print_json(changes)
        return
    if not changes:
        note(f"{old} and {new} have the same files.")
    coloured = wants_colour(sys.stdout)
    for change in changes:
        for line in printable(change.diff).removesuffix("\n").split("\n"):
            print(typer.style(line, _COLOURS.get(line[:1])) if coloured else line)


@command("bot export")
def export(
    cli: Invocation,
    bot: Annotated[str, typer.Argument(metavar="BOT", help="NAME, or NAME@VERSION.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write its files.")],
) -> None:
    """No file is ever overwritten.

    Example: referee bot export my-bot@2 old-bot
    """
    exported = versions.export_bot(cli.db, bot, folder)
    files = counted(exported.files, "file")
    cli.show(exported, f"Wrote {exported.name}@{exported.version} to {folder}: {files}.")


@command("bot retire")
def retire(
    cli: Invocation,
    name: Annotated[str, typer.Argument(metavar="NAME", help="A stored bot.")],
    undo: Annotated[bool, typer.Option("--undo", help="Bring it back.")] = False,
) -> None:
    """A running server follows at once. The bot keeps its matches and its name.

    Example: referee bot retire my-bot
    """
    with Store(cli.db) as store:
        bots.set_retired(store, name, not undo)
    in_words = f"{name} is back." if undo else f"Retired {name}."
    cli.show({"name": name, "retired": not undo}, in_words)

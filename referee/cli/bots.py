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
from referee.bots.starters import describe_game, find_kit, write_starter
from referee.bots.starters.kits import KITS
from referee.cli.authoring.versions import (
    add_bots,
    changed_files,
    claimed_settings,
    export_bot,
    files_digest,
    find_single_bot,
    game_launch_options,
    stored_name,
)
from referee.cli.flags import SCHEDULE_FLAGS, Flags, with_flags
from referee.cli.options import (
    Db,
    Json,
    LocalDb,
    OneBot,
    Sandboxed,
    game_option,
)
from referee.cli.output import (
    command_line,
    note,
    path_to_type,
    print_json,
    print_table,
    sandbox_flag,
    say,
    wants_colour,
)
from referee.errors import InputError
from referee.files import DEFAULT_DB
from referee.match.replay_file import decompress
from referee.results.store import Store, bots
from referee.results.store.bots import notes_by_version
from referee.results.store.overview import matches_by_version
from referee.text import counted, printable
from referee.tournament.read_config import flags_config, read_config

app = typer.Typer()

_MOST_LEFT_OUT = 20
_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_BOT = "a stored version, a folder, a zip file or a single file."


@app.command("bot new")
def new(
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
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Write a starter bot for the four TIC games, or for --game.

    Its kit and their dependencies go in the folder too, so that it builds offline from then on.
    No file is ever overwritten.

    Example: referee bot new python my-bot
    """
    kit = find_kit(language)
    game_flag, opponents, introduction = [], ["greedy"], None
    if game is not None:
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


@app.command("bot check")
@with_flags(without=(*SCHEDULE_FLAGS, "game"))
def check(
    *,
    bot: OneBot,
    game: Annotated[
        str | None, game_option("Only this game, which may be a file or a folder.")
    ] = None,
    flags: Flags,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Build a bot, and try it against house bots in each game that it claims.

    It reports the start-up time, think times, and every fault with its fix; a fault gives exit
    status 1. Nothing is stored.

    Example: referee bot check ./my-bot
    """
    asked = read_config(None, {**flags, "game": game}, db) if game else None
    named = asked.setting if asked else None
    if "openings" in flags and not asked:
        raise InputError("--openings belongs to one game. Name it with --game.")
    config = flags_config(flags)
    entrant, _ = find_single_bot(db, bot, config, named.rules if named else None)
    settings = [named] if named else claimed_settings(db, entrant, flags, note)
    launching = game_launch_options(
        db, config, [game_origin(setting.rules) for setting in settings]
    )
    book = asked.book.openings if asked and asked.book else ()
    found = check_bot(
        entrant, launching, note if as_json else partial(print, flush=True), settings, book
    )
    trials = [_with_replay_saved(trial, entrant.digest) for trial in found.trials]
    if as_json:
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
            say(f"To give it the same turns again: {command_line(*words, db=db)}")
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


@app.command("bot add")
def add(
    paths: Annotated[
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
    added = add_bots(db, paths, note, version_note)
    if as_json:
        print_json(added if len(added) > 1 else added[0])
        return
    for bot in added:
        version = f"{bot.name}@{bot.version}"
        say(f"Stored {version}." if bot.new else f"These files are stored already, as {version}.")
        for path in bot.left_out[:_MOST_LEFT_OUT]:
            say(f"  Left out: {path}")
        if len(bot.left_out) > _MOST_LEFT_OUT:
            say(f"  Left out: {len(bot.left_out) - _MOST_LEFT_OUT:,} more, which --json lists")


@app.command("bot list")
def list_bots(db: LocalDb = DEFAULT_DB, as_json: Json = False) -> None:
    """List the stored bots, a line for each version.

    Example: referee bot list
    """
    with Store(db) as store, store.snapshot():
        stored = bots.list_bots(store)
        played, notes = matches_by_version(store), notes_by_version(store)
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
    if as_json:
        print_json(rows)
    elif not rows:
        say(
            f"No bot is stored yet. Store one with: {command_line('bot', 'add', './my-bot', db=db)}"
        )
    else:
        header = ["bot", "version", "matches", "added", "digest", "status", *["note"] * bool(notes)]
        lines = []
        for bot in stored:
            status = ["latest"] * bot.is_latest + ["retired"] * bot.retired
            status += [f"from {bot.owner}"] if bot.owner else []
            cells = (bot.name, bot.version, played.get(bot.id, 0), bot.added_at, bot.digest[:12])
            lines.append((*cells, ", ".join(status), *[notes.get(bot.id, "")] * bool(notes)))
        print_table(header, lines, left={"bot", "added", "digest", "status", "note"})


@app.command("bot note")
def note_on_bot(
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
    with Store(db) as store:
        stored = bots.get_bot(store, stored_name(store, bot))
        if text is not None:
            bots.set_note(store, stored.id, text)
        written = bots.notes_by_version(store).get(stored.id)
    if as_json:
        print_json({"name": stored.name, "version": stored.version, "note": written})
    else:
        say(f"{stored.reference}: {written}" if written else f"{stored.reference} has no note.")


@app.command("bot diff")
def diff(
    old: Annotated[str, typer.Argument(metavar="A", help=f"The old bot: {_BOT}")],
    new: Annotated[str, typer.Argument(metavar="B", help=f"The new bot: {_BOT}")],
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Show what changed between two versions of a bot, as a unified diff.

    Example: referee bot diff my-bot@1 ./my-bot
    """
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


@app.command("bot export")
def export(
    bot: Annotated[str, typer.Argument(metavar="BOT", help="NAME, or NAME@VERSION.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write its files.")],
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Write the files of a stored version into a folder.

    No file is ever overwritten.

    Example: referee bot export my-bot@2 old-bot
    """
    exported = export_bot(db, bot, folder)
    if as_json:
        print_json(exported)
    else:
        files = counted(exported.files, "file")
        say(f"Wrote {exported.name}@{exported.version} to {folder}: {files}.")


@app.command("bot retire")
def retire(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A stored bot.")],
    undo: Annotated[bool, typer.Option("--undo", help="Bring it back.")] = False,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Take a bot off the ladder and the leaderboard, and out of --all-bots.

    A running server follows at once. The bot keeps its matches and its name.

    Example: referee bot retire my-bot
    """
    with Store(db) as store:
        bots.set_retired(store, name, not undo)
    if as_json:
        print_json({"name": name, "retired": not undo})
    else:
        say(f"{name} is back." if undo else f"Retired {name}.")

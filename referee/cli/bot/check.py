"""`referee bot check`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from referee.cli.bot import SCHEDULE_FLAGS
from referee.cli.flags import Flags, with_flags
from referee.cli.options import DEFAULT_DB, Db, Json, game_names
from referee.cli.output import command_line, note, print_json, sandbox_flag, say
from referee.errors import InputError

if TYPE_CHECKING:
    from referee.arena.checks.bot import Trial

app = typer.Typer()


@app.command()
@with_flags(without=(*SCHEDULE_FLAGS, "game"))
def check(
    *,
    bot: Annotated[str, typer.Argument(metavar="BOT", help="A folder, a file or a stored bot.")],
    game: Annotated[
        str | None,
        typer.Option(
            "--game",
            metavar="GAME",
            help="Only this game, which may be a file or a folder.",
            autocompletion=game_names,
        ),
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
    from referee.arena.checks.bot import check_bot
    from referee.bots.game_files import game_origin
    from referee.cli.authoring.versions import (
        claimed_settings,
        find_single_bot,
        game_launch_options,
    )
    from referee.tournament.read_config import flags_config, read_config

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
    found = check_bot(entrant, launching, note if as_json else _at_once, settings, book)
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


def _at_once(text: str) -> None:
    print(text, flush=True)


def _with_replay_saved(trial: "Trial", digest: str) -> dict[str, Any]:
    """As JSON, in which a fault's replay is the path of a file."""
    import msgspec

    from referee.bots.cache import cache_section, writing_the_cache
    from referee.match.replay_file import decompress

    fields = msgspec.structs.asdict(trial)
    if trial.fault:
        with writing_the_cache():
            game = trial.game.replace(":", "-")  # which Windows does not allow in a file's name
            path = Path(cache_section("checks"), f"{digest[:12]}-{game}.jsonl")
            path.write_text(decompress(trial.fault.replay), encoding="utf-8")
        fields["fault"] = msgspec.structs.asdict(trial.fault) | {"replay": str(path)}
    return fields

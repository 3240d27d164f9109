"""`referee tournament`."""

from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from referee.cli.flags import DryRun, Flags, Resume, with_flags
from referee.cli.options import DEFAULT_DB, Db, Json
from referee.cli.output import command_line, note, say
from referee.errors import InputError
from referee.text import counted

if TYPE_CHECKING:
    from referee.results.store.tournaments import Tournament

app = typer.Typer()


@app.command()
@with_flags()
def tournament(
    *,
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE.toml", help="Tournament files, to be played in this order."),
    ] = None,
    flags: Flags,
    resume: Resume = None,
    add: Annotated[
        list[str] | None,
        typer.Option(metavar="BOT", help="With --resume, add a late entrant to a round robin."),
    ] = None,
    dry_run: DryRun = False,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Play a tournament and print its standings.

    Describe it with flags, or in a file with keys of the same names; a flag overrides the file.
    With no file and no --bot, the house bots play.

    Example: referee tournament --game tic-a-long --bot greedy --bot 'entries/*' --deals 10
    """
    from msgspec.structs import replace

    from referee.bots.house.snapshots import house_field
    from referee.cli import playing
    from referee.tournament.read_config import read_config

    if resume is not None:
        if files or dry_run:
            raise InputError(
                "--resume takes its settings from the database. Give it no file or --dry-run."
            )
        playing.resume(db, resume, flags, as_json=as_json, late=add or ())
        return
    if add:
        raise InputError("--add goes with --resume NAME. In a new tournament, use --bot.")
    for file in files or []:
        if _looks_like_a_bot(file):
            raise InputError(
                f"{file} is not a tournament file. To enter a bot, put --bot before it."
            )
    demo = not files and "bots" not in flags and not flags.get("all_bots")
    batch = [read_config(file, flags, db) for file in files or []] or [read_config(None, flags, db)]
    if demo:
        batch = [replace(one, bots=house_field(one.setting.rules, one.players)) for one in batch]
    for config in batch:
        if config.replaced_bots:
            replaced = counted(config.replaced_bots, "bot")
            note(
                f"--bot replaces the {replaced} of {config.file}. To keep one, name it with --bot."
            )
    kind = "demo" if demo else "tournament"
    finished = playing.play(db, batch, kind, dry_run=dry_run, as_json=as_json)
    if demo and finished and not as_json:
        _say_what_to_try(db, finished[0])


def _looks_like_a_bot(path: Path) -> bool:
    from referee.bots.house import HOUSE_BOTS
    from referee.bots.snapshot import BOT_SUFFIXES

    if str(path) in HOUSE_BOTS and not path.exists():
        return True
    return path.is_dir() or path.suffix.lower() in BOT_SUFFIXES or path.name == "bot.toml"


def _say_what_to_try(db: Path, demo: "Tournament") -> None:
    from referee.bots.house.snapshots import house_bots
    from referee.results.store import Store
    from referee.results.store.matches import list_matches

    with Store(db) as store:
        # A bye or a short ladder can leave a bot without a match.
        found = chain(list_matches(store, demo, bot="expert"), list_matches(store, demo))
        match = next(found, None)
    game = ["--game", demo.setting.game] if demo.setting.is_open else []
    rival = "greedy" if "greedy" in house_bots(demo.setting.rules) else "random"
    say("\nTry next:")
    if match:
        say(f"  Watch a match:  {command_line('replay', match.id, db=db)}")
    say(f"  Write a bot:    {command_line('bot', 'new', 'python', 'my-bot', *game, db=db)}")
    say(f"  Play it:        {command_line('series', 'my-bot', rival, *game, db=db)}")

"""`referee tournament`."""

from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from referee.cli.flags import DryRun, Flags, Resume, with_flags
from referee.cli.options import DEFAULT_DB, Db, Json
from referee.cli.output import command_line, say
from referee.errors import InputError

if TYPE_CHECKING:
    from referee.store.tournaments import Tournament

app = typer.Typer()


@app.command()
@with_flags()
def tournament(
    *,
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE.toml", help="All are checked, then run in order."),
    ] = None,
    flags: Flags,
    all_bots: Annotated[
        bool, typer.Option("--all-bots", help="Also enter the latest version of each stored bot.")
    ] = False,
    as_of: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="With --all-bots: the versions that were latest then."),
    ] = None,
    resume: Resume = None,
    dry_run: DryRun = False,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Play a tournament and print its standings.

    Flags override a file's keys of the same name. With no file and no --bot, the house bots play.

    Example: referee tournament --game tic-a-long --bot greedy --bot 'entries/*' --deals 10
    """
    from referee.cli import playing
    from referee.tournament.read_settings import read_settings

    if all_bots:
        flags["all_bots"] = True
    if as_of is not None:
        flags["as_of"] = as_of
    if resume is not None:
        if files or dry_run:
            raise InputError(
                "--resume takes its settings from the database. Give it no file or --dry-run."
            )
        playing.resume(db, resume, flags, as_json=as_json)
        return
    for file in files or []:
        if _looks_like_a_bot(file):
            raise InputError(
                f"{file} is not a tournament file. To enter a bot, put --bot before it."
            )
    demo = not files and "bots" not in flags and not all_bots
    if demo:
        flags["bots"] = _house_field(flags.get("players", 2))
    batch = (
        [read_settings(file, flags) for file in files] if files else [read_settings(None, flags)]
    )
    kind = "demo" if demo else "tournament"
    finished = playing.play(db, batch, kind, dry_run=dry_run, as_json=as_json)
    if demo and finished and not as_json:
        _say_what_to_try(db, finished[0])


def _looks_like_a_bot(path: Path) -> bool:
    from referee.bots.house import HOUSE_BOTS

    if str(path) in HOUSE_BOTS and not path.exists():
        return True
    return path.is_dir() or path.suffix.lower() in (".py", ".js", ".zip") or path.name == "bot.toml"


def _house_field(players: int) -> list[str]:
    """Each house bot once, and again as often as it takes to fill a table."""
    from referee.bots.house import HOUSE_BOTS

    return list(HOUSE_BOTS * 3)[: max(players, len(HOUSE_BOTS))]


def _say_what_to_try(db: Path, demo: "Tournament") -> None:
    from referee.store import Store
    from referee.store.matches import list_matches

    with Store(db) as store:
        # A bye or a short ladder can leave a bot without a match.
        match = next(chain(list_matches(store, demo, bot="expert"), list_matches(store, demo)))
    say("\nTry next:")
    say(f"  Watch a match:  {command_line('replay', match.id, db=db)}")
    say(f"  Write a bot:    {command_line('bot', 'new', 'python', 'my-bot')}")
    say(f"  Play it:        {command_line('series', 'my-bot', 'greedy', db=db)}")

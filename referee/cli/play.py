"""`referee tournament` and `series`."""

import sys
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from referee.api import play
from referee.api.results import Standings, standings
from referee.bots.house import HOUSE_BOTS
from referee.bots.house.snapshots import house_bots
from referee.bots.snapshot import BOT_SUFFIXES
from referee.cli.command import Flags, Invocation, command
from referee.cli.options import Resume
from referee.cli.output import print_json, say, wants_colour
from referee.cli.progress import Display
from referee.cli.standings import print_standings
from referee.errors import InputError
from referee.results.config import TournamentConfig
from referee.results.store import Store
from referee.results.store.bots import is_guest
from referee.results.store.matches import list_matches
from referee.results.store.tournaments import get_tournament
from referee.text import counted, duration
from referee.tournament.estimate import Estimate, estimate
from referee.tournament.launch import Run
from referee.tournament.plan import TournamentPlan, series_config

DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Play nothing, but estimate the matches and the time.")
]
_UNPLAYED: dict[str, object] = {"name": None, "matches": 0, "standings": []}


@command("tournament")
def tournament(
    cli: Invocation,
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
) -> None:
    """Play a tournament and print its standings.

    Describe it with flags, or in a file with keys of the same names; a flag overrides the file.
    With no file and no --bot, the house bots play.

    Example: referee tournament --game tic-a-long --bot greedy --bot 'entries/*' --deals 10
    """
    if resume is not None:
        if files or dry_run:
            raise InputError(
                "--resume takes its settings from the database. Give it no file or --dry-run."
            )
        _resume(cli, resume, flags, add or [])
        return
    if add:
        raise InputError("--add goes with --resume NAME. In a new tournament, use --bot.")
    files = files or []
    if bot := next(filter(_looks_like_a_bot, files), None):
        raise InputError(f"{bot} is not a tournament file. To enter a bot, put --bot before it.")
    with Display(cli) as display:
        run = Run(**display.arguments)
        played = _play(cli, run, play.plan_tournaments(run, files, flags), dry_run)
    if play.is_demo(files, flags) and played and not cli.as_json:
        _say_what_to_try(cli, played[0].name)


@command(
    "series",
    without=play.NOT_IN_A_SERIES,
    refused={
        "--format --rounds --max-matches --all-bots --as-of": (
            "Set its length with --best-of, --first-to or --deals, or use `referee tournament`."
        )
    },
)
def series(
    cli: Invocation,
    *,
    seats: Annotated[
        list[str] | None,
        typer.Argument(metavar="BOT", help="The bots that play, one for each seat."),
    ] = None,
    flags: Flags,
    resume: Resume = None,
    dry_run: DryRun = False,
) -> None:
    """Play one series between some bots.

    It is best of 5, unless you give --best-of, --first-to or --deals. In place of a bot, name
    `human` to play yourself, or `attach:NAME` for a bot that you start by hand, as in a debugger.

    Example: referee series ./my-bot greedy --deals 100
    """
    seats = [*(seats or []), *flags.pop("bots", [])]
    if resume is not None:
        if seats or dry_run:
            raise InputError(
                "--resume takes its settings from the database. Give it no bot or --dry-run."
            )
        _resume(cli, resume, flags, [])
    elif guests := [seat for seat in seats if is_guest(seat)]:
        config = series_config(cli.db, seats, flags)
        if dry_run or config.report or config.cluster:
            raise InputError(
                f"--dry-run, --report and --cluster do not go with the seat {guests[0]}."
            )
        _with_guests(cli, config)
    else:
        with Display(cli) as display:
            run = Run(**display.arguments)
            _play(cli, run, [play.plan_series(run, seats, flags)], dry_run)


def _play(
    cli: Invocation, run: Run, plans: Sequence[TournamentPlan], dry_run: bool
) -> list[Standings]:
    """Print each one's standings when it ends, or one JSON value when all have."""
    if dry_run:
        with Store(run.db) as store:
            estimates = [estimate(store, plan) for plan in plans]
        in_words = "\n\n".join(map(_describe, estimates))
        cli.show(estimates if len(plans) > 1 else estimates[0], in_words)
        return []
    played = []
    for result in play.play_tournaments(run, plans):
        played.append(result)
        if not cli.as_json:
            _show(cli, result)
    if cli.as_json:
        print_json(played if len(plans) > 1 else played[0])
    return played


def _resume(cli: Invocation, name: str, flags: Flags, late: Sequence[str]) -> None:
    with Store(cli.db) as store:
        kind = get_tournament(store, name).kind
    if kind in ("compare", "tune", "grade", "contest"):
        words = ("serve",) if kind == "contest" else (kind, "--resume", name)
        raise InputError(f"{name!r} goes on with: {cli.command_line(*words)}")
    with Display(cli) as display:
        result = play.tournament(resume=name, add=late, **display.arguments, **flags)
    cli.show(result, lambda: _show(cli, result))


def _show(cli: Invocation, result: Standings) -> None:
    say()
    with Store(cli.db) as store:
        stored = get_tournament(store, result.name)
        print_standings(store, stored, result)
    if report := stored.config.report:
        say(f"The report: {Path(report, 'index.html')}")


def _describe(plan: Estimate) -> str:
    matches = counted(plan.most_matches, "match", "matches")
    if plan.fewest_matches < plan.most_matches:
        matches = f"{plan.fewest_matches:,} to {matches}"
    time = "No think times are stored for these bots in this game, so there is no estimate."
    if plan.seconds is not None:
        time = (
            f"About {duration(plan.seconds)} with {counted(plan.jobs, 'job')}, by the stored think "
            f"times of {plan.timed_bots:,} of the bots."
        )
    size = f"{counted(plan.bots, 'bot')}, {plan.series:,} series, {matches}."
    heading = f"{plan.name or plan.format}: {plan.game} {plan.setting}"
    return "\n".join([heading, size, f"Entrants: {'; '.join(plan.entrants)}", time])


def _with_guests(cli: Invocation, config: TournamentConfig) -> None:
    from rich.console import Console

    from referee.cli.authoring.guests import practise

    coloured = wants_colour(sys.stderr if cli.as_json else sys.stdout)
    console = Console(stderr=cli.as_json, color_system="auto" if coloured else None)
    if name := practise(cli.db, config, console):
        result = standings(name, db=cli.db)
        cli.show(result, lambda: _show(cli, result))
    else:
        cli.show(_UNPLAYED, "No match was finished, so none is stored.")


def _looks_like_a_bot(path: Path) -> bool:
    if str(path) in HOUSE_BOTS and not path.exists():
        return True
    return path.is_dir() or path.suffix.lower() in BOT_SUFFIXES or path.name == "bot.toml"


def _say_what_to_try(cli: Invocation, name: str) -> None:
    with Store(cli.db) as store:
        demo = get_tournament(store, name)
        # A bye or a short ladder can leave a bot without a match.
        found = chain(list_matches(store, demo, bot="expert"), list_matches(store, demo))
        match = next(found, None)
    game = [] if demo.setting.hooks.typed_messages else ["--game", demo.setting.game]
    rival = "greedy" if "greedy" in house_bots(demo.setting.rules) else "random"
    say("\nTry next:")
    if match:
        say(f"  Watch a match:  {cli.command_line('replay', match.id)}")
    say(f"  Write a bot:    {cli.command_line('bot', 'new', 'python', 'my-bot', *game)}")
    say(f"  Play it:        {cli.command_line('series', 'my-bot', rival, *game)}")

"""`referee tournament` and `series`."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import chain
from pathlib import Path
from typing import Annotated, ClassVar

import typer
from msgspec.structs import replace

from referee.bots.house import HOUSE_BOTS
from referee.bots.house.snapshots import house_bots, house_field
from referee.bots.snapshot import BOT_SUFFIXES
from referee.cli.flags import DryRun, Flags, PlayingCommand, Resume, with_flags
from referee.cli.options import Db, Json
from referee.cli.output import command_line, note, print_json, say, wants_colour
from referee.cli.progress import Display
from referee.cli.standings import print_standings, standings_json
from referee.errors import InputError, MachineError
from referee.files import DEFAULT_DB
from referee.results.config import TournamentConfig
from referee.results.store import Store
from referee.results.store.bots import is_guest
from referee.results.store.matches import count_matches, list_matches
from referee.results.store.ratings import refresh_ratings
from referee.results.store.rulings import excluded_entrants
from referee.results.store.tournaments import Tournament, get_tournament, list_entrants
from referee.text import counted, duration
from referee.tournament import launch
from referee.tournament.comparison import (
    Question,
    extended_config,
    plan_comparison,
    play_comparison,
    stored_comparison,
)
from referee.tournament.comparison_result import Comparison
from referee.tournament.estimate import Estimate, estimate
from referee.tournament.launch import add_late_entrants
from referee.tournament.plan import make_plan, series_config
from referee.tournament.read_config import read_config
from referee.tournament.runner import Progress, Runner
from referee.tournament.schedule import follow_rulings, planned_format, play_schedule

PlayFunction = Callable[[Runner, TournamentConfig], Iterator[Progress]]


def play(
    db: Path, batch: Sequence[TournamentConfig], kind: str, *, dry_run: bool, as_json: bool
) -> list[Tournament]:
    """Check them all, then run each and print its standings."""
    for name, times in Counter(config.name for config in batch if config.name).items():
        if times > 1:
            raise InputError(
                f"{times} of these tournaments are named {name!r}. Rename all but one."
            )
    for folder, times in Counter(Path(one.report).resolve() for one in batch if one.report).items():
        if times > 1:
            raise InputError(
                f"{times} of these tournaments write their report to {folder}. "
                "Give each a folder of its own."
            )
    with Store(db) as store:
        plans = [make_plan(store, config, note) for config in batch]
        for plan in plans:
            plan.name_prefix = kind
            check_report(plan.config)
            planned_format(plan)
        estimates = [estimate(store, plan) for plan in plans if dry_run]
    results: list[object] = list(estimates)
    finished: list[Tournament] = []
    if dry_run and not as_json:
        say("\n\n".join(map(_describe, estimates)))
    if not dry_run:
        with Display(db) as display:
            for plan in plans[1:]:
                launch.try_out_early(db, plan, display.note)
            for plan in plans:
                with launch.start(db, plan, display.note) as runner:
                    _note_excluded(runner.store, runner.tournament, display)
                    finished.append(follow(runner, plan.config, play_schedule, display))
                results.append(_show(db, finished[-1], as_json))
    if as_json:
        print_json(results if len(batch) > 1 else results[0])
    return finished


def _note_excluded(store: Store, tournament: Tournament, display: Display) -> None:
    excluded = excluded_entrants(store, tournament)
    for one in list_entrants(store, tournament):
        if one.number in excluded:
            listing = command_line("rulings", db=store.path)
            display.note(f"{one.label} is excluded, and does not play. Why: {listing}")


def resume_tournament(
    db: Path, name: str, flags: Flags, *, as_json: bool, late: Sequence[str] = ()
) -> None:
    with Store(db) as store:
        tournament = get_tournament(store, name)
        if tournament.kind in ("compare", "tune", "grade", "contest"):
            words = (
                ("serve",) if tournament.kind == "contest" else (tournament.kind, "--resume", name)
            )
            raise InputError(f"{name!r} goes on with: {command_line(*words, db=db)}")
        if tournament.kind == "practice":
            raise InputError(f"{name!r} had a guest, so it cannot be resumed. Start a new series.")
        config = launch.resumed_config(tournament, flags)
        if late:
            tournament = add_late_entrants(store, tournament, config, late, note)
        if count_matches(store, tournament, counted=True) < count_matches(store, tournament):
            follow_rulings(store, tournament)  # a run may have ended before it had followed them
            refresh_ratings(store, tournament)
            tournament = get_tournament(store, name)
        if tournament.finished_at:
            note(f"{name} is already finished.")
        else:
            check_report(config)
            with (
                Display(db) as display,
                launch.resume(store, tournament, config, display.note) as runner,
            ):
                tournament = follow(runner, config, play_schedule, display)
    result = _show(db, tournament, as_json)
    if as_json:
        print_json(result)


def new_comparison(db: Path, question: Question, flags: Flags) -> Comparison:
    with Display(db, "compare") as display:
        with Store(db) as store:
            plan = plan_comparison(store, question, flags, display.note)
        check_report(plan.config)
        with launch.start(db, plan, display.note) as runner:
            finished = follow(runner, plan.config, play_comparison, display)
            return stored_comparison(runner.store, finished)


def resume_comparison(db: Path, name: str, flags: Flags) -> Comparison:
    with Display(db, "compare") as display, Store(db) as store:
        tournament = get_tournament(store, name)
        if config := extended_config(store, tournament, flags):
            check_report(config)
            with launch.resume(store, tournament, config, display.note) as runner:
                tournament = follow(runner, config, play_comparison, display)
        else:
            note(f"{name} is already decided.")
        return stored_comparison(store, tournament)


def follow(
    runner: Runner, config: TournamentConfig, play: PlayFunction, display: Display
) -> Tournament:
    """Play to the end, showing the progress and keeping the report level with the ratings."""
    with _reserve_report(config):
        display.begin(runner.tournament, config.sandbox)
        try:
            update_report(runner.store, runner.tournament, config)
            for progress in play(runner, config):
                display.progress(progress)
                if progress.rated:
                    update_report(runner.store, runner.tournament, config)
        except KeyboardInterrupt:
            runner.interrupt()
            update_report(runner.store, runner.tournament, config)
            raise
        display.end()
        update_report(runner.store, runner.tournament, config)
    return get_tournament(runner.store, runner.tournament.name)


def _reserve_report(config: TournamentConfig) -> AbstractContextManager[None]:
    if not config.report:
        return nullcontext()
    from referee.results.viewer.report.folder import reserve_folder

    return reserve_folder(Path(config.report))


def check_report(config: TournamentConfig) -> None:
    if config.report:
        from referee.results.viewer.report.folder import check_folder

        check_folder(Path(config.report))


def update_report(store: Store, tournament: Tournament, config: TournamentConfig) -> None:
    if config.report:
        from referee.results.viewer.report import write_report

        try:
            write_report(store, Path(config.report), tournament)
        except InputError as error:  # too late for bad input, which changes nothing
            raise MachineError(str(error)) from None


def _show(db: Path, tournament: Tournament, as_json: bool) -> object:
    """Print the standings, or return them for the one JSON value."""
    with Store(db) as store:
        if as_json:
            return standings_json(store, tournament)
        say()
        print_standings(store, tournament)
        if report := tournament.config.report:
            say(f"The report: {Path(report, 'index.html')}")
        return None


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
    if resume is not None:
        if files or dry_run:
            raise InputError(
                "--resume takes its settings from the database. Give it no file or --dry-run."
            )
        resume_tournament(db, resume, flags, as_json=as_json, late=add or ())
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
    finished = play(db, batch, kind, dry_run=dry_run, as_json=as_json)
    if demo and finished and not as_json:
        _say_what_to_try(db, finished[0])


def _looks_like_a_bot(path: Path) -> bool:
    if str(path) in HOUSE_BOTS and not path.exists():
        return True
    return path.is_dir() or path.suffix.lower() in BOT_SUFFIXES or path.name == "bot.toml"


def _say_what_to_try(db: Path, demo: Tournament) -> None:
    with Store(db) as store:
        # A bye or a short ladder can leave a bot without a match.
        found = chain(list_matches(store, demo, bot="expert"), list_matches(store, demo))
        match = next(found, None)
    game = [] if demo.setting.hooks.typed_messages else ["--game", demo.setting.game]
    rival = "greedy" if "greedy" in house_bots(demo.setting.rules) else "random"
    say("\nTry next:")
    if match:
        say(f"  Watch a match:  {command_line('replay', match.id, db=db)}")
    say(f"  Write a bot:    {command_line('bot', 'new', 'python', 'my-bot', *game, db=db)}")
    say(f"  Play it:        {command_line('series', 'my-bot', rival, *game, db=db)}")


_UNPLAYED: dict[str, object] = {"name": None, "matches": 0, "standings": []}


class _SeriesCommand(PlayingCommand):
    refused: ClassVar = {
        "--format --rounds --max-matches --all-bots --as-of": (
            "Set its length with --best-of, --first-to or --deals, or use `referee tournament`."
        )
    }


@app.command(cls=_SeriesCommand)
@with_flags(without=("format", "rounds", "max_matches"))
def series(
    *,
    seats: Annotated[
        list[str] | None,
        typer.Argument(metavar="BOT", help="The bots that play, one for each seat."),
    ] = None,
    flags: Flags,
    resume: Resume = None,
    dry_run: DryRun = False,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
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
        resume_tournament(db, resume, flags, as_json=as_json)
        return
    guests = [seat for seat in seats if is_guest(seat)]
    config = series_config(db, seats, flags, guests)
    if not guests:
        play(db, [config], "series", dry_run=dry_run, as_json=as_json)
    elif dry_run or config.report or config.cluster:
        raise InputError(f"--dry-run, --report and --cluster do not go with the seat {guests[0]}.")
    else:
        _with_guests(db, config, as_json)


def _with_guests(db: Path, config: TournamentConfig, as_json: bool) -> None:
    from rich.console import Console

    from referee.cli.authoring.guests import practise

    coloured = wants_colour(sys.stderr if as_json else sys.stdout)
    console = Console(stderr=as_json, color_system="auto" if coloured else None)
    series = practise(db, config, console)
    with Store(db) as store:
        if as_json:
            print_json(standings_json(store, series) if series else _UNPLAYED)
        elif series:
            say()
            print_standings(store, series)
        else:
            say("No match was finished, so none is stored.")

"""`referee grade`."""

from pathlib import Path
from typing import Annotated, ClassVar

import typer

from referee.cli.flags import Flags, PlayingCommand, Resume, with_flags
from referee.cli.options import DEFAULT_DB, Csv, Db, Excel, Json
from referee.cli.output import command_line, note, print_json, require_one_format
from referee.errors import InputError

app = typer.Typer()


class _Grade(PlayingCommand):
    refused: ClassVar = {
        "--bot --all-bots": "It plays every owner's bot. Name the baselines with --against.",
        "--as-of": "Use --deadline.",
        "--best-of --first-to --rounds --max-matches": "Everyone plays the same --deals.",
    }


@app.command(cls=_Grade)
@with_flags(
    without=(
        *("bots", "format", "best_of", "first_to", "rounds", "max_matches"),
        *("rating", "keep_going", "sandbox", "report"),
    )
)
def grade(
    *,
    file: Annotated[
        Path | None,
        typer.Argument(metavar="FILE.toml", help="A tournament file: the game and the deadline."),
    ] = None,
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="BOT", help="A baseline, such as greedy. Repeat for each."),
    ] = None,
    flags: Flags,
    resume: Resume = None,
    release: Annotated[
        bool,
        typer.Option(
            "--release",
            help="With --resume, let its matches be published. It then takes no more bots.",
        ),
    ] = False,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    as_csv: Csv = False,
    excel: Excel = False,
) -> None:
    """Play each student's bot against baselines, and print a row of scores for each student.

    Everyone gets the same deals and seats, in the sandbox. Run it again after an interruption, a
    late hand-in or an appeal: it plays only what is new. Its matches are secret until --release.

    Example: referee grade contest.toml --against random --against greedy --deals 200 --csv
    """
    from referee.cli.marks_table import print_marks, print_marks_csv
    from referee.cli.playing import follow
    from referee.cli.progress import Display
    from referee.contest.classroom.grading import (
        GradingRun,
        grading_config,
        resumed_grading_config,
        too_late,
    )
    from referee.contest.classroom.marks import mark_sheet
    from referee.results.store import Store
    from referee.results.store.database import now
    from referee.results.store.submissions import read_deadlines
    from referee.results.store.tournaments import update_tournament

    require_one_format(as_json, as_csv, excel)
    if resume is not None and (file or against):
        raise InputError(
            "--resume takes its settings from the database. Give it no file or --against."
        )
    if release and resume is None:
        raise InputError("--release goes with --resume NAME, once you have checked the marks.")
    if resume is None and not against:
        raise InputError("name a baseline for the bots to play, as in --against greedy.")
    with Display(db, "grade") as display, Store(db) as store:
        if resume is None:
            config = grading_config(store, file, against or (), flags)
        else:
            config = resumed_grading_config(store, resume, flags)
        run = GradingRun(store, config, display.note)
        if run.too_late and resume is None:
            raise too_late(str(config.name), run.too_late)
        with run.start() as runner:
            grading = follow(runner, config, run.play, display)
        sheet = mark_sheet(store, grading, run)
        if read_deadlines(store, config.deadline).is_open():
            note("Warning: a deadline or an extension is still open, so more bots may come.")
        if release and not grading.released_at:
            update_tournament(store, grading, released_at=now())
        if release or grading.released_at:
            note(f"{grading.name} is released: its matches are public, and it takes no more bots.")
        else:
            command = command_line("grade", "--resume", grading.name, "--release", db=db)
            note(f"Its matches are secret. When no more bots will come, release them: {command}")
    if as_json:
        print_json(sheet)
    elif as_csv or excel:
        print_marks_csv(sheet, grading.setting.by_payoff, excel)
    else:
        print_marks(sheet, grading.setting.by_payoff)

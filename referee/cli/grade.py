"""`referee bot import` and `grade`: from a class's hand-ins to its marks."""

import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from referee.bots.process.start import Origin
from referee.cli.command import SCHEDULE_FLAGS, Flags, Invocation, command
from referee.cli.options import Resume
from referee.cli.output import note, print_counts, print_csv, print_table, say
from referee.cli.progress import Display
from referee.contest.classroom import grading
from referee.contest.classroom.downloads import open_download
from referee.contest.classroom.hand_ins import HandInImport, Imported, deliver, read_settled
from referee.contest.classroom.marks import PAYOFF_FIGURES, Mark, MarkRow, mark_sheet
from referee.contest.classroom.matching import RosterIndex
from referee.errors import InputError
from referee.results.store import Store
from referee.results.store.database import now
from referee.results.store.roster import list_students
from referee.results.store.submissions import read_deadlines
from referee.results.store.tournaments import update_tournament
from referee.text import counted, interval_texts, shortened
from referee.times import parse_time, parse_zone
from referee.tournament.launch import Run
from referee.tournament.plan import check_places
from referee.tournament.read_config import read_config

_FIGURES = ("score", "low", "high", "matches")


@command(
    "bot import",
    without=(*(key for key in SCHEDULE_FLAGS if key != "jobs"), "sandbox"),
    usual="--dry-run --at --owners --time-zone --deadline --game",
    texts={
        "--game": "The game to check them in. [default: the file's, or any that a bot lists]",
        "--jobs": "Check N bots at once. [default: as the cores allow]",
    },
)
def import_(
    cli: Invocation,
    *,
    folder: Annotated[
        Path,
        typer.Argument(
            metavar="DIR|ZIP",
            help="A download from a learning platform or GitHub Classroom, or a folder of bots.",
        ),
    ],
    file: Annotated[
        Path | None,
        typer.Argument(metavar="FILE.toml", help="A tournament file: the game to check them in."),
    ] = None,
    at: Annotated[
        str | None,
        typer.Option(
            metavar="TIME", help="When they were handed in, if the download does not say."
        ),
    ] = None,
    time_zone: Annotated[
        str | None,
        typer.Option(
            metavar="ZONE", help="The zone of Blackboard's times, such as America/Chicago."
        ),
    ] = None,
    owners: Annotated[
        Path | None,
        typer.Option(metavar="FILE.csv", help="Rows that say whose a hand-in is: HAND-IN,OWNER."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only show who gets which files, and at what time.")
    ] = False,
    flags: Flags,
) -> None:
    """With a roster, each becomes a version of its student's bot. Without one, it is named after
    its zip file or folder, or gets an alias if a learning platform chose that name.

    Each is built and checked in the sandbox, in the game that you name. If you name none, it must
    pass in one of the games that it lists. If any is rejected, the exit status is 1, and the others
    are still stored.

    Example: referee bot import hand-ins --game tic-a-long
    """
    config, at = read_config(file, flags, cli.db, is_contest=True), at and parse_time(at, "--at")
    any_game = not file and not flags.keys() & {"game", "options", "players", "clock", "tick_ms"}
    zone, tell = parse_zone(time_zone, "--time-zone"), note if cli.as_json else say
    with ExitStack() as stack:
        with Store(cli.db) as store:
            settled = read_settled(store, owners) if owners else {}
            fit = RosterIndex(list_students(store)).fit
            download = stack.enter_context(open_download(folder, fit, zone))
            if not dry_run:  # the sandbox above all, before anything is stored
                check_places(store, config, [Origin.SUBMITTED])
            found = deliver(store, download, config, at, settled)
        coming: Iterable[Imported] = [one.result for one in found]
        if not dry_run:
            store = stack.enter_context(Store(cli.db, create=True))
            coming = HandInImport(store, config, at, any_game=any_game).run(folder, found, settled)
        results = []
        for result in coming:
            tell(_describe(result))
            sys.stdout.flush()
            results.append(result)
    for key in sorted(settled.keys() - {one.hand_in for one in results}):
        note(f"Warning: {owners} names {key}, which is not in this download.")
    _advise(results)
    counts = Counter(result.status for result in results)
    cli.show(results, lambda: print_counts(sorted(counts.items())))
    if counts["rejected"]:
        raise typer.Exit(1)


def _describe(result: Imported) -> str:
    line = f"{result.status:<9}  {result.name}" + (f"@{result.version}" if result.version else "")
    owner = result.owner if result.owner != result.name else None
    if facts := list(filter(None, [result.student or owner, "late" * result.late])):
        line += f" ({', '.join(facts)})"
    detail = result.reason
    if result.status == "matched":
        files = shortened(", ".join(result.files))
        detail = f"{result.hand_in}, {result.submitted_at or 'time unknown'}\n{files}"
        detail += f"\n{result.reason}" if result.reason else ""
    return f"{line}: " + detail.replace("\n", "\n" + " " * 11) if detail else line


def _advise(results: Sequence[Imported]) -> None:
    taken = [one for one in results if one.status not in ("rejected", "skipped")]
    if undated := sum(not (one.submitted_at or one.late) for one in taken):
        note(f"No time is known for {counted(undated, 'hand-in')}. To give one, add --at TIME.")
    if unsettled := dict.fromkeys(one.hand_in for one in results if one.candidates is not None):
        note(
            "To say whose these are, save the lines below as owners.csv. End each with a student's "
            "id, address or name, or with `skip`. Then import again with --owners owners.csv."
        )
        rows = ({"hand-in": key, "owner": ""} for key in unsettled)
        print_csv(["hand-in", "owner"], rows, file=sys.stderr)


@command(
    "grade",
    without=(
        *("bots", "format", "best_of", "first_to", "rounds", "max_matches"),
        *("rating", "keep_going", "sandbox", "report"),
    ),
    usual="--against --deals --csv --excel --resume --release",
    texts={
        "--deals": "Play N deals against each baseline, each from every seat. "
        f"[default: {grading.DEFAULT_DEALS}]",
        "--name": "Store the grading under this name. [default: grade]",
        "--resume": "Play what this grading still lacks, and print its marks again.",
        "--clock": "In a race, a bot that thinks longer moves later. In lockstep it does not, so "
        "speed earns no marks. [default: lockstep]",
    },
    refused={
        "--bot --all-bots": "It plays every owner's bot. Name the baselines with --against.",
        "--as-of": "Use --deadline.",
        "--best-of --first-to --rounds --max-matches": "Everyone plays the same --deals.",
    },
    csv=True,
)
def grade(
    cli: Invocation,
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
) -> None:
    """Everyone gets the same deals and seats, in the sandbox. Run it again after an interruption, a
    late hand-in or an appeal: it plays only what is new. Its matches are secret until --release.

    Example: referee grade contest.toml --against random --against greedy --deals 200 --csv
    """
    if resume is not None and (file or against):
        raise InputError(
            "--resume takes its settings from the database. Give it no file or --against."
        )
    if release and resume is None:
        raise InputError("--release goes with --resume NAME, once you have checked the marks.")
    if resume is None and not against:
        raise InputError("name a baseline for the bots to play, as in --against greedy.")
    with Display(cli, "grade") as display, Store(cli.db) as store:
        run = Run(**display.arguments)
        if resume is None:
            config = grading.grading_config(store, file, against or (), flags)
        else:
            config = grading.resumed_grading_config(store, resume, flags)
        marking = grading.GradingRun(run, store, config)
        if marking.too_late and resume is None:
            raise grading.too_late(str(config.name), marking.too_late)
        stored = marking.play()
        sheet = mark_sheet(store, stored, marking)
        if read_deadlines(store, config.deadline).is_open():
            note("Warning: a deadline or an extension is still open, so more bots may come.")
        for status in ("unmatched", "time unknown"):
            if rows := sum(one.status == status for one in sheet):
                note(
                    f"Warning: the status is `{status}` in {counted(rows, 'row')}. See the remarks."
                )
        if release and not stored.released_at:
            update_tournament(store, stored, released_at=now())
        if release or stored.released_at:
            note(f"{stored.name} is released: its matches are public, and it takes no more bots.")
        else:
            hint = cli.command_line("grade", "--resume", stored.name, "--release")
            note(f"Its matches are secret. To publish them, and close it for good: {hint}")
    if cli.as_csv:
        _print_marks_csv(sheet, stored.setting.by_payoff, cli.excel)
    else:
        cli.show(sheet, lambda: _print_marks(sheet, stored.setting.by_payoff))


def _print_marks_csv(sheet: Sequence[MarkRow], by_payoff: bool, excel: bool) -> None:
    figures = (*PAYOFF_FIGURES, *_FIGURES) if by_payoff else _FIGURES
    rows = []
    for one in sheet:
        row = msgspec.structs.asdict(one)
        del row["against"], row["remark"]
        for label, mark in one.against.items():
            row |= {f"{label}_{figure}": getattr(mark, figure) for figure in figures}
        rows.append(row | {"remark": one.remark})
    print_csv(list(rows[0]), rows, excel)


def _print_marks(sheet: Sequence[MarkRow], by_payoff: bool) -> None:
    cell = _payoff_cell if by_payoff else _cell
    header = ["name", "owner", "status", *sheet[0].against, "remark"]
    rows = (
        [one.name, one.owner, one.status, *map(cell, one.against.values()), one.remark or ""]
        for one in sheet
    )
    print_table(header, rows)
    print_counts(Counter(one.status for one in sheet).most_common())
    figure = "A bot that is as strong as a baseline scores 50%."
    if by_payoff:
        figure = "Each figure is the bot's payoff: its mean score a match."
    say(f"{figure} In brackets is a 95% interval.")


def _payoff_cell(mark: Mark) -> str:
    if mark.payoff is None:
        return "-"
    mean, low, high = interval_texts(mark.payoff, mark.payoff_low, mark.payoff_high)
    return f"{mean} ({low} to {high})" if mark.matches else mean


def _cell(mark: Mark) -> str:
    if mark.score is None or mark.low is None or mark.high is None:
        return "   -"
    interval = f" ({100 * mark.low:.0f}–{100 * mark.high:.0f})" if mark.matches else ""
    return f"{mark.score:4.0%}{interval}"

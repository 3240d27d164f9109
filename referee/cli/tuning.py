"""What `referee tune` does once it has its settings, and what it prints."""

import shlex
from pathlib import Path

import msgspec

from referee.cli.flags import Flags
from referee.cli.output import command_line, print_table, say
from referee.cli.playing import check_report, follow, update_report
from referee.cli.progress import Display
from referee.errors import InputError
from referee.results.config import TournamentConfig
from referee.results.store import Store
from referee.results.store.tournaments import Tournament, get_tournament
from referee.text import counted
from referee.tournament import launch
from referee.tournament.comparison import play_comparison
from referee.tournament.tuning import (
    Tuned,
    TuneRequest,
    conclude,
    find_check,
    plan_check,
    plan_tuning,
    play_tuning,
)


def tune(db: Path, request: TuneRequest, flags: Flags) -> Tuned:
    with Display(db, "tune") as display:
        with Store(db) as store:
            plan = plan_tuning(store, request, flags, display.note)
        check_report(plan.config)
        with launch.start(db, plan, display.note) as runner:
            name = follow(runner, plan.config, play_tuning, display).name
    changeable = {key: flags[key] for key in launch.RESUME_KEYS if key in flags}
    return resume_tuning(db, name, changeable)


def resume_tuning(db: Path, name: str, flags: Flags) -> Tuned:
    """Whatever is left of the tuning, and then of its closing comparison."""
    with Display(db, "tune") as display, Store(db) as store:
        tuning = get_tournament(store, name)
        if tuning.kind != "tune":
            raise InputError(
                f"{name!r} is a {tuning.kind_or_format}, not a tuning. "
                "`referee tournaments` lists them."
            )
        config = launch.resumed_config(tuning, flags)
        check_report(config)
        if not tuning.finished_at:
            with launch.resume(store, tuning, config, display.note) as runner:
                tuning = follow(runner, config, play_tuning, display)
        display.resume_as = name
        result = conclude(store, tuning, _check(store, tuning, config, display))
        update_report(store, tuning, config)
        return result


def _check(
    store: Store, tuning: Tournament, config: TournamentConfig, display: Display
) -> Tournament:
    if check := find_check(store, tuning):
        if check.finished_at:
            return check
        config = msgspec.structs.replace(config, max_matches=None, report=None)
        running = launch.resume(store, check, config, display.note)
    else:
        plan = plan_check(store, tuning, config, display.note)
        config, running = plan.config, launch.start(store.path, plan, display.note)
    display.note("Comparing the tuned values with the start, on fresh deals.")
    with running as runner:
        return follow(runner, config, play_comparison, display)


def print_tuned(result: Tuned, db: Path) -> None:
    say(f"\n{result.name}, after {counted(result.matches, 'match', 'matches')}:")
    rows = [[name, str(result.start[name]), str(value)] for name, value in result.params.items()]
    print_table(["parameter", "start", "tuned"], rows, left={"parameter"})
    say(f"\n{result.check.headline()}\n{result.check.sentence()}")
    if result.check.is_open():
        say(f"To compare further: {command_line('compare', '--resume', result.check.name, db=db)}")
    for note in result.notes:
        say(f"\n{note}")
    say(f"\nThe tuned entrant: {shlex.quote(result.entrant)}")

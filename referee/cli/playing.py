"""What `referee tournament` and `referee series` do once they have their settings."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from referee.cli.flags import Flags
from referee.cli.output import command_line, note, print_json, say
from referee.cli.progress import Display
from referee.cli.standings_table import print_standings, standings_json
from referee.errors import InputError
from referee.store import Store
from referee.store.tournaments import COMPARE, CONTEST, PRACTICE, Tournament, get_tournament
from referee.text import counted, duration
from referee.tournament import launch
from referee.tournament.draft import make_draft
from referee.tournament.estimate import Estimate, estimate
from referee.tournament.schedule import draft_format, play_schedule
from referee.tournament.settings import Settings


def play(
    db: Path, batch: Sequence[Settings], kind: str, *, dry_run: bool, as_json: bool
) -> list[Tournament]:
    """Check them all, then run each and print its standings."""
    for name, times in Counter(settings.name for settings in batch if settings.name).items():
        if times > 1:
            raise InputError(
                f"{times} of these tournaments are named {name!r}. Rename all but one."
            )
    with Store(db) as store:
        drafts = [make_draft(store, settings, note) for settings in batch]
        for draft in drafts:
            draft.kind = kind
            draft_format(draft)
        estimates = [estimate(store, draft) for draft in drafts if dry_run]
    results: list[object] = list(estimates)
    finished: list[Tournament] = []
    if dry_run and not as_json:
        say("\n\n".join(map(_describe, estimates)))
    if not dry_run:
        with Display(db) as display:
            for tournament in launch.start(db, drafts, display, play_schedule):
                finished.append(tournament)
                results.append(_show(db, tournament, as_json))
    if as_json:
        print_json(results if len(batch) > 1 else results[0])
    return finished


def resume(db: Path, name: str, flags: Flags, *, as_json: bool) -> None:
    with Store(db) as store:
        tournament = get_tournament(store, name)
        if tournament.format in (COMPARE, CONTEST):
            words = ("compare", "--resume", name) if tournament.format == COMPARE else ("serve",)
            raise InputError(f"{name!r} goes on with: {command_line(*words, db=db)}")
        if tournament.format == PRACTICE:
            raise InputError(f"{name!r} had a guest, so it cannot be resumed. Start a new series.")
        settings = launch.resumed_settings(tournament, flags)
        if tournament.finished_at:
            note(f"{name} is already finished.")
        else:
            with Display(db) as display:
                tournament = launch.resume(store, tournament, settings, display, play_schedule)
    result = _show(db, tournament, as_json)
    if as_json:
        print_json(result)


def _show(db: Path, tournament: Tournament, as_json: bool) -> object:
    """Print the standings, or return them for the one JSON value."""
    with Store(db) as store:
        if as_json:
            return standings_json(store, tournament)
        say()
        print_standings(store, tournament)
        if report := tournament.config.get("report"):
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
    return f"{plan.name or plan.format}: {plan.game} {plan.setting}\n{size}\n{time}"

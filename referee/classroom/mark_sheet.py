"""A grading's result: a row for each student, whether or not they handed in."""

from collections import Counter
from collections.abc import Iterator

import msgspec

from referee.classroom.grading import Examinee, GradingRun
from referee.classroom.marks import Mark, read_marks
from referee.match.setting import Setting
from referee.store import Store
from referee.store.entries import EntryStatus
from referee.store.game_errors import set_aside_by_entrant
from referee.store.tournaments import Tournament
from referee.text import counted, without_output


class MarkRow(msgspec.Struct, frozen=True, kw_only=True):
    name: str  # the student's; without a roster, the bot's
    id: str | None = None
    email: str | None = None
    team: str | None = None
    owner: str
    alias: str | None = None
    status: EntryStatus
    version: int | None
    submitted_at: str | None
    against: dict[str, Mark]
    remark: str | None


def mark_sheet(store: Store, grading: Tournament, run: GradingRun) -> list[MarkRow]:
    with store.snapshot():
        marks = read_marks(store, grading, {b.copies[0]: set(b.copies) for b in run.baselines})
        set_aside = Counter(set_aside_by_entrant(store, grading))

    def row(examinee: Examinee) -> MarkRow:
        student, entry = examinee
        number = run.entrants[entry.bot.id] if entry.bot else -1
        problem = run.problems.get(number)
        against = {
            label: marks.get(
                (number, copies[0]), _forfeited(grading.setting) if problem else Mark()
            )
            for label, copies in run.baselines
        }
        remarks = [entry.remark, *_remarks(problem, against, set_aside[number])]
        cells = (student.facts() if student else {"name": entry.name, "owner": entry.owner}) | {
            "status": entry.status,
            "version": entry.bot and entry.bot.version,
            "submitted_at": entry.submitted_at,
            "against": against,
            "remark": "; ".join(filter(None, remarks)) or None,
        }
        return msgspec.convert(cells, MarkRow)

    return list(map(row, run.examinees))


def _forfeited(setting: Setting) -> Mark:
    """As if it had a fault in every match."""
    worst = setting.score_range and setting.score_range[setting.score_sign < 0]
    return Mark(score=0, low=0, high=0, payoff=worst, payoff_low=worst, payoff_high=worst)


def _remarks(problem: str | None, against: dict[str, Mark], set_aside: int) -> Iterator[str]:
    if problem:
        yield f"it cannot play ({without_output(problem).removesuffix('.')})"
    if faults := sum(mark.faults for mark in against.values()):
        yield f"it had {counted(faults, 'fault')}"
    for label, mark in against.items():
        if mark.baseline_faults:
            yield f"{label} had {counted(mark.baseline_faults, 'fault')}"
    if set_aside:
        yield f"the game failed on its move in {counted(set_aside, 'deal')}"

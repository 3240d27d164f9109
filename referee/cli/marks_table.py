"""A grading's marks as text or CSV."""

from collections import Counter
from collections.abc import Sequence

import msgspec

from referee.cli.output import print_csv, print_table, say
from referee.contest.classroom.marks import PAYOFF_FIGURES, Mark, MarkRow
from referee.text import interval_texts

_FIGURES = ("score", "low", "high", "matches")


def print_marks_csv(sheet: Sequence[MarkRow], by_payoff: bool, excel: bool) -> None:
    figures = (*PAYOFF_FIGURES, *_FIGURES) if by_payoff else _FIGURES
    rows = []
    for one in sheet:
        row = msgspec.structs.asdict(one)
        del row["against"], row["remark"]
        for label, mark in one.against.items():
            row |= {f"{label}_{figure}": getattr(mark, figure) for figure in figures}
        rows.append(row | {"remark": one.remark})
    print_csv(list(rows[0]), rows, excel)


def print_marks(sheet: Sequence[MarkRow], by_payoff: bool) -> None:
    cell = _payoff_cell if by_payoff else _cell
    header = ["name", "owner", "status", *sheet[0].against, "remark"]
    rows = (
        [one.name, one.owner, one.status, *map(cell, one.against.values()), one.remark or ""]
        for one in sheet
    )
    print_table(header, rows, left=header)
    counts = Counter(one.status for one in sheet)
    say(f"\n{', '.join(f'{count:,} {status}' for status, count in counts.most_common())}.")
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

"""A figure, its baseline and its target, as a row of the table."""

from operator import ge, le
from typing import NamedTuple

HEADER = "| name | work | figure | baseline | ratio | target | met |\n" + "|---" * 7 + "|"


class Row(NamedTuple):
    work: str
    figure: float
    unit: str
    target: float | None = None  # for the ratio, or with no baseline for the figure itself
    baseline: tuple[str, float] | None = None
    lower_is_better: bool = False

    def markdown(self, name: str) -> str:
        judged, against, ratio, target, met = self.figure, "", "", "", ""
        if self.baseline:
            what, baseline = self.baseline
            judged = self.figure / baseline
            against, ratio = f"{what}: {self._amount(baseline)}", f"{judged:.2f}×"
        if self.target:
            sign, holds = ("≤", le) if self.lower_is_better else ("≥", ge)
            target = f"{sign} {f'{self.target:g}×' if ratio else self._amount(self.target)}"
            met = "yes" if holds(judged, self.target) else "**no**"
        cells = (name, self.work, self._amount(self.figure), against, ratio, target, met)
        return f"| {' | '.join(cells)} |"

    def _amount(self, number: float) -> str:
        return f"{number:,.0f} {self.unit}"

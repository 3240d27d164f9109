"""A figure, its baseline and its target, as a row of the table."""

from typing import NamedTuple

HEADER = "| name | work | figure | baseline | ratio | target | met |\n" + "|---" * 7 + "|"


class Row(NamedTuple):
    work: str
    figure: float
    unit: str
    target: float  # for the ratio, or for the figure itself where there is no baseline
    baseline: tuple[str, float] | None = None
    lower_is_better: bool = False

    def markdown(self, name: str) -> str:
        judged, against, ratio, target = self.figure, "", "", self._amount(self.target)
        if self.baseline:
            what, baseline = self.baseline
            judged = self.figure / baseline
            against = f"{what}: {self._amount(baseline)}"
            ratio, target = f"{judged:.2f}×", f"{self.target:g}×"
        met = judged <= self.target if self.lower_is_better else judged >= self.target
        target = f"{'≤' if self.lower_is_better else '≥'} {target}"
        cells = (self.work, self._amount(self.figure), against, ratio, target)
        return f"| {name} | {' | '.join(cells)} | {'yes' if met else '**no**'} |"

    def _amount(self, number: float) -> str:
        return f"{number:,.0f} {self.unit}"

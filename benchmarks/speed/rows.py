"""A figure and its baseline, as a row of the table."""

from typing import NamedTuple

HEADER = "| name | work | figure | baseline | ratio |\n" + "|---" * 5 + "|"


class Row(NamedTuple):
    work: str
    figure: float
    unit: str
    baseline: tuple[str, float] | None = None

    def markdown(self, name: str) -> str:
        against = ratio = ""
        if self.baseline:
            what, baseline = self.baseline
            against, ratio = f"{what}: {self._amount(baseline)}", f"{self.figure / baseline:.2f}×"
        return f"| {' | '.join((name, self.work, self._amount(self.figure), against, ratio))} |"

    def _amount(self, number: float) -> str:
        decimals = 2 if number < 1 else 1 if number < 20 else 0
        return f"{number:,.{decimals}f} {self.unit}"

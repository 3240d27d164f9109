"""python -m benchmarks.grading prints its table in README.md, by exact arithmetic."""

import math
from collections.abc import Iterator
from itertools import product

from referee.contest.classroom.marks import DealScore, score_and_interval

DEALS = (10, 25, 50, 100, 200, 400)
# The chances that a bot loses both matches of a deal, wins one, and wins both.
Chances = tuple[float, float, float]


def chances(score: float, decided_by_cards: float) -> Chances:
    """On some deals one seat wins whoever has it. On the rest the two matches are independent."""
    rest = 1 - decided_by_cards
    win = (score - decided_by_cards / 2) / rest
    return rest * (1 - win) ** 2, decided_by_cards + rest * 2 * win * (1 - win), rest * win**2


BOTS = {
    "scores 50%": chances(0.5, 0),
    "scores 90%": chances(0.9, 0),
    "scores 50%, and the cards decide half the deals": chances(0.5, 0.5),
}


def _outcomes(deals: int, odds: Chances) -> Iterator[tuple[float, dict[DealScore, int]]]:
    for lost, won in product(range(deals + 1), repeat=2):
        if (split := deals - lost - won) >= 0:
            counts = (lost, split, won)
            log = sum(
                n * math.log(p) - math.lgamma(n + 1) for n, p in zip(counts, odds, strict=True)
            )
            if (chance := math.exp(log + math.lgamma(deals + 1))) > 1e-9:
                yield chance, {DealScore(step / 2): n for step, n in enumerate(counts)}


def half_width_and_coverage(deals: int, odds: Chances) -> tuple[float, float]:
    """The mean half width of the interval, and how often it holds the true score."""
    truth, half_width, coverage = odds[1] / 2 + odds[2], 0.0, 0.0
    for chance, results in _outcomes(deals, odds):
        _, low, high = score_and_interval(results)
        half_width += chance * (high - low) / 2
        coverage += chance * (low <= truth <= high)
    return half_width, coverage


def table() -> tuple[str, float]:
    """As Markdown, and the lowest coverage in it."""
    lines = [f"| deals | {' | '.join(BOTS)} |", "|--:" * (len(BOTS) + 1) + "|"]
    lowest = 1.0
    for deals in DEALS:
        cells = [half_width_and_coverage(deals, odds) for odds in BOTS.values()]
        lines.append(f"| {deals} | {' | '.join(f'±{100 * half:.1f}' for half, _ in cells)} |")
        lowest = min(lowest, *(coverage for _, coverage in cells))
    return "\n".join(lines), lowest


if __name__ == "__main__":
    markdown, least = table()
    print(f"{markdown}\n\nThe lowest coverage is {least:.1%}.")

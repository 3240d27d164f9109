"""The report's charts: ratings or payoffs over time."""

from collections.abc import Sequence
from math import ceil, floor, log10
from statistics import fmean
from typing import NamedTuple

from referee.results.ratings import Rating
from referee.results.ratings.inference import Interval
from referee.results.store import Store
from referee.results.store.evidence import AS_PLAYED, Evidence, tournament_deals
from referee.results.store.standings import Standing
from referee.results.store.tournaments import Tournament
from referee.results.viewer.words import reach

# Each point is a fit of all the results so far, which takes longer the more matches there are.
_MOST_POINTS, _FEWEST_POINTS, _MATCHES_FITTED, _PAYOFFS_FITTED = 30, 6, 600_000, 3000


class BarsAt(NamedTuple):
    matches: int
    bars: dict[int, Interval]  # by entrant


def _rating_bar(rating: Rating) -> Interval:
    return Interval(rating.mu, rating.mu - reach(rating.sigma), rating.mu + reach(rating.sigma))


def final_bars(tournament: Tournament, standings: Sequence[Standing]) -> dict[int, Interval]:
    """Each entrant's rating, or its payoff if it has played, with the 95% interval."""
    if not tournament.setting.by_payoff:
        return {row.entrant: _rating_bar(Rating(row.mu, row.sigma)) for row in standings}
    return {
        row.entrant: Interval(row.payoff, row.payoff_low, row.payoff_high)
        for row in standings
        if row.payoff is not None and row.payoff_low is not None and row.payoff_high is not None
    }


def bars_over_time(store: Store, tournament: Tournament, last: BarsAt) -> list[BarsAt]:
    """From before the first match to the bars of the standings, at the ends of deals."""
    setting, matches = tournament.setting, last.matches
    points = _MATCHES_FITTED // max(matches * (setting.players - 1), 1)
    if setting.by_payoff:
        points = _PAYOFFS_FITTED // max(len(last.bars), 1)
    points = min(max(points, _FEWEST_POINTS), _MOST_POINTS)
    evidence = Evidence(setting, tournament.config.rating)
    # A gauntlet's first bot is a level to beat, and has no interval.
    levels = {entrant: bar for entrant, bar in last.bars.items() if bar.low == bar.high}

    def bars() -> dict[int, Interval]:
        if setting.by_payoff:
            return evidence.payoffs() | levels
        ratings = evidence.ratings() if evidence.matches else {}
        return {entrant: _rating_bar(ratings.get(entrant, Rating())) for entrant in last.bars}

    history, played = [BarsAt(0, bars())], 0
    for deal in tournament_deals(store, tournament, AS_PLAYED):
        evidence.add(deal)
        played += len(deal)
        if history[-1].matches + matches / points <= played < matches:
            history.append(BarsAt(played, bars()))
    return [*history, last]


class Scale(NamedTuple):
    """Values as percentages of a chart's side, from one round number to another."""

    ticks: list[float]

    @classmethod
    def covering(cls, values: Sequence[float]) -> "Scale":
        low, high = min(values, default=0), max(values, default=0)
        least = (high - low or abs(high) or 5) / 5
        power = floor(log10(least))
        step = next(step for digit in (1, 2, 5, 10) if (step := digit * 10.0**power) >= least)
        first = floor(low / step)
        last = max(ceil(high / step), first + 1)
        return cls([round(nth * step, -power) for nth in range(first, last + 1)])

    def at(self, value: float) -> float:
        return round(100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 1)


class ChartLine(NamedTuple):
    standing: Standing
    path: str  # SVG points, in a square of side 100
    band: str
    label_at: float  # from the top


def chart(history: Sequence[BarsAt], rows: Sequence[Standing]) -> tuple[Scale, list[ChartLine]]:
    """Only a line or two get bands, as more would be a blur. At first they run off the chart."""
    matches, final = history[-1]
    rows = [row for row in rows if row.entrant in final]
    is_banded = len(rows) <= 2
    tracks = [
        [(at.matches, at.bars[row.entrant]) for at in history if row.entrant in at.bars]
        for row in rows
    ]
    ends = [end for row in rows for end in final[row.entrant]] if is_banded else []
    scale = Scale.covering([bar.mean for track in tracks for _, bar in track] + ends)

    def points(track: list[tuple[int, Interval]], field: str) -> list[str]:
        return [
            f"{100 * played / max(matches, 1):.1f},{100 - scale.at(getattr(bar, field)):.1f}"
            for played, bar in track
        ]

    def band(track: list[tuple[int, Interval]]) -> str:
        return " ".join(points(track, "high") + points(track, "low")[::-1]) if is_banded else ""

    labels = _kept_apart([100 - scale.at(final[row.entrant].mean) for row in rows], gap=6.5)
    return scale, [
        ChartLine(row, " ".join(points(track, "mean")), band(track), label_at)
        for row, track, label_at in zip(rows, tracks, labels, strict=True)
    ]


def _kept_apart(places: list[float], gap: float) -> list[float]:
    """Labels near their lines' ends, in the same order, none on another or off the chart."""
    order = sorted(range(len(places)), key=places.__getitem__)
    # Less a gap for each label above it, the places need only rise: share out each overlap.
    runs: list[list[float]] = []
    for nth, index in enumerate(order):
        runs.append([places[index] - nth * gap])
        while len(runs) > 1 and fmean(runs[-2]) > fmean(runs[-1]):
            runs[-2:] = [runs[-2] + runs[-1]]
    lowest = 100 - gap * (len(places) - 1)
    tops = [min(max(fmean(run), 0), lowest) for run in runs for _ in run]
    moved = {index: round(tops[nth] + nth * gap, 1) for nth, index in enumerate(order)}
    return [moved[index] for index in range(len(places))]

"""Ratings over time, and where they fall in a chart."""

from collections.abc import Sequence
from math import ceil, floor
from statistics import fmean
from typing import NamedTuple

from referee.ratings import Rating, RatingTracker
from referee.store import Store
from referee.store.evidence import add_evidence
from referee.store.report_queries import deals_as_played
from referee.store.standings import Standing
from referee.store.tournaments import Tournament
from referee.viewer.words import reach

# Each point is a fit of all the results so far, which takes longer the more matches there are.
_MOST_POINTS, _FEWEST_POINTS, _MATCHES_FITTED = 30, 6, 600_000


class RatingsAt(NamedTuple):
    matches: int
    ratings: dict[int, Rating]  # by entrant


def rating_history(
    store: Store, tournament: Tournament, standings: Sequence[Standing], matches: int
) -> list[RatingsAt]:
    """From before the first match to the ratings in the standings, at the ends of deals."""
    setting, system = tournament.setting, tournament.config["rating"]
    points = min(
        max(_MATCHES_FITTED // max(matches * (setting.players - 1), 1), _FEWEST_POINTS),
        _MOST_POINTS,
    )
    history, played = [RatingsAt(0, {})], 0
    results = RatingTracker(setting.rules.draw_probability, system)
    for deal in deals_as_played(store, tournament):
        add_evidence(results, deal, setting)
        played += len(deal)
        if history[-1].matches + matches / points <= played < matches:
            history.append(RatingsAt(played, results.fit()))
    return [
        *history,
        RatingsAt(matches, {row.entrant: Rating(row.mu, row.sigma) for row in standings}),
    ]


class Scale(NamedTuple):
    """Ratings as percentages of a chart's side, from one round number to another."""

    ticks: range

    @classmethod
    def covering(cls, values: Sequence[float]) -> "Scale":
        low, high = min(values, default=0), max(values, default=0)
        step = next((step for step in (1, 2, 5, 10, 20, 50) if (high - low) / step <= 5), 100)
        first = floor(low / step) * step
        return cls(range(first, max(ceil(high / step) * step, first + step) + 1, step))

    def at(self, value: float) -> float:
        return round(100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 1)


def _bar_ends(standings: Sequence[Standing]) -> list[float]:
    return [row.mu + side * reach(row.sigma) for row in standings for side in (-1, 1)]


def bar_scale(standings: Sequence[Standing]) -> Scale:
    return Scale.covering(_bar_ends(standings))


class ChartLine(NamedTuple):
    standing: Standing
    path: str  # SVG points, in a square of side 100
    band: str
    label_at: float  # from the top


def chart(
    history: Sequence[RatingsAt], standings: Sequence[Standing]
) -> tuple[Scale, list[ChartLine]]:
    """Only a line or two get bands, as more would be a blur. At first they run off the chart."""
    banded = standings if len(standings) <= 2 else []
    tracks = [[point.ratings.get(row.entrant, Rating()) for point in history] for row in standings]
    scale = Scale.covering([rating.mu for track in tracks for rating in track] + _bar_ends(banded))
    across = [100 * point.matches / max(history[-1].matches, 1) for point in history]

    def points(track: list[Rating], side: int) -> list[str]:
        heights = (100 - scale.at(rating.mu + side * reach(rating.sigma)) for rating in track)
        return [f"{x:.1f},{y:.1f}" for x, y in zip(across, heights, strict=True)]

    def band(track: list[Rating]) -> str:
        return " ".join(points(track, 1) + points(track, -1)[::-1]) if banded else ""

    labels = _kept_apart([100 - scale.at(row.mu) for row in standings], gap=6.5)
    return scale, [
        ChartLine(row, " ".join(points(track, 0)), band(track), label_at)
        for row, track, label_at in zip(standings, tracks, labels, strict=True)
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

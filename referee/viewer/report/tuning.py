"""The path of each parameter of a tuning, and where it falls in a chart."""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from referee.bots.ranges import Range
from referee.bots.reference import split_params
from referee.store import Store
from referee.store.bots import with_params
from referee.store.tournaments import Tournament
from referee.store.tuning import read_paths


class ParameterChart(NamedTuple):
    name: str
    span: Range
    start: float
    answer: float
    matches: int  # at its right end
    levels: dict[float, float]  # values, with their heights from the bottom in per cent
    value_path: str  # SVG points, in a square of side 100
    answer_path: str


def parameter_charts(store: Store, tournament: Tournament) -> list[ParameterChart]:
    plan, paths = tournament.config["tune"], read_paths(store, tournament)
    charts = []
    for name, span in _ranges(tournament).items():
        start, path = plan["start"][name], paths.get(name, [])
        matches = max(tournament.config["max_matches"], 1)
        across = [100 * point.matches / matches for point in path]
        levels = (span.rounded(span.at(quarter / 4)) for quarter in range(5))
        charts.append(
            ParameterChart(
                name=name,
                span=span,
                start=start,
                answer=span.rounded(path[-1].answer) if path else start,
                matches=matches,
                levels={level: round(100 * span.position(level), 1) for level in levels},
                value_path=_points(span, across, (point.value for point in path)),
                answer_path=_points(span, across, (point.answer for point in path)),
            )
        )
    return charts


def tune_words(tournament: Tournament) -> list[str]:
    """How its command line begins."""
    plan = tournament.config["tune"]
    bot, fixed = split_params(tournament.config["bots"][0])
    words = ["referee", "tune", with_params(bot, fixed | plan["start"])]
    words += [f"--param={name}={span}" for name, span in _ranges(tournament).items()]
    return words + ["--restart"] * plan["restart"]


def _ranges(tournament: Tournament) -> dict[str, Range]:
    return msgspec.convert(tournament.config["tune"]["ranges"], dict[str, Range])


def _points(span: Range, across: Iterable[float], values: Iterable[float]) -> str:
    pairs = zip(across, values, strict=True)
    return " ".join(f"{x:.1f},{100 - 100 * span.position(value):.1f}" for x, value in pairs)

"""The rounds of a Swiss, and the bracket of a knockout."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from referee.viewer.report.account import Series

_MOST_ROUNDS = 12
_SWISS_TABLES = 6
_WIDEST_BRACKET = 16


class Round(NamedTuple):
    number: int
    shown: list[Series]
    size: int
    first: int  # the number of its first series


def _rounds(series: Sequence[Series]) -> list[Round]:
    waves = [list(wave) for _, wave in groupby(series, lambda one: one.stored.wave)]
    return [Round(wave[0].stored.wave, wave, len(wave), wave[0].stored.number) for wave in waves]


def swiss_rounds(series: Sequence[Series], ranks: dict[int, int]) -> list[Round]:
    """The latest rounds, each with the tables of the bots that now lead."""

    def best_rank(one: Series) -> int:
        return min(ranks[entrant] for entrant in one.stored.entrants)

    return [
        one._replace(shown=sorted(one.shown, key=best_rank)[:_SWISS_TABLES])
        for one in _rounds(series)[-_MOST_ROUNDS:]
    ]


def bracket(series: Sequence[Series]) -> list[Round]:
    """The rounds that are narrow enough to draw, each series beside the one that it feeds."""
    rounds = _rounds(series)
    rounds = [one for one in rounds[:-1] if one.size <= _WIDEST_BRACKET] + rounds[-1:]
    ordered: list[Round] = []
    place: dict[int, int] = {}  # of an entrant in the round after, from the top
    for one in reversed(rounds):
        shown = sorted(
            one.shown, key=lambda s: min(place.get(e, len(place)) for e in s.stored.entrants)
        )[:_WIDEST_BRACKET]
        place = {e: at for at, e in enumerate(e for s in shown for e in s.stored.entrants)}
        ordered.insert(0, one._replace(shown=shown))
    return ordered

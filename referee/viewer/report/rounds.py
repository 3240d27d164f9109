"""The rounds of a Swiss, and the bracket of a knockout."""

from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from referee.store.appeals import CountedSeries
from referee.viewer.report.account import ReportedSeries

_MOST_ROUNDS = 12
_SWISS_TABLES = 6
_WIDEST_BRACKET = 16


class Wire(NamedTuple):
    """A bot's way from one series to its next, as heights in percent of the bracket's."""

    start: float
    end: float
    as_loser: bool


class Round(NamedTuple):
    number: int
    shown: list[ReportedSeries]
    size: int
    first: int  # the number of its first series
    wires: Sequence[Wire] = ()  # to the next round of a bracket
    best_losers: Sequence[int] = ()  # entrants that go on without a win

    @property
    def tables(self) -> int:
        return self.size - sum(map(_is_off, self.shown))


def _rounds(series: Sequence[ReportedSeries]) -> list[Round]:
    wave_of = attrgetter("stored.wave")  # a series that is played anew has a later number
    waves = [list(wave) for _, wave in groupby(sorted(series, key=wave_of), wave_of)]
    return [Round(wave[0].stored.wave, wave, len(wave), wave[0].stored.number) for wave in waves]


def swiss_rounds(series: Sequence[ReportedSeries], ranks: dict[int, int]) -> list[Round]:
    """The latest rounds, each with the tables of the bots that now lead."""

    def best_rank(one: ReportedSeries) -> int:
        return min(ranks.get(entrant, len(ranks) + 1) for entrant in one.stored.entrants)

    return [
        one._replace(shown=sorted(one.shown, key=best_rank)[:_SWISS_TABLES])
        for one in _rounds(series)[-_MOST_ROUNDS:]
    ]


def bracket(series: Sequence[ReportedSeries]) -> list[Round]:
    """The rounds that are narrow enough to draw, each series beside the one that it feeds."""
    rounds = _rounds(series)
    rounds = [one for one in rounds[:-1] if one.tables <= _WIDEST_BRACKET] + rounds[-1:]
    ordered: list[Round] = []
    place: dict[int, int] = {}  # of an entrant in the round after, from the top
    for one in reversed(rounds):
        shown = sorted(
            one.shown,
            key=lambda s: (min(place.get(e, len(place)) for e in s.stored.entrants), _is_off(s)),
        )[: _WIDEST_BRACKET + one.size - one.tables]
        seated = (e for s in shown if not _is_off(s) for e in s.stored.entrants)
        place = {e: at for at, e in enumerate(seated)}
        drawn = one._replace(shown=shown)
        ordered.insert(0, _wired(drawn, ordered[0]) if ordered else drawn)
    return ordered


def _is_off(series: ReportedSeries) -> bool:
    """Struck, and so beside the bracket. One that a ruling has made a bye is still in it."""
    return series.stored.struck and not series.stored.bye


def _wired(before: Round, after: Round) -> Round:
    ends = {entrant: height for height, one in _heights(after) for entrant in one.entrants}
    wires, best_losers = [], []
    for height, one in _heights(before):
        for entrant in filter(ends.__contains__, one.entrants):
            as_loser = not one.bye and entrant != one.winner
            wires.append(Wire(height, ends[entrant], as_loser))
            best_losers += [entrant] * as_loser
    return before._replace(wires=wires, best_losers=best_losers)


def _heights(one: Round) -> list[tuple[float, CountedSeries]]:
    share = 100 / len(one.shown)
    heights = ((round((at + 0.5) * share, 2), series) for at, series in enumerate(one.shown))
    return [(height, series.stored) for height, series in heights if not _is_off(series)]

"""What orders a table of bots. Every table ranks by these figures, shows them, and names them."""

import math
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import NamedTuple, TypeVar

import msgspec

from referee.match.conditions import MatchConditions
from referee.match.record import competition_ranks
from referee.results.store.tournaments import Tournament
from referee.text import decimals_for

RowT = TypeVar("RowT", bound=msgspec.Struct)

_MOST_EXTRA_DECIMALS = 2


class Criterion(NamedTuple):
    key: str  # a field of the table's rows
    heading: str
    words: str  # which follow "Ranked by"
    decimals: int | None = 0  # None: as the game's scale needs
    lower_is_better: bool = False

    def of(self, row: object) -> float | None:
        value: float | None = getattr(row, self.key)
        return value

    def among(self, rows: Iterable[object]) -> "Criterion":
        """With the decimals to tell these rows apart, lest a later figure seem to have done it."""
        values = {value for row in rows if (value := self.of(row)) is not None}
        least = max(decimals_for(*values), 2) if self.decimals is None else self.decimals
        for decimals in range(least, least + _MOST_EXTRA_DECIMALS + 1):
            figure = self._replace(decimals=decimals)
            if len(set(map(figure.text, values))) == len(values):
                break
        return figure

    def text(self, value: float | None) -> str:
        if value is None:
            return "-"
        return f"{value:z.{self.decimals}{'%' if self.key == 'share' else 'f'}}"

    def cell(self, row: object) -> str:
        return self.text(self.of(row))

    def interval(self, row: object) -> str:
        """Of a payoff."""
        low, high = (getattr(row, f"{self.key}_{end}") for end in ("low", "high"))
        return "-" if low == high else f"{self.text(low)} to {self.text(high)}"


ROUNDS = Criterion("rounds", "rounds", "the rounds survived")
SERIES = Criterion("series_won", "series", "series won")
SHARE = Criterion("share", "score", "score (the share of match points)")
RATING = Criterion("conservative", "conservative", "the conservative rating (mu − 3 sigma)", 2)
PAYOFF = Criterion("payoff", "payoff", "payoff (the mean score a match)", None)
LOWEST_PAYOFF = PAYOFF._replace(words=f"the lowest {PAYOFF.words}", lower_is_better=True)
BUCHHOLZ = Criterion("tie_break", "buchholz", "Buchholz (the points of the opponents met)", 1)
PLACE = Criterion("mean_place", "place", "mean place", 2, lower_is_better=True)
FAULTS = Criterion("faults", "faults", "fewest faults", lower_is_better=True)


def payoff_figure(setting: MatchConditions) -> Criterion:
    return PAYOFF if setting.score_sign > 0 else LOWEST_PAYOFF


def leaderboard_figure(setting: MatchConditions) -> Criterion:
    return payoff_figure(setting) if setting.by_payoff else RATING


def ranked_by(tournament: Tournament) -> str:
    """Its `rank_by`, unless its format rules that out."""
    asked, by_payoff = tournament.config.rank_by, tournament.setting.by_payoff
    if tournament.format == "ladder" or tournament.kind == "contest":
        # Some bots play more than others, so counting wins would rank nobody.
        return "payoff" if by_payoff else "rating"
    if tournament.kind == "grade" or (asked == "series" and not _counts_series(tournament)):
        return "payoff" if by_payoff else "score"
    return asked


def _counts_series(tournament: Tournament) -> bool:
    return tournament.format != "gauntlet" and tournament.kind != "compare"


def standings_order(tournament: Tournament) -> list[Criterion]:
    """The first figure ranks the bots, and each of the others breaks the ties that are left."""
    setting, measure = tournament.setting, ranked_by(tournament)
    first = [ROUNDS] if tournament.format == "knockout" else []
    if first and not tournament.finished_at:  # all who are still in could win it
        return first
    if measure == "rating":
        return [*first, RATING]
    merit = payoff_figure(setting) if setting.by_payoff and measure != "score" else SHARE
    if setting.players == 1:
        figures = [_solo_mean(setting) if measure == "series" and merit is SHARE else merit]
    elif measure == "series":
        figures = [SERIES, merit]
    elif measure == "score" and _counts_series(tournament):
        figures = [merit, SERIES]
    else:
        figures = [merit]
    if tournament.format == "swiss":
        figures.append(BUCHHOLZ)
    # With two seats, a bot's places say no more than its score.
    last = [FAULTS] if setting.by_payoff else [PLACE] if setting.players != 2 else []
    return [*first, *figures, *last]


def _solo_mean(setting: MatchConditions) -> Criterion:
    lower_is_better = setting.score_sign < 0
    words = f"the {'lowest' if lower_is_better else 'highest'} mean ({setting.rules.score_name(1)})"
    return Criterion("mean_score", "mean", words, None, lower_is_better)


def ranked(order: Sequence[Criterion], rows: Sequence[RowT]) -> list[RowT]:
    """Best first, each with its `rank`. Equal rows share one, and keep their order.

    A row that lacks a figure, since its bot has not played, comes after those that have it.
    """

    def badness(figure: Criterion, row: object) -> float:
        if (value := figure.of(row)) is None:
            return math.inf
        return value if figure.lower_is_better else -value

    ranks = competition_ranks([tuple(badness(figure, row) for figure in order) for row in rows])
    best_first = sorted(zip(ranks, rows, strict=True), key=itemgetter(0))
    return [msgspec.structs.replace(row, rank=rank) for rank, row in best_first]


def order_sentence(order: Sequence[Criterion]) -> str:
    return f"Ranked by {', then by '.join(figure.words for figure in order)}."

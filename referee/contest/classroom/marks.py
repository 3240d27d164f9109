"""What a grading comes to: each bot's score against each baseline, and a row for each student."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from statistics import fmean
from typing import NamedTuple

import msgspec

from referee.contest.classroom.grading import Examinee, GradingRun
from referee.match.conditions import MatchConditions
from referee.results.ratings.inference import Z95, Payoffs
from referee.results.store import Store
from referee.results.store.evidence import Deal, Repeats, as_ranked, tournament_deals
from referee.results.store.game_errors import set_aside_by_entrant
from referee.results.store.submissions import EntryStatus
from referee.results.store.tournaments import Tournament
from referee.text import counted, summary_of

PAYOFF_FIGURES = ("payoff", "payoff_low", "payoff_high")


class Mark(msgspec.Struct, frozen=True):
    score: float | None = None
    low: float | None = None  # with `high`, a 95% interval
    high: float | None = None
    matches: int = 0
    faults: int = 0
    baseline_faults: int = 0
    payoff: float | None = None  # its mean score a match, in a game that is scored so
    payoff_low: float | None = None
    payoff_high: float | None = None


class MarkRow(msgspec.Struct, frozen=True, kw_only=True):
    name: str  # the student's; without a roster, the bot's
    id: str | None = None
    email: str | None = None
    team: str | None = None
    owner: str
    alias: str | None = None
    status: EntryStatus
    version: int | None
    submitted_at: str | None
    against: dict[str, Mark]
    remark: str | None


def mark_sheet(store: Store, grading: Tournament, run: GradingRun) -> list[MarkRow]:
    with store.snapshot():
        marks = _read_marks(store, grading, run.baselines)
        set_aside = Counter(set_aside_by_entrant(store, grading))

    def row(examinee: Examinee) -> MarkRow:
        student, entry = examinee
        number = run.entrants[entry.bot.id] if entry.bot else -1
        problem = run.problems.get(number)
        unplayed = _forfeited(grading.setting) if problem else Mark()
        against = {label: marks.get((number, label), unplayed) for label in run.baselines}
        remarks = [entry.remark, *_remarks(problem, against, set_aside[number])]
        cells = (student.facts() if student else {"name": entry.name, "owner": entry.owner}) | {
            "status": entry.status,
            "version": entry.bot and entry.bot.version,
            "submitted_at": entry.submitted_at,
            "against": against,
            "remark": "; ".join(filter(None, remarks)) or None,
        }
        return msgspec.convert(cells, MarkRow)

    return list(map(row, run.examinees))


def _forfeited(setting: MatchConditions) -> Mark:
    """As if it had a fault in every match."""
    worst = setting.score_range and setting.score_range[setting.score_sign < 0]
    return Mark(score=0, low=0, high=0, payoff=worst, payoff_low=worst, payoff_high=worst)


def _remarks(problem: str | None, against: dict[str, Mark], set_aside: int) -> Iterator[str]:
    if problem:
        yield f"it cannot play ({summary_of(problem).removesuffix('.')})"
    if faults := sum(mark.faults for mark in against.values()):
        yield f"it had {counted(faults, 'fault')}"
    for label, mark in against.items():
        if mark.baseline_faults:
            yield f"{label} had {counted(mark.baseline_faults, 'fault')}"
    if set_aside:
        yield f"the game failed on its move in {counted(set_aside, 'deal')}"


class DealScore(NamedTuple):
    mean: float  # of its matches, from 0 to 1
    weight: float = 1  # the share of its matches that count


def score_and_interval(deals: Mapping[DealScore, float]) -> tuple[float, float, float]:
    """From how often each result came up. A deal's matches share their luck, so they count as one.

    As in Agresti and Coull's interval, about two won and two lost deals are added first. Without
    them, a bot that won every deal would seem certain to win the next.
    """
    added = {DealScore(0): Z95**2 / 2, DealScore(1): Z95**2 / 2}
    sample = [*deals.items(), *added.items()]
    means, weights = [d.mean for d, _ in sample], [d.weight * times for d, times in sample]
    score, centre = fmean(means[: len(deals)], weights[: len(deals)]), fmean(means, weights)
    spread = sum(times * (d.weight * (d.mean - centre)) ** 2 for d, times in sample)
    error = Z95 * math.sqrt(spread) / sum(weights)
    return score, max(0.0, min(score, centre - error)), min(1.0, max(score, centre + error))


def _read_marks(
    store: Store, grading: Tournament, baselines: Mapping[str, Sequence[int]]
) -> dict[tuple[int, str], Mark]:
    """By the bot's entrant number and the baseline's label. `baselines` has the copies of each."""
    books: dict[tuple[int, str], _Markbook] = {}
    for deal in tournament_deals(store, grading):
        for baseline, copies in baselines.items():
            for bot, matches in _meetings(deal, set(copies)).items():
                if (bot, baseline) not in books:
                    books[bot, baseline] = _Markbook(bot, grading.setting)
                books[bot, baseline].add(matches)
    return {pair: book.mark() for pair, book in books.items()}


def _meetings(deal: Deal, copies: Set[int]) -> dict[int, Deal]:
    """By bot: its matches against the baseline. In a solo game, its try and the baseline's."""
    theirs = [match for match in deal if not copies.isdisjoint(match.entrants)]
    if len(deal[0].entrants) == 1:
        return {one.entrants[0]: [one, *theirs] for one in deal if theirs and one not in theirs}
    meetings = defaultdict(list)
    for match in theirs:
        for bot in set(match.entrants) - copies:
            meetings[bot].append(match)
    return meetings


class _Figures:
    def __init__(self, setting: MatchConditions) -> None:
        self.scores = Counter[DealScore]()
        self.payoffs = Payoffs(setting.score_range)


class _Markbook:
    """One bot against one baseline. Repeats count for its mark, but add no certainty."""

    def __init__(self, bot: int, setting: MatchConditions) -> None:
        self._bot, self._setting, self._repeats = bot, setting, Repeats(setting)
        self._all, self._informative = _Figures(setting), _Figures(setting)
        self._matches = self._faults = self._baseline_faults = 0

    def add(self, deal: Deal) -> None:
        for match in as_ranked(deal, self._setting):
            faults = dict(zip(match.entrants, match.faults, strict=True))
            self._matches += 1
            self._faults += bool(faults.pop(self._bot))
            self._baseline_faults += any(faults.values())
        self._weigh(deal, self._all)
        for informative in self._repeats.sift(deal):
            self._weigh(informative, self._informative)

    def mark(self) -> Mark:
        score = score_and_interval(self._all.scores)[0]
        figures = _around(score, score_and_interval(self._informative.scores))
        score, low, high = (round(one, 4) for one in figures)
        payoff, interval = self._all.payoffs.interval(), self._informative.payoffs.interval()
        payoffs = _around(payoff.mean, interval) if payoff and interval else ()
        return Mark(score, low, high, self._matches, self._faults, self._baseline_faults, *payoffs)

    def _weigh(self, deal: Deal, figures: _Figures) -> None:
        """A match's score is the share of the baseline's seats that it beat; half for a tie."""
        shares, payoffs = [], []
        for match in as_ranked(deal, self._setting):
            seat = match.entrants.index(self._bot)
            rank, theirs = match.ranks[seat], match.ranks[:seat] + match.ranks[seat + 1 :]
            share = fmean((rank < other) + (rank == other) / 2 for other in theirs)
            shares.append(0 if match.forfeits[seat] else share)
            payoffs.append(match.scores[seat])
        figures.scores[DealScore(fmean(shares), len(shares) / self._setting.players)] += 1
        if self._setting.by_payoff:
            figures.payoffs.add(payoffs)


def _around(mean: float, interval: tuple[float, float, float]) -> tuple[float, float, float]:
    return mean, min(mean, interval[1]), max(mean, interval[2])

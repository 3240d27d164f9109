"""What a grading's matches come to: each bot's score against each baseline, with an interval."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Set
from statistics import NormalDist, fmean
from typing import NamedTuple

import msgspec

from referee.match.setting import Setting
from referee.store import Store
from referee.store.evidence import Deal, contests, tournament_deals
from referee.store.tournaments import Tournament

_Z95 = NormalDist().inv_cdf(0.975)


class DealScore(NamedTuple):
    mean: float  # of its matches, from 0 to 1
    weight: float = 1  # the share of its matches that count


class Mark(msgspec.Struct, frozen=True):
    score: float | None = None
    low: float | None = None  # with `high`, a 95% interval
    high: float | None = None
    matches: int = 0
    faults: int = 0
    baseline_faults: int = 0


def score_and_interval(deals: Mapping[DealScore, float]) -> tuple[float, float, float]:
    """From how often each result came up. A deal's matches share their luck, so they count as one.

    As in Agresti and Coull's interval, about two won and two lost deals are added first. Without
    them, a bot that won every deal would seem certain to win the next.
    """
    added = {DealScore(0): _Z95**2 / 2, DealScore(1): _Z95**2 / 2}
    sample = [*deals.items(), *added.items()]
    means, weights = [d.mean for d, _ in sample], [d.weight * times for d, times in sample]
    score, centre = fmean(means[: len(deals)], weights[: len(deals)]), fmean(means, weights)
    spread = sum(times * (d.weight * (d.mean - centre)) ** 2 for d, times in sample)
    error = _Z95 * math.sqrt(spread) / sum(weights)
    return score, max(0.0, min(score, centre - error)), min(1.0, max(score, centre + error))


class _GradedAttempt(NamedTuple):
    """One match of a bot against a baseline. In a solo game, one try of each at a deal."""

    score: float
    has_fault: bool
    baseline_has_fault: bool


def read_marks(
    store: Store, grading: Tournament, baselines: Mapping[int, Set[int]]
) -> dict[tuple[int, int], Mark]:
    """By the entrant numbers of bot and baseline. `baselines` has the copies of each."""
    setting = grading.setting
    deals = defaultdict[tuple[int, int], Counter[DealScore]](Counter)
    counts = defaultdict[tuple[int, int], Counter[str]](Counter)
    for deal in tournament_deals(store, grading):
        of_pair = defaultdict(list)
        for baseline, copies in baselines.items():
            for bot, attempt in _attempts(deal, setting, copies):
                of_pair[bot, baseline].append(attempt)
        for pair, attempts in of_pair.items():
            scores, faults, baseline_faults = zip(*attempts, strict=True)
            deals[pair][DealScore(fmean(scores), len(scores) / setting.players)] += 1
            counts[pair].update(
                matches=len(scores), faults=sum(faults), baseline_faults=sum(baseline_faults)
            )
    marks = {}
    for pair, results in deals.items():
        score, low, high = (round(figure, 4) for figure in score_and_interval(results))
        marks[pair] = Mark(score, low, high, **counts[pair])
    return marks


def _attempts(
    deal: Deal, setting: Setting, copies: Set[int]
) -> Iterator[tuple[int, _GradedAttempt]]:
    """The score is the share of the baseline's seats that a bot beat, with half for a tie."""
    for match in contests(deal, setting):
        if not (rivals := [seat for seat, one in enumerate(match.entrants) if one in copies]):
            continue
        baseline_has_fault = any(match.faults[seat] for seat in rivals)
        for bot, rank, fault in zip(match.entrants, match.ranks, match.faults, strict=True):
            if bot not in copies:
                theirs = [match.ranks[seat] for seat in rivals]
                score = 0 if fault else fmean((rank < r) + (rank == r) / 2 for r in theirs)
                yield bot, _GradedAttempt(score, bool(fault), baseline_has_fault)

"""Stored matches as the ratings see them: grouped by deal, each piece of evidence once."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from referee.match.conditions import MatchConditions
from referee.match.record import RESIGNED, competition_ranks
from referee.results.ratings import CLASSIC, Rating, Tally
from referee.results.ratings.inference import Interval, Payoffs
from referee.results.ratings.tracker import RatingTracker
from referee.results.store.database import Store
from referee.results.store.matches import PlayedMatch, read_played
from referee.results.store.tournaments import UNRATED, Tournament

if TYPE_CHECKING:  # it loads numpy
    from referee.results.ratings.ranks import FittedRatings

Deal = list[PlayedMatch]

# Orders of deals. Each keeps a deal's matches together.
AS_PLAYED = "min(id) OVER (PARTITION BY deal), id"
AS_SCHEDULED = """matches.tournament_id,
    min((series << 32) + matches.number) OVER (PARTITION BY matches.tournament_id, deal)"""


def tournament_deals(store: Store, tournament: Tournament, order: str = "deal") -> Iterator[Deal]:
    """With entrant numbers in the seats."""
    rows = store.rows(
        f"""SELECT id, series, deal, reason, entrant, rank, score, fault, fingerprint
        FROM counted_matches AS matches JOIN seats ON match_id = id WHERE tournament_id = ?
        ORDER BY {order}, series, number, seat""",
        tournament.id,
    )
    return by_deal(read_played(rows))


def setting_deals(
    store: Store, setting_id: int, setting: MatchConditions, system: str
) -> Iterator[Deal]:
    """Of every rated tournament in a setting, with player ids in the seats."""
    order = AS_SCHEDULED if system == CLASSIC else "deal, tournaments.id"
    rows = store.rows(
        f"""SELECT matches.id, series, deal, reason, player_id, rank, score, fault, fingerprint
        FROM tournaments
        JOIN counted_matches AS matches ON matches.tournament_id = tournaments.id
        JOIN seats ON match_id = matches.id
        JOIN entrants ON entrants.tournament_id = tournaments.id AND entrants.number = entrant
        WHERE setting_id = ? AND format NOT IN {UNRATED}
        ORDER BY {order}, series, matches.number, seat""",
        setting_id,
    )
    deals = by_deal(read_played(rows))
    repeats_exactly = setting.clock == "lockstep" and system != CLASSIC
    return map(_without_repeats, deals) if repeats_exactly else deals


def by_deal(matches: Iterable[PlayedMatch]) -> Iterator[Deal]:
    return (list(deal) for _, deal in groupby(matches, attrgetter("deal")))


def _without_repeats(deal: Deal) -> Deal:
    """The same players in the same seats on the same cards play the same match again."""
    first: dict[tuple[int, ...], PlayedMatch] = {}
    for match in deal:
        first.setdefault(match.entrants, match)
    return list(first.values())


class _GamesSeen:
    """What some bots have played together, while they have done nothing but repeat themselves."""

    def __init__(self) -> None:
        self.games = set[tuple[tuple[int, ...], int | None]]()  # seatings, with fingerprints
        self.games_of = Counter[tuple[int, ...]]()  # by seating
        self.held: dict[object, tuple[Deal, int]] = {}  # one of each kind, and how often it came


class Repeats:
    """Holds deals back for as long as their bots do nothing but play the same games again.

    Without chance, bots that always answer alike have one game for each opening and seating, and
    to count it again would feign evidence. Once they play one more than that, equal deals are
    honest samples, as in a small game of cards, and those held back count after all.
    """

    def __init__(self, setting: MatchConditions, tables_kept: float = math.inf) -> None:
        """Past `tables_kept` different sets of bots, it forgets the oldest."""
        self._openings, self._tables_kept = max(1, setting.book_size), tables_kept
        self._tables = OrderedDict[frozenset[int], _GamesSeen | None]()  # None once they vary
        self.held = 0

    def sift(self, deal: Deal) -> list[Deal]:
        """Those that count now that this one has come."""
        if not (known := [(m.entrants, m.fingerprint) for m in deal if m.fingerprint is not None]):
            return [deal]
        if (
            table := frozenset(one for match in deal for one in match.entrants)
        ) not in self._tables:
            if len(self._tables) >= self._tables_kept:
                self._tables.popitem(last=False)
            self._tables[table] = _GamesSeen()
        if not (met := self._tables[table]):
            return [deal]
        if not (new := set(known) - met.games) and len(known) == len(deal):
            first, times = met.held.get(kind := tuple(sorted(known)), (deal, 0))
            met.held[kind] = first, times + 1
            self.held += 1
            return []
        met.games |= new
        met.games_of.update(seating for seating, _ in new)
        if all(met.games_of[seating] <= self._openings for seating, _ in new):
            return [deal]
        self._tables[table] = None
        released = [one for one, times in met.held.values() for _ in range(times)]
        self.held -= len(released)
        return [*released, deal]


class Strength(NamedTuple):
    """What the matches say of one bot. `entrants` and `ratings` have these columns."""

    mu: float = Rating().mu
    sigma: float = Rating().sigma
    best_rank: int | None = None
    worst_rank: int | None = None
    payoff: float | None = None  # in a game of payoffs
    payoff_low: float | None = None
    payoff_high: float | None = None
    repeats: int = 0  # those of its matches that narrow no interval

    @property
    def rating(self) -> Rating:
        return Rating(self.mu, self.sigma)


class Evidence:
    """Ratings and payoffs of deals that keep coming, for whoever sits in the seats.

    A mean payoff is of all matches, but what `Repeats` holds back makes nothing more certain.
    `kept` bounds the outcomes and the tables that it remembers.
    """

    def __init__(self, setting: MatchConditions, system: str, kept: float = math.inf) -> None:
        self.setting, self._repeats = setting, Repeats(setting, kept)
        draws, self._classic = setting.rules.draw_probability, None
        if system == CLASSIC:
            from referee.results.ratings.classic import ClassicTrueSkill

            self._classic = ClassicTrueSkill(draws)
        self.results = RatingTracker(draws, system, outcomes_kept=kept)
        self.matches, self._held = Counter[int](), Counter[int]()
        self._totals, self._seats = defaultdict[int, float](float), Counter[int]()
        self._payoffs = defaultdict[int, Payoffs](lambda: Payoffs(setting.score_range))
        self._intervals: dict[int, Interval | None] = {}  # of those who have not played since

    def add(self, deal: Deal) -> None:
        played = self._players(deal)
        self.matches.update(played)
        informative = self._repeats.sift(deal)
        if not informative:
            self._held.update(played)
        for released in informative[:-1]:
            self._held.subtract(self._players(released))
        for one in informative:
            add_evidence(self.results, one, self.setting)
        if self.results.is_full:
            self.results.fit()
        if self.setting.by_payoff:
            self._add_payoffs(deal, informative)
        if self._classic:  # every match in turn, so that others can check the figures
            for match in as_ranked(deal, self.setting):
                if match.is_rated:
                    self._classic.update(match.entrants, match.ranks)

    def ratings(self) -> "FittedRatings":
        fitted = self.results.fit()
        fitted.update(self._classic.ratings if self._classic else {})
        return fitted

    def payoffs(self) -> dict[int, Interval]:
        found = {}
        for player, payoffs in self._payoffs.items():
            if player not in self._intervals:
                self._intervals[player] = payoffs.interval()
            if interval := self._intervals[player]:
                # Rounded, so that the same scores in another order tie.
                mean = round(self._totals[player] / self._seats[player], 9) + 0.0
                # Without its repeats it met another mix of bots, so only the width carries over.
                low, high = (mean + (end - interval.mean) for end in interval[1:])
                found[player] = Interval(mean, low, high)
        return found

    def estimates(self, among: Container[int] | None = None) -> dict[int, Strength]:
        """Of all who have a match that counts. Only those `among` are ranked, if that is given."""
        ratings, payoffs = self.ratings(), self.payoffs()
        found = {}
        for player in self.matches:
            rating = ratings.get(player, Rating())
            found[player] = Strength(rating.mu, rating.sigma, repeats=self._held[player])
        for player, (mean, low, high) in payoffs.items():
            found[player] = found[player]._replace(payoff=mean, payoff_low=low, payoff_high=high)
        ranked = {player: one for player, one in found.items() if among is None or player in among}
        if self.setting.by_payoff:
            return found | with_payoff_ranges(ranked, self.setting)
        for player, (best, worst) in ratings.rank_ranges(ranked).items():
            found[player] = found[player]._replace(best_rank=best, worst_rank=worst)
        return found

    def _players(self, deal: Deal) -> list[int]:
        """Each once for each match that counts. Payoffs count even if every seat has a fault."""
        return [
            player
            for match in as_ranked(deal, self.setting)
            if match.is_rated or self.setting.by_payoff
            for player in set(match.entrants)
        ]

    def _add_payoffs(self, deal: Deal, informative: list[Deal]) -> None:
        for player, scores in _scores_by_player(deal, self.setting).items():
            self._totals[player] += sum(scores)
            self._seats[player] += len(scores)
        for one in informative:
            for player, scores in _scores_by_player(one, self.setting).items():
                self._payoffs[player].add(scores)
                self._intervals.pop(player, None)


def _scores_by_player(deal: Deal, setting: MatchConditions) -> dict[int, list[float]]:
    scores = defaultdict[int, list[float]](list)
    for match in as_ranked(deal, setting):
        for player, score in zip(match.entrants, match.scores, strict=True):
            scores[player].append(score)
    return scores


def with_payoff_ranges(
    estimates: Mapping[int, Strength], setting: MatchConditions
) -> dict[int, Strength]:
    """Ranked among themselves: each could pass any bot whose interval meets its own."""
    sign, ranked = setting.score_sign, dict(estimates)
    ends = {
        player: sorted((sign * one.payoff_low, sign * one.payoff_high))
        for player, one in estimates.items()
        if one.payoff_low is not None and one.payoff_high is not None
    }
    lows, highs = (sorted(pair[end] for pair in ends.values()) for end in (0, 1))
    for player, (low, high) in ends.items():
        best, worst = 1 + len(ends) - bisect_right(lows, high), len(ends) - bisect_left(highs, low)
        ranked[player] = ranked[player]._replace(best_rank=best, worst_rank=worst)
    return ranked


def as_ranked(deal: Sequence[PlayedMatch], setting: MatchConditions) -> Sequence[PlayedMatch]:
    """A deal's matches; or, of a solo deal, one result with everyone who tried it as the seats."""
    if len(deal[0].entrants) > 1:
        return deal
    lower_is_better = setting.rules.lower_is_better(1)
    scores = [match.scores[0] for match in deal]
    if setting.by_payoff:  # the referee's moves for a bot with a fault may happen to be good
        worst = max(scores) if lower_is_better else min(scores)
        scores = [worst if match.forfeits[0] else match.scores[0] for match in deal]
    return [
        deal[0]._replace(
            reason=RESIGNED if all(match.forfeits[0] for match in deal) else "",
            entrants=tuple(match.entrants[0] for match in deal),
            ranks=competition_ranks([match.solo_key(lower_is_better) for match in deal]),
            scores=tuple(scores),
            faults=tuple(match.faults[0] for match in deal),
        )
    ]


def add_evidence(results: Tally, deal: Sequence[PlayedMatch], setting: MatchConditions) -> None:
    for match in deal:
        faulted = [one for one, fault in zip(match.entrants, match.faults, strict=True) if fault]
        results.faults.update(faulted)
        results.faultless.update(() if faulted else match.entrants)
    results.add_deal(
        [(one.entrants, one.ranks) for one in as_ranked(deal, setting) if one.is_rated]
    )

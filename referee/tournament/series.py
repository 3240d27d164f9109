"""A series: who sits where, what its results come to, and when it stops. It does no I/O."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple, Protocol, Self

import msgspec

from referee.arena.job import KEPT_PROCESSES, Entrant, MatchJob, MatchResult, with_opening
from referee.bots.process.start import Origin
from referee.match.conditions import MatchConditions, Opening
from referee.match.live import Failure
from referee.results.config import TournamentConfig
from referee.results.ratings import Tally
from referee.results.store.evidence import Deal, add_evidence
from referee.results.store.game_errors import BrokenMatch
from referee.results.store.matches import MATCH_SCORE, PlayedMatch
from referee.results.store.tournaments import StoredSeries
from referee.seeds import Seed, SeededRandom
from referee.tournament.formats import Pairing, SeriesResult

Points = Mapping[int, float]  # by entrant: outright wins, or else its total payoff

EXTRA_DEALS = 5  # for a drawn series that must have a winner, before lots are drawn
MOST_SET_ASIDE = 3  # deals in a series, which ends with the last of them

_TIMEOUTS_TO_FORFEIT = 3
_FORFEIT = Failure("timeout", f"forfeited: {_TIMEOUTS_TO_FORFEIT} timeouts in a row in this series")
_MOST_AHEAD = 2048  # matches handed out past the first whose result is awaited


class SeatedDeal(NamedTuple):
    entrants: tuple[int, ...]  # by seat
    deal: Seed
    # An entrant's matches in one slot share a process, so none may share a deal.
    process_slot: int = 0
    wants_par: bool = False
    params: Mapping[int, dict[str, str]] | None = None  # by entrant, in place of its own
    fresh: frozenset[int] = frozenset()  # entrants that get a new process for this match


class SeatingPlan(NamedTuple):
    of_match: Callable[[int], SeatedDeal]  # by its index in the series
    matches_a_deal: int
    cycle: int = 1  # after how many matches the same processes sit down again

    def opening(self, index: int, book_size: int) -> int:
        """Which of a book's openings a match gets. None comes again until all have been used.

        Each pass through the book takes its order from its first deal, so series that share their
        deals share their openings.
        """
        place = index // self.matches_a_deal % book_size
        first = self.of_match(index - place * self.matches_a_deal).deal
        return _drawn(first, book_size, min(book_size, 1 << place.bit_length()))[place]


@lru_cache(maxsize=64)
def _drawn(seed: Seed, size: int, count: int) -> list[int]:
    """The start of a shuffle, which is the same however much of it is asked for."""
    return SeededRandom(seed.derive("openings")).sample(range(size), count)


def deal_id(deal: Seed) -> int:
    """What the database knows a deal by. It is small enough for any reader of JSON."""
    return deal.number(2**53, "id")


def mirrored(entrants: tuple[int, ...], seed: Seed, series: int) -> SeatingPlan:
    """Each deal goes through every rotation of an order drawn for it."""

    def of_match(index: int) -> SeatedDeal:
        deal_number, rotation = divmod(index, len(entrants))
        deal = seed.derive("deal", series, deal_number)
        return SeatedDeal(rotated(deal.shuffled(entrants, "seating"), rotation), deal, rotation)

    return SeatingPlan(of_match, len(entrants), len(entrants))


def unmirrored(entrants: tuple[int, ...], seed: Seed) -> SeatingPlan:
    """The seats rotate but no deal comes back, for players who would remember it."""
    order = seed.shuffled(entrants, "seating")
    return SeatingPlan(
        lambda n: SeatedDeal(rotated(order, n % len(order)), seed.derive("deal", n)), 1
    )


def solo(entrants: tuple[int, ...], seed: Seed, *label: str | int, wants_par: bool) -> SeatingPlan:
    """Each entrant in turn plays a deal alone. Series with the same label get the same deals."""

    def of_match(index: int) -> SeatedDeal:
        deal_number, turn = divmod(index, len(entrants))
        deal = seed.derive(*label, deal_number)
        return SeatedDeal((entrants[turn],), deal, wants_par=wants_par and turn == 0)

    return SeatingPlan(of_match, len(entrants))


def rotated(order: list[int], places: int) -> tuple[int, ...]:
    return (*order[places:], *order[:places])


class Lineup(msgspec.Struct, frozen=True):
    """Who may play, at what, and the seed that their deals come from."""

    setting: MatchConditions
    seed: Seed
    entrants: Mapping[int, Entrant]  # by number
    absent: Mapping[int, Failure] = {}  # those that could not be built or started
    origins: Mapping[int, Origin] = {}
    late_seeds: Mapping[int, Seed] = {}  # of those that came when `seed` may have been known
    book: Sequence[Opening] = ()  # that of the setting

    def labels(self, numbers: Iterable[int]) -> list[str]:
        return [self.entrants[number].label for number in numbers]


class StopRule(Protocol):
    def count(self, deal: Deal) -> None:
        """Take note of the next deal. It is short of matches if the series ended within it."""

    def needed(self, played: int, points: Points) -> int:
        """How many matches the series is now certain to take; `played` once it is over."""

    def leaders(self, points: Points) -> list[int]:
        """The winner; or those who share first place; or nobody."""


class Length(msgspec.Struct, frozen=True, kw_only=True):
    """First to so many points, or else so many deals."""

    points_to_win: int | None = None
    deals: int | None = None
    most_matches: int | None = None  # what is left of a budget
    decisive: bool = False  # a draw goes to extra deals
    has_winner: bool = True

    @classmethod
    def of(
        cls, config: TournamentConfig, most_matches: int | None = None, decisive: bool = False
    ) -> Self:
        return cls(
            points_to_win=config.points_to_win,
            deals=config.deals,
            most_matches=most_matches,
            decisive=decisive,
            has_winner=config.players > 1,
        )

    def count(self, deal: Deal) -> None:
        """The points say all that it needs."""

    def needed(self, played: int, points: Points) -> int:
        seats, target = len(points), self.points_to_win
        most = 3 * seats * target if target else seats * (self.deals or 0)
        most = min(most, self.most_matches or most)
        if target and played < most:
            return min(most, played + target - int(max(points.values())))
        if played < most or not self.decisive:
            return most
        if played % seats:
            return played + -played % seats
        undecided = len(self.leaders(points)) > 1 and played < most + EXTRA_DEALS * seats
        return played + seats * undecided

    def leaders(self, points: Points) -> list[int]:
        most = max(points.values())
        return [entrant for entrant in points if points[entrant] == most and self.has_winner]


class Series:
    """Results count in the order of the matches, whatever order they arrive in.

    If the game fails in a match, the series waits with it in `broken`. `set_aside` then takes out
    its whole deal, since a deal that counted from only some seats would favour someone.
    """

    def __init__(
        self,
        lineup: Lineup,
        number: int,
        wave: int,
        pairing: Pairing,
        seating: SeatingPlan,
        stop: StopRule,
        *,
        expected: int = 0,
        may_forfeit: bool = True,
    ) -> None:
        """`expected` is its length, if that is known though `stop` asks for a part at a time."""
        self.expected, self._may_forfeit = expected, may_forfeit
        self.lineup, self.number, self.wave, self.pairing = lineup, number, wave, pairing
        self.seating, self._stop = seating, stop
        self.played = 0
        self.skipped = 0  # the matches of the deals that were set aside
        self.broken: BrokenMatch | None = None
        self.winner: int | None = None
        self.finished = pairing.bye
        points, scores = dict.fromkeys(pairing.entrants, 0), dict.fromkeys(pairing.entrants, 0.0)
        self._scorecard = self._before_deal = _Scorecard(points, scores, Counter(), set())
        self._movers_at_failures: list[set[int]] = []
        self._held_back: list[tuple[PlayedMatch, MatchResult]] = []
        self._results = Tally()
        self._deal_so_far: list[PlayedMatch] = []
        self._next = 0  # the first match that is neither due, out nor played
        self._due: deque[int] = deque()
        self._out: dict[int, MatchJob] = {}
        self._early: dict[int, MatchResult] = {}
        self._repeated: int | None = None  # the match that is played again, after a forfeit

    @property
    def points(self) -> dict[int, int]:
        return self._scorecard.points

    def needed(self) -> int:
        """How many matches it is now certain to take; `played` once it is over."""
        if len(self._movers_at_failures) >= MOST_SET_ASIDE:
            return self.played
        # An entrant that plays alone is ranked on deals that all share, so it gets no others.
        lost = self.skipped if len(self.points) == 1 else 0
        return self._stop.needed(self.played + lost, self._merits) - lost

    def take_jobs(
        self, most: int, keep: frozenset[int] = frozenset(), workers: int = 0
    ) -> list[MatchJob]:
        """Matches to play now: perhaps none, while it waits for results.

        `workers` is how many would have nothing else to do.
        """
        if not self._due and not self.finished:
            self._release_more(workers)
        jobs: list[MatchJob] = []
        while self._due and len(jobs) < most:
            index = self._due.popleft()
            self._out[index] = self.job(index, keep)
            jobs.append(self._out[index])
        return jobs

    def recall_jobs(self) -> None:
        """Those that are out will never be answered, so they are due again."""
        lost = self._out.keys() - self._early.keys()
        self._due = deque(sorted({*lost, *self._due}, key=self._place_in_line))

    def accept(self, result: MatchResult) -> list[tuple[PlayedMatch, MatchResult]]:
        """Take in a result, and return the matches that now count, in order."""
        if result.number > self._awaited:  # otherwise its deal has been set aside
            self._early[result.number - 1] = result
        return self._count_arrived()

    def set_aside(self, broken: BrokenMatch) -> list[tuple[PlayedMatch, MatchResult]]:
        """Go on to the next deal, and return the matches that now count."""
        if self._deal_so_far:
            self.played -= len(self._deal_so_far)
            self._scorecard = self._before_deal
        self.broken, self._deal_so_far, self._held_back = None, [], []
        self._movers_at_failures.append(broken.movers)
        self.skipped += self.seating.matches_a_deal
        self._next = max(self._next, self._awaited)
        self._due = deque(index for index in self._due if index >= self._awaited)
        self._out = {index: job for index, job in self._out.items() if index >= self._awaited}
        self._early = {index: one for index, one in self._early.items() if index in self._out}
        self._finish_if_over()
        return self._count_arrived()

    def recount(self, matches: Iterable[PlayedMatch], set_aside: Iterable[BrokenMatch]) -> None:
        """Take in all that the database has of it."""
        length = self.seating.matches_a_deal
        by_deal = {(broken.number - 1) // length: broken for broken in set_aside}
        for match in chain(matches, [None]):
            while broken := by_deal.pop(self._awaited // length, None):
                self.set_aside(broken)
            if match:
                self.count(match)

    def count(self, match: PlayedMatch) -> None:
        """The next match, just played or read back from the database."""
        if not self._deal_so_far:
            self._before_deal = self._scorecard.copy()
        self.played += 1
        self._next = max(self._next, self._awaited)
        self._scorecard.add(match, self.lineup.setting)
        self._deal_so_far.append(match)
        if len(self._deal_so_far) == self.seating.matches_a_deal:
            self._close_deal()
        self._finish_if_over()

    def result(self) -> SeriesResult:
        return SeriesResult(
            self.pairing,
            self.winner,
            tuple(self._scorecard.scores.values()),
            self.played,
            self._results,
            self.skipped,
            self._breakers(),
            self.finished,
        )

    def stored(self) -> StoredSeries:
        entrants, bye = self.pairing.entrants, self.pairing.bye
        points = tuple(self.points.values())
        return StoredSeries(
            self.number, self.wave, entrants, bye, self.finished, self.winner, points
        )

    @property
    def _merits(self) -> Points:
        """What decides the series."""
        return self._scorecard.scores if self.lineup.setting.by_payoff else self.points

    @property
    def _awaited(self) -> int:
        """The index of the match that counts next."""
        return self.played + self.skipped

    def _count_arrived(self) -> list[tuple[PlayedMatch, MatchResult]]:
        counted = []
        while not self.finished and not self.broken and self._awaited in self._early:
            job, result = self._out.pop(self._awaited), self._early.pop(self._awaited)
            seated = tuple(seat.id for seat in job.seats)
            if job.forfeits != self._forfeits(seated):
                self._due.appendleft(self._awaited)  # it went out before a bot forfeited
                self._repeated = self._awaited
            elif problem := result.problem:
                answers = with_opening(result.answers, job.setting.book_line)
                deal = result.deal or job.deal
                self.broken = BrokenMatch(self.number, job.number, deal, seated, problem, answers)
            else:
                self.count(played := _as_played(job, result))
                self._held_back.append((played, result))
                # A later match of the deal could still take this one out, if an engine fails in it.
                if not self._deal_so_far or self.lineup.setting.hooks.applies_on_landing:
                    counted += self._held_back
                    self._held_back = []
        return counted

    def _close_deal(self) -> None:
        if self._deal_so_far:
            self._stop.count(self._deal_so_far)
            add_evidence(self._results, self._deal_so_far, self.lineup.setting)
        self._deal_so_far = []

    def _finish_if_over(self) -> None:
        self.finished = self.played >= self.needed()
        if self.finished:
            self._close_deal()
            self.winner = self._winner()

    def _breakers(self) -> frozenset[int]:
        """Those on whose move the game failed every time, if that ended it and sets them apart."""
        if len(self._movers_at_failures) < MOST_SET_ASIDE:
            return frozenset()
        always = frozenset(self.points).intersection(*self._movers_at_failures)
        return always if len(always) < len(self.points) else frozenset()

    def _winner(self) -> int | None:
        breakers, decisive = self._breakers(), self.pairing.decisive
        # The game's failure gives nobody a win, unless somebody has to go on.
        rivals = {n: won for n, won in self._merits.items() if not (decisive and n in breakers)}
        if (leaders := self._stop.leaders(rivals)) and set(leaders) <= breakers:
            return None
        if decisive:
            leaders = [one for one in leaders if self._results.faults[one] < max(self.played, 1)]
        if len(leaders) == 1 or (leaders and decisive):
            return self.lineup.seed.shuffled(leaders, "lots", self.number)[0]
        return None

    def _release_more(self, workers: int) -> None:
        if self._goes_by_slot() and self._out:
            return
        # Few at first, so that a bot that hangs is found out before it has hung in hundreds.
        ahead = min(max(_TIMEOUTS_TO_FORFEIT, workers, 4 * self.played), _MOST_AHEAD)
        indices = range(self._next, min(self.needed(), self.played + ahead) + self.skipped)
        self._due.extend(sorted(indices, key=self._place_in_line))
        self._next += len(indices)

    def _goes_by_slot(self) -> bool:
        """Where a worker cannot keep every slot's processes, each slot's matches go together."""
        return self.seating.cycle * self.lineup.setting.players > KEPT_PROCESSES

    def _place_in_line(self, index: int) -> tuple[int, int]:
        return index % self.seating.cycle if self._goes_by_slot() else 0, index

    def job(self, index: int, keep: frozenset[int] = frozenset()) -> MatchJob:
        """Its match at this index, as things stand. Only `take_jobs` hands one out."""
        seated = self.seating.of_match(index)
        seats = {entrant: self.lineup.entrants[entrant] for entrant in seated.entrants}
        for entrant, params in (seated.params or {}).items():
            seats[entrant] = msgspec.structs.replace(seats[entrant], params=params)
        setting = self.lineup.setting
        if setting.book:
            opening = self.lineup.book[self.seating.opening(index, setting.book_size)]
            setting = setting.beginning_with(opening)
        # Their processes have seen this deal. A forfeit ends a match of two at once, unless it is
        # played out for its payoffs.
        needs_new_processes = index == self._repeated and (len(seats) > 2 or setting.by_payoff)
        return MatchJob(
            series=self.number,
            number=index + 1,
            setting=setting,
            deal=seated.deal,
            seats=tuple(seats[entrant] for entrant in seated.entrants),
            process_slot=seated.process_slot,
            forfeits=self._forfeits(seated.entrants),
            wants_par=seated.wants_par,
            keep=keep,
            fresh=frozenset(seats) if needs_new_processes else seated.fresh,
        )

    def _forfeits(self, seated: tuple[int, ...]) -> dict[int, Failure]:
        absent = self.lineup.absent
        return {
            seat: absent.get(entrant, _FORFEIT)
            for seat, entrant in enumerate(seated)
            if entrant in absent or (self._may_forfeit and entrant in self._scorecard.forfeited)
        }


class _Scorecard(NamedTuple):
    """By entrant."""

    points: dict[int, int]  # outright wins
    scores: dict[int, float]  # match points; or payoffs, signed so that more is better
    timeouts_in_a_row: Counter[int]
    forfeited: set[int]

    def copy(self) -> "_Scorecard":
        points, scores, timeouts, forfeited = self
        return _Scorecard(points.copy(), scores.copy(), timeouts.copy(), forfeited.copy())

    def add(self, match: PlayedMatch, setting: MatchConditions) -> None:
        seats = zip(match.entrants, match.outcomes, match.scores, match.faults, strict=True)
        for entrant, outcome, score, fault in seats:
            self.points[entrant] += outcome == "win"
            gain = setting.score_sign * score if setting.by_payoff else MATCH_SCORE[outcome]
            # Rounded, so that the same payoffs in another order come to a draw.
            self.scores[entrant] = round(self.scores[entrant] + gain, 9)
            streak = self.timeouts_in_a_row[entrant] + 1 if fault == "timeout" else 0
            self.timeouts_in_a_row[entrant] = streak
            if streak >= _TIMEOUTS_TO_FORFEIT:
                self.forfeited.add(entrant)


def _as_played(job: MatchJob, match: MatchResult) -> PlayedMatch:
    faults = {fault.seat: fault.kind for fault in match.faults}
    return PlayedMatch(
        series=job.series,
        deal=deal_id(job.deal),
        reason=match.result.reason,
        entrants=tuple(seat.id for seat in job.seats),
        ranks=match.result.ranks,
        scores=match.result.scores,
        faults=tuple(map(faults.get, range(len(job.seats)))),
        fingerprint=match.fingerprint,
    )

"""A series: which matches it needs, and what their results come to. It does no I/O."""

from collections import Counter, deque
from collections.abc import Mapping
from typing import NamedTuple

import msgspec

from referee.arena.job import KEPT_PROCESSES, Entrant, MatchJob, MatchResult
from referee.match.live import Failure
from referee.match.setting import Setting
from referee.ratings import Results
from referee.seeds import Seed
from referee.store.evidence import add_evidence
from referee.store.matches import MATCH_SCORE, Played
from referee.store.tournaments import StoredSeries
from referee.tournament.formats import Pairing, SeriesResult

TIMEOUTS_TO_FORFEIT = 3
EXTRA_DEALS = 5  # for a drawn series that must have a winner, before lots are drawn

_FORFEIT = Failure("timeout", f"forfeited: {TIMEOUTS_TO_FORFEIT} timeouts in a row in this series")
_MOST_AHEAD = 2048  # matches handed out past the first whose result is awaited


class Terms(msgspec.Struct, frozen=True, kw_only=True):
    """What the series of a tournament have in common."""

    setting: Setting
    seed: Seed
    entrants: Mapping[int, Entrant]  # by number
    absent: Mapping[int, Failure] = {}  # those that could not be built or started
    points_to_win: int | None = None  # or else `deals`
    deals: int | None = None
    most_matches: int | None = None  # what is left of a budget


class Seating(NamedTuple):
    entrants: tuple[int, ...]  # by seat
    deal: Seed
    lane: int  # an entrant's matches in one lane share a process, so none may share a deal
    wants_par: bool = False


class Series:
    """Results count in the order of the matches, whatever order they arrive in."""

    def __init__(self, terms: Terms, number: int, wave: int, pairing: Pairing) -> None:
        self.terms, self.number, self.wave, self.pairing = terms, number, wave, pairing
        self.played = 0
        self.points = Counter[int]()
        self.winner: int | None = None
        self.finished = pairing.bye
        self._scores = dict.fromkeys(pairing.entrants, 0.0)
        self._results = Results()
        self._deal_so_far: list[Played] = []
        self._timeouts_in_a_row = Counter[int]()
        self._forfeited: set[int] = set()
        self._next = 0  # the first match that is neither due, out nor played
        self._due: deque[int] = deque()
        self._out: dict[int, MatchJob] = {}
        self._early: dict[int, MatchResult] = {}

    def seating(self, index: int) -> Seating:
        """Each deal goes through every rotation of an order drawn for it."""
        deal_number, rotation = divmod(index, self.terms.setting.players)
        deal = self.terms.seed.derive("deal", self.number, deal_number)
        order = deal.shuffled(self.pairing.entrants, "seating")
        return Seating((*order[rotation:], *order[:rotation]), deal, rotation)

    def cycle(self) -> int:
        """After how many matches the same processes sit down again."""
        return self.terms.setting.players

    def needed(self) -> int:
        """How many matches it is now certain to take; `played` once it is over."""
        terms, seats = self.terms, self.terms.setting.players
        most = (
            3 * seats * terms.points_to_win if terms.points_to_win else seats * (terms.deals or 0)
        )
        most = min(most, terms.most_matches or most)
        if terms.points_to_win and self.played < most:
            lead = max(self.points.values(), default=0)
            return min(most, self.played + terms.points_to_win - lead)
        if self.played < most or not self.pairing.decisive:
            return most
        if self.played % seats:
            return self.played + -self.played % seats
        undecided = len(self._leaders()) > 1 and self.played < most + EXTRA_DEALS * seats
        return self.played + seats * undecided

    def share_done(self) -> float:
        return 1.0 if self.finished else self.played / self.needed()

    def take_jobs(self, most: int) -> list[MatchJob]:
        """Matches to play now: perhaps none, while it waits for results."""
        if not self._due and not self.finished:
            self._release_more()
        jobs: list[MatchJob] = []
        while self._due and len(jobs) < most:
            index = self._due.popleft()
            self._out[index] = self._job(index)
            jobs.append(self._out[index])
        return jobs

    def accept(self, result: MatchResult) -> list[tuple[Played, MatchResult]]:
        """Take in a result, and return the matches that now count, in order."""
        self._early[result.number - 1] = result
        counted = []
        while not self.finished and self.played in self._early:
            job, result = self._out.pop(self.played), self._early.pop(self.played)
            if job.forfeits != self._forfeits(tuple(seat.id for seat in job.seats)):
                self._due.appendleft(self.played)  # it went out before a bot forfeited
                break
            played = _as_played(job, result)
            self.count(played)
            counted.append((played, result))
        return counted

    def count(self, match: Played) -> None:
        """The next match, just played or read back from the database."""
        self.played += 1
        self._next = max(self._next, self.played)
        for entrant, outcome, fault in zip(
            match.entrants, match.outcomes, match.faults, strict=True
        ):
            self.points[entrant] += outcome == "win"
            self._scores[entrant] += MATCH_SCORE[outcome]
            streak = self._timeouts_in_a_row[entrant] + 1 if fault == "timeout" else 0
            self._timeouts_in_a_row[entrant] = streak
            if streak >= TIMEOUTS_TO_FORFEIT:
                self._forfeited.add(entrant)
        self._deal_so_far.append(match)
        self.finished = self.played >= self.needed()
        if self.finished or len(self._deal_so_far) == self.terms.setting.players:
            add_evidence(self._results, self._deal_so_far)
            self._deal_so_far = []
        if self.finished:
            self.winner = self.decide()

    def decide(self) -> int | None:
        leaders = self._leaders()
        if len(leaders) == 1 or self.pairing.decisive:
            return self.terms.seed.shuffled(leaders, "lots", self.number)[0]
        return None

    def result(self) -> SeriesResult:
        scores = tuple(self._scores.values())
        return SeriesResult(self.pairing, self.winner, scores, self.played, self._results)

    def stored(self) -> StoredSeries:
        entrants, bye = self.pairing.entrants, self.pairing.bye
        points = tuple(self.points[entrant] for entrant in entrants)
        return StoredSeries(
            self.number, self.wave, entrants, bye, self.finished, self.winner, points
        )

    def _leaders(self) -> list[int]:
        most = max(self.points.values(), default=0)
        return [entrant for entrant in self.pairing.entrants if self.points[entrant] == most]

    def _release_more(self) -> None:
        cycle = self.cycle()
        # Where a worker cannot keep every lane's processes, each lane's matches go out together.
        by_lane = cycle * self.terms.setting.players > KEPT_PROCESSES
        if by_lane and self._out:
            return
        # Few at first, so that a bot that hangs is found out before it has hung in hundreds.
        ahead = min(max(TIMEOUTS_TO_FORFEIT, 4 * self.played), _MOST_AHEAD)
        indices = range(self._next, min(self.needed(), self.played + ahead))
        self._due.extend(sorted(indices, key=lambda index: index % cycle) if by_lane else indices)
        self._next += len(indices)

    def _job(self, index: int) -> MatchJob:
        seating = self.seating(index)
        return MatchJob(
            series=self.number,
            number=index + 1,
            setting=self.terms.setting,
            deal=seating.deal,
            seats=tuple(self.terms.entrants[entrant] for entrant in seating.entrants),
            lane=seating.lane,
            forfeits=self._forfeits(seating.entrants),
            wants_par=seating.wants_par,
        )

    def _forfeits(self, seated: tuple[int, ...]) -> dict[int, Failure]:
        absent = self.terms.absent
        return {
            seat: absent.get(entrant, _FORFEIT)
            for seat, entrant in enumerate(seated)
            if entrant in absent or entrant in self._forfeited
        }


class SoloSeries(Series):
    """One entrant's turn at the deals that every entrant gets."""

    def seating(self, index: int) -> Seating:
        deal = self.terms.seed.derive("solo deal", index)
        return Seating(self.pairing.entrants, deal, 0, wants_par=self.number == 1)

    def decide(self) -> int | None:
        return None


def _as_played(job: MatchJob, match: MatchResult) -> Played:
    faults = {fault.seat: fault.kind for fault in match.faults}
    return Played(
        series=job.series,
        deal=job.deal.number(2**53, "id"),  # small enough for any reader of JSON
        reason=match.result.reason,
        entrants=tuple(seat.id for seat in job.seats),
        ranks=match.result.ranks,
        scores=match.result.scores,
        faults=tuple(map(faults.get, range(len(job.seats)))),
    )

"""Play whichever series would teach most about the ranking, until the matches are spent.

In a game that is scored by payoff, all meet each other equally often instead.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from itertools import permutations
from math import ceil

import numpy as np
from numpy.typing import NDArray

from referee.errors import InputError
from referee.results.ratings import CLASSIC, Rating, RatingTracker
from referee.results.ratings.models import Floats
from referee.results.ratings.rating import BETA
from referee.seeds import Seed
from referee.tournament.formats.base import Format, FormatSetup, Pairing, SeriesResult

_PATIENCE = 4  # a bot is overdue after this many times the series that would seat everyone once
_MOST_SHARES = 3  # the most of one wave's seats that a bot gets, in equal shares
# Always taking the nearest opponent would compare neighbours only, and let errors add up along the
# ladder. So any within `_NEAR` is as good, and chance may outweigh a small difference in worth.
# These three were tuned with `python -m benchmarks.statistics ladder`.
_NEAR = 3.0
_FALL_OFF = 4.0
_CHANCE = 0.1
_FOREVER = 1 << 60  # how long a newcomer has waited


def patience(bots: int, seats: int) -> int:
    """After this many series without it, a bot is seated ahead of any that has waited less."""
    return _PATIENCE * ceil(bots / seats)


def most_informative_pairings(
    ratings: Sequence[Rating],
    waited: Sequence[int | None],
    *,
    seats: int,
    tables: int,
    seed: Seed,
    matches_per_series: int = 1,
    failing: Sequence[bool] = (),
    can_wait: bool = False,
) -> list[Pairing]:
    """The next `tables` series, as indexes into `ratings`; none if there are too few bots.

    `waited` is how many series have been played since each bot's last, or None before its first.
    A `failing` bot, whose faults teach nothing, plays only when it is overdue or a table cannot be
    filled without it. With `can_wait`, as other bots will soon be free, that table is not played.
    """
    if len(ratings) < seats or tables < 1:
        return []
    field = _ExpectedField(ratings, waited, failing or [False] * len(ratings), seats, tables, seed)
    if can_wait and field.wanted().sum() < seats:
        return []
    return [Pairing(field.next_table(matches_per_series)) for _ in range(tables)]


class _ExpectedField:
    """The field as it is expected to stand after the tables chosen so far."""

    def __init__(
        self,
        ratings: Sequence[Rating],
        waited: Sequence[int | None],
        failing: Sequence[bool],
        seats: int,
        tables: int,
        seed: Seed,
    ) -> None:
        self._seats, self._tables_left = seats, tables
        self._lots = np.random.RandomState(seed.number(1 << 32))
        self._mean = np.array([rating.mu for rating in ratings], float)
        self._variance = np.array([rating.sigma**2 for rating in ratings], float)
        self._crowding = _crowding(self._mean, self._variance)
        self._waited = np.array([_FOREVER if series is None else series for series in waited])
        self._failing = np.array(failing, bool)
        self._patience = patience(len(ratings), seats)
        self._seats_left = np.full(len(ratings), ceil(_MOST_SHARES * tables * seats / len(ratings)))

    def next_table(self, matches: int) -> tuple[int, ...]:
        # A rank's squared error is crowding² × variance, and a match lowers a variance by
        # variance² × its information. So a match is worth its players' needs × its information.
        need = (self._crowding * self._variance) ** 2
        first = self._pick(need * self._information(self._variance, 0), self._candidates([]))
        information = self._information(self._variance[first], self._mean - self._mean[first])
        table = [first]
        while len(table) < self._seats:
            table.append(self._pick((need[first] + need) * information, self._candidates(table)))
        information[first] = information[table[1:]].mean()
        self._variance[table] = 1 / (1 / self._variance[table] + matches * information[table])
        self._seats_left[table] -= 1
        self._tables_left -= 1
        self._waited += 1
        self._waited[table] = 0
        return tuple(table)

    def wanted(self) -> NDArray[np.bool_]:
        wanted: NDArray[np.bool_] = ~self._failing | (self._waited >= self._patience)
        return wanted

    def _candidates(self, table: list[int]) -> NDArray[np.bool_]:
        """Who may take the next seat at this table."""
        standing = np.ones(len(self._waited), bool)
        standing[table] = False
        # Two failing bots at one table would teach nothing even about each other.
        preferred = standing & (~self._failing if self._failing[table].any() else self.wanted())
        standing = preferred if preferred.any() else standing
        overdue = standing & (self._waited >= self._patience)
        # An overdue bot opens a table, or joins one if the wave has too few left for each to open.
        if overdue.sum() >= (self._tables_left if table else 0) and overdue.any():
            longest: NDArray[np.bool_] = overdue & (self._waited == self._waited[overdue].max())
            return longest
        within_share = standing & (self._seats_left > 0)
        return within_share if within_share.any() else standing

    def _information(self, other_variance: Floats, lead: Floats | float) -> Floats:
        """What a match against each bot adds to 1/σ² between equals, and much less far apart."""
        spread = 2 * BETA**2 + self._variance + other_variance
        too_far = np.maximum(np.abs(lead) - _NEAR, 0)
        information: Floats = 2 / np.pi / spread * np.exp(-_FALL_OFF * too_far**2 / spread)
        return information

    def _pick(self, worth: Floats, candidates: NDArray[np.bool_]) -> int:
        merit = np.log(worth + 1e-300) + _CHANCE * self._lots.gumbel(size=len(worth))
        return int(np.where(candidates, merit, -np.inf).argmax())


def _crowding(mean: Floats, variance: Floats) -> Floats:
    """How many rivals each bot is likely to pass for each point that its skill is misjudged."""
    crowding = np.empty_like(mean)
    for bot in range(len(mean)):
        spread = variance + variance[bot]
        density = np.exp(-0.5 * (mean - mean[bot]) ** 2 / spread) / np.sqrt(spread)
        density[bot] = 0
        crowding[bot] = density.sum()
    return crowding


_DEFAULT_SERIES_EACH = 20
_SMALLEST_WAVE = 8
_OUTCOMES_KEPT = 10_000
_FIRST_SEATS_TRIED = 8


class Meetings:
    """How often each two entrants have met. Mean payoffs compare only against the same field."""

    def __init__(self) -> None:
        self._met = defaultdict[int, Counter[int]](Counter)
        self._played: dict[int, int] = {}  # each one's meetings within the latest field

    def add(self, table: Sequence[int], times: int = 1) -> None:
        for one, other in permutations(table, 2):
            self._met[one][other] += times
            if one in self._played and other in self._played:
                self._played[one] += times

    def even_tables(
        self,
        field: Sequence[int],
        seats: int,
        tables: int,
        seed: Seed,
        busy: Set[int] = frozenset(),
    ) -> list[Pairing]:
        """Each has the bot that has played least, with those whom it has met least.

        There are fewer if those are `busy`: to take others would have quick bots meet most.
        """
        if self._played.keys() != set(field):
            self._played = {one: sum(self._met[one][other] for other in field) for one in field}
        by_lot = seed.shuffled(field, "even")
        chosen: list[Pairing] = []
        while len(chosen) < tables and len(field) >= seats:
            order = sorted(by_lot, key=lambda one: (one in busy, self._played[one]))
            found = (self._table(first, order, seats) for first in order[:_FIRST_SEATS_TRIED])
            if not (table := next(filter(busy.isdisjoint, found), None)):
                break
            chosen.append(Pairing(table))
            self.add(table)
        for pairing in chosen:  # the caller adds those that it plays
            self.add(pairing.entrants, -1)
        return chosen

    def _table(self, first: int, order: list[int], seats: int) -> tuple[int, ...]:
        table = [first]
        while len(table) < seats:
            others = (one for one in order if one not in table)
            table.append(min(others, key=lambda one: sum(self._met[at][one] for at in table)))
        return tuple(table)


class Ladder(Format):
    name = "ladder"
    has_rounds = False
    has_budget = True

    def __init__(self, setup: FormatSetup) -> None:
        super().__init__(setup)
        default_series = _DEFAULT_SERIES_EACH * setup.size // setup.players
        self._budget = setup.max_matches or default_series * setup.matches_per_series
        if self._budget < setup.matches_per_series:
            raise InputError(
                f"max_matches is {self._budget}, but one series can take "
                f"{setup.matches_per_series} matches. Raise it, or shorten the series."
            )
        self._ratings = dict(enumerate(setup.ratings))
        # Series report their results in no order, so pairing always goes by a fit.
        system = "trueskill" if setup.system == CLASSIC else setup.system
        self._results = RatingTracker(setup.draw_probability, system, self._ratings, _OUTCOMES_KEPT)
        self._last_played: list[int | None] = [None] * setup.size
        self._series = self._matches = 0
        self._breakers: set[int] = set()  # those that ended their latest series
        self._meetings = Meetings()

    def next_wave(self) -> Sequence[Pairing]:

        setup, field = self.setup, self.setup.eligible
        affordable = (self._budget - self._matches) // setup.matches_per_series
        tables = min(affordable, max(_SMALLEST_WAVE, len(field) // (2 * setup.players)))
        seed = setup.seed.derive("ladder", self._series)
        if setup.by_payoff:
            return self._meetings.even_tables(field, setup.players, tables, seed)
        failing = [
            entrant in setup.absent
            or entrant in self._breakers
            or self._results.is_failing(entrant)
            for entrant in field
        ]
        lasts = (self._last_played[entrant] for entrant in field)
        chosen = most_informative_pairings(
            [self._ratings[entrant] for entrant in field],
            [None if last is None else self._series - last for last in lasts],
            seats=setup.players,
            tables=tables,
            matches_per_series=setup.matches_per_series,
            seed=seed,
            failing=failing,
        )
        return [Pairing(tuple(field[index] for index in one.entrants)) for one in chosen]

    def absorb(self, wave: Sequence[SeriesResult]) -> None:
        for series in wave:
            self._series += 1
            self._matches += series.matches + series.set_aside
            if self.setup.by_payoff:
                self._meetings.add(series.pairing.entrants)
                continue
            self._breakers = self._breakers - set(series.pairing.entrants) | series.breakers
            self._results.merge(series.results)
            for entrant in series.pairing.entrants:
                self._last_played[entrant] = self._series
        if not self.setup.by_payoff:
            self._ratings = self._results.fit()

    def planned_series(self) -> int:
        return self._budget // self.setup.matches_per_series

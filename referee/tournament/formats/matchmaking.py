"""A ladder's next tables, as a pure function of the ratings and of who has waited."""

from collections.abc import Sequence
from math import ceil

import numpy as np
from numpy.typing import NDArray

from referee.results.ratings import BETA, Rating
from referee.results.ratings.models import Floats
from referee.seeds import Seed
from referee.tournament.formats import Pairing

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

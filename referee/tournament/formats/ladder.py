"""Play whichever series would teach most about the ranking, until the matches are spent.

In a game that is scored by payoff, all meet each other equally often instead.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from itertools import permutations

from referee.errors import InputError
from referee.results.ratings.tracker import RatingTracker
from referee.seeds import Seed
from referee.tournament.formats import Format, FormatSetup, Pairing, SeriesResult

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
    takes_rounds = False
    takes_max_matches = True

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
        draws, system = setup.draw_probability, setup.system
        self._results = RatingTracker(draws, system, self._ratings, _OUTCOMES_KEPT)
        self._last_played: list[int | None] = [None] * setup.size
        self._series = self._matches = 0
        self._breakers: set[int] = set()  # those that ended their latest series
        self._meetings = Meetings()

    def next_wave(self) -> Sequence[Pairing]:
        from referee.tournament.formats.matchmaking import most_informative_pairings  # numpy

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

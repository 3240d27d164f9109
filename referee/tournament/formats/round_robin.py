"""Everyone plays everyone: at every possible table, or else about equally often."""

from collections.abc import Iterator
from itertools import combinations, cycle, islice
from math import ceil, comb

from referee.tournament.formats.base import FixedFormat

_FEW_TABLES = 100  # so few that every combination is played, however a balanced schedule compares
_MEETINGS = 3  # of each two bots in a balanced schedule
# A worker keeps the processes of about eight entrants. Six stay while the others come to them.
_HOSTS = 6


class RoundRobin(FixedFormat):
    name = "round-robin"

    def tables_a_round(self) -> int:
        size, seats = self.setup.size, self.setup.players
        return comb(size, seats) if self._is_complete() else size * self._patterns()

    def tables(self, round_number: int) -> Iterator[tuple[int, ...]]:
        size, seats = self.setup.size, self.setup.players
        if seats == 2:
            return _every_pair(size)
        if self._is_complete():
            return combinations(range(size), seats)
        return self._balanced(round_number)

    def late_tables(self, entrant: int, round_number: int) -> Iterator[tuple[int, ...]]:
        others = self.setup.players - 1
        if others == 1 or self._is_complete():
            return ((*table, entrant) for table in combinations(range(entrant), others))
        # As many as each earlier entrant will have had, counting its share of these.
        each = float(self.setup.players * self._patterns())
        for field in range(self.setup.size, entrant + 1):
            each *= field / (field - others)
        circle = cycle(self.setup.seed.shuffled(range(entrant), "late", entrant, round_number))
        return ((*islice(circle, others), entrant) for _ in range(round(each)))

    def _is_complete(self) -> bool:
        size, seats = self.setup.size, self.setup.players
        return comb(size, seats) <= max(_FEW_TABLES, size * self._patterns())

    def _patterns(self) -> int:
        seats = self.setup.players
        return ceil(_MEETINGS * (self.setup.size - 1) / (seats * (seats - 1)))

    def _balanced(self, round_number: int) -> Iterator[tuple[int, ...]]:
        """Stand the bots in a circle and turn each pattern of seats all the way round it."""
        from referee.tournament.formats.patterns import even_patterns

        size = self.setup.size
        circle = self.setup.seed.shuffled(range(size), "circle", round_number)
        for pattern in even_patterns(size, self.setup.players, self._patterns()):
            for turn in range(size):
                yield tuple(circle[(position + turn) % size] for position in pattern)


def _every_pair(size: int) -> Iterator[tuple[int, int]]:
    for first_host in range(0, size, _HOSTS):
        for guest in range(first_host + 1, size):
            for host in range(first_host, min(first_host + _HOSTS, guest)):
                yield host, guest

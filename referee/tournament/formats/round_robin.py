"""Everyone plays everyone: at every possible table, or else about equally often."""

from collections.abc import Iterator
from itertools import combinations
from math import ceil, comb

from referee.tournament.formats.base import FixedFormat

_FEW_TABLES = 100  # so few that every combination is played, however a balanced schedule compares
_MEETINGS = 3  # of each two bots in a balanced schedule
# A worker keeps the processes of about eight entrants. Six stay while the others come to them.
_HOSTS = 6


class RoundRobin(FixedFormat):
    name = "round-robin"

    def tables_a_round(self) -> int:
        size, seats = self.field.size, self.field.players
        return comb(size, seats) if self._is_complete() else size * self._patterns()

    def tables(self, round_number: int) -> Iterator[tuple[int, ...]]:
        size, seats = self.field.size, self.field.players
        if seats == 2:
            return _every_pair(size)
        if self._is_complete():
            return combinations(range(size), seats)
        return self._balanced(round_number)

    def _is_complete(self) -> bool:
        size, seats = self.field.size, self.field.players
        return comb(size, seats) <= max(_FEW_TABLES, size * self._patterns())

    def _patterns(self) -> int:
        seats = self.field.players
        return ceil(_MEETINGS * (self.field.size - 1) / (seats * (seats - 1)))

    def _balanced(self, round_number: int) -> Iterator[tuple[int, ...]]:
        """Stand the bots in a circle and turn each pattern of seats all the way round it."""
        from referee.tournament.formats.patterns import even_patterns

        size = self.field.size
        circle = self.field.seed.shuffled(range(size), "circle", round_number)
        for pattern in even_patterns(size, self.field.players, self._patterns()):
            for turn in range(size):
                yield tuple(circle[(position + turn) % size] for position in pattern)


def _every_pair(size: int) -> Iterator[tuple[int, int]]:
    for first_host in range(0, size, _HOSTS):
        for guest in range(first_host + 1, size):
            for host in range(first_host, min(first_host + _HOSTS, guest)):
                yield host, guest

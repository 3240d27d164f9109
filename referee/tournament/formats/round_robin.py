"""Formats whose tables are known from the start: the round robin, the gauntlet and solo play."""

from collections.abc import Iterator
from itertools import combinations, cycle, islice
from math import ceil, comb, lcm

from referee.tournament.formats import FixedFormat

_EFFORT = 4000  # positions of a balanced schedule to reconsider, in all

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
        size = self.setup.size
        circle = self.setup.seed.shuffled(range(size), "circle", round_number)
        for pattern in _even_patterns(size, self.setup.players, self._patterns()):
            for turn in range(size):
                yield tuple(circle[(position + turn) % size] for position in pattern)


class Gauntlet(FixedFormat):
    name = "gauntlet"

    def tables_a_round(self) -> int:
        """The fewest full tables at which every opponent sits equally often."""
        free_seats = self.setup.players - 1
        return lcm(self.setup.size - 1, free_seats) // free_seats

    def tables(self, round_number: int) -> Iterator[tuple[int, ...]]:
        runner = self.setup.first_entered
        others = [entrant for entrant in range(self.setup.size) if entrant != runner]
        queue = cycle(self.setup.seed.shuffled(others, "gauntlet", round_number))
        for _ in range(self.tables_a_round()):
            yield runner, *islice(queue, self.setup.players - 1)


class Solo(FixedFormat):
    name = "solo tournament"

    def tables(self, round_number: int) -> Iterator[tuple[int, ...]]:
        return ((entrant,) for entrant in range(self.setup.size))

    def late_tables(self, entrant: int, round_number: int) -> Iterator[tuple[int, ...]]:
        yield (entrant,)

    def tables_a_round(self) -> int:
        return self.setup.size


def _every_pair(size: int) -> Iterator[tuple[int, int]]:
    for first_host in range(0, size, _HOSTS):
        for guest in range(first_host + 1, size):
            for host in range(first_host, min(first_host + _HOSTS, guest)):
                yield host, guest


def _even_patterns(size: int, seats: int, count: int) -> list[list[int]]:
    """Cyclic block designs: sets of positions on a circle that use every distance about equally.

    When such a set is turned through all of the circle, each bot plays equally often, and two bots
    meet once for each time that the set holds the distance between them.
    """
    import numpy as np
    from numpy.typing import NDArray

    meetings = np.zeros(size, np.int64)  # by distance, measured either way round
    lots = np.random.RandomState(0)

    def distances_to(pattern: list[int]) -> NDArray[np.int64]:
        """From each position."""
        ahead = np.arange(size)[:, np.newaxis] - np.array(pattern, np.int64)
        return np.concatenate([ahead, -ahead], axis=1) % size

    def extend(pattern: list[int]) -> None:
        """Add the position that adds least to the sum of the squared meetings."""
        distances = distances_to(pattern)
        repeats = (distances[:, :, np.newaxis] == distances[:, np.newaxis, :]).sum(axis=(1, 2))
        cost = 2 * meetings[distances].sum(axis=1) + repeats + lots.rand(size)
        cost[pattern] = np.inf
        position = int(cost.argmin())
        np.add.at(meetings, distances[position], 1)
        pattern.append(position)

    patterns: list[list[int]] = [[] for _ in range(count)]
    for pattern in patterns:
        for _ in range(seats):
            extend(pattern)
    for attempt in range(_EFFORT):
        if np.ptp(meetings[1:]) <= 1:
            break
        pattern = patterns[attempt % count]
        position = pattern.pop(lots.randint(len(pattern)))
        np.subtract.at(meetings, distances_to(pattern)[position], 1)
        extend(pattern)
    return patterns

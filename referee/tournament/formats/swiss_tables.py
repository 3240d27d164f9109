"""Swiss tables of three or more, where no matching algorithm applies."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

_EFFORT = 1_000_000  # bots looked at in the search for a round with no repeat


class Seater:
    """`met` counts each entrant's meetings. A swap looks up to `reach` tables away."""

    def __init__(
        self, seats: int, met: Sequence[Counter[int]], reach: int = 0, effort: int = _EFFORT
    ) -> None:
        self._seats, self._met, self._reach = seats, met, reach
        self.effort_left = effort

    def tables(self, standings: list[int]) -> list[list[int]]:
        """Seat the bots down the standings and swap away repeats. If any are left, search."""
        seats = self._seats
        tables = [standings[at : at + seats] for at in range(0, len(standings), seats)]
        while sum(self._swap_from(tables, number) for number in range(len(tables))):
            pass
        if any(map(self._has_repeat, tables)):
            return next(self.without_repeats(standings), tables)
        return tables

    def _swap_from(self, tables: list[list[int]], number: int) -> bool:
        """Make one swap that helps this table, with the nearest table that has one to offer."""
        table = tables[number]
        if not self._has_repeat(table):
            return False
        nearest = sorted(range(len(tables)), key=lambda other: abs(other - number))
        for other in (tables[at] for at in nearest[1 : 1 + self._reach]):
            for seat, leaving in enumerate(table):
                staying = table[:seat] + table[seat + 1 :]
                if not (here := self._meetings(leaving, staying)):
                    continue
                for place, coming in enumerate(other):
                    hosts = other[:place] + other[place + 1 :]
                    after = self._meetings(coming, staying) + self._meetings(leaving, hosts)
                    if after < here + self._meetings(coming, hosts):
                        table[seat], other[place] = coming, leaving
                        return True
        return False

    def without_repeats(self, standings: list[int]) -> Iterator[list[list[int]]]:
        """Every such round, by backtracking, until the effort is spent."""
        if not standings:
            yield []
            return
        for table in self._completions(standings[:1], standings[1:]):
            for rest in self.without_repeats([bot for bot in standings if bot not in table]):
                yield [table, *rest]

    def _completions(self, table: list[int], candidates: list[int]) -> Iterator[list[int]]:
        """Ways to fill a table. The candidates are new to all at it but perhaps the last."""
        if len(table) == self._seats:
            yield table
            return
        self.effort_left -= len(candidates) + 1
        strangers = [bot for bot in candidates if bot not in self._met[table[-1]]]
        for at, bot in enumerate(strangers):
            if self.effort_left > 0:
                yield from self._completions([*table, bot], strangers[at + 1 :])

    def _has_repeat(self, table: list[int]) -> bool:
        return any(other in self._met[one] for one, other in combinations(table, 2))

    def _meetings(self, entrant: int, others: Iterable[int]) -> int:
        met = self._met[entrant]
        return sum(met.get(other, 0) for other in others)

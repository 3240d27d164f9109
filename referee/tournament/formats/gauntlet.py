"""The first bot plays each of the others."""

from collections.abc import Iterator
from itertools import cycle, islice
from math import lcm

from referee.tournament.formats.base import FixedFormat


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

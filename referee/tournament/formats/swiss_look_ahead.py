"""In a small Swiss, a round with no rematch can still force one later. This finds another."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, islice, permutations

from referee.tournament.formats.swiss_tables import Seater

LARGEST_FIELD = 16

_EFFORT = 50_000  # bots looked at in each of the two searches
_ALTERNATIVES = 1000

RoundOfTables = Sequence[Sequence[int]]


class LookAhead:
    """`met` and `byes` are by entrant, and `standings` is best first."""

    def __init__(
        self, seats: int, standings: list[int], met: Sequence[Counter[int]], byes: Sequence[int]
    ) -> None:
        self._seats, self._standings = seats, standings
        self._met, self._byes = [Counter(opponents) for opponents in met], list(byes)
        self._seater = Seater(seats, self._met, effort=_EFFORT)

    def choose(
        self, usual: RoundOfTables, points: Sequence[int], rounds_after: int
    ) -> RoundOfTables:
        """The usual tables, unless they lead to a rematch that others would avoid."""
        if not rounds_after or self._leaves_room(usual, rounds_after):
            return usual

        def unevenness(tables: RoundOfTables) -> tuple[int, int]:
            """The bye to the lowest score, and then the closest scores."""
            pairs = (pair for table in tables for pair in combinations(table, 2))
            gaps = sum((points[one] - points[other]) ** 2 for one, other in pairs)
            return sum(points[bot] for bot in self._resting(tables)), gaps

        self._seater = Seater(self._seats, self._met, effort=_EFFORT)
        others = sorted(islice(self._rounds(), _ALTERNATIVES), key=unevenness)
        return next((one for one in others if self._leaves_room(one, rounds_after)), usual)

    def _leaves_room(self, tables: RoundOfTables, rounds: int) -> bool:
        """Whether these tables and so many more rounds can be played with no rematch."""
        pairs = [pair for table in tables for pair in permutations(table, 2)]
        if any(other in self._met[one] for one, other in pairs):
            return False
        if not rounds:
            return True
        byes, resting = self._byes, self._resting(tables)
        self._byes = [count + (bot in resting) for bot, count in enumerate(byes)]
        for one, other in pairs:
            self._met[one][other] = 1
        found = any(self._leaves_room(later, rounds - 1) for later in self._rounds())
        for one, other in pairs:
            del self._met[one][other]
        self._byes = byes
        return found

    def _rounds(self) -> Iterator[RoundOfTables]:
        """Those with no rematch, in which the byes go to bots that have had fewest."""
        spare, lowest_first = len(self._standings) % self._seats, self._standings[::-1]
        fewest = sum(sorted(self._byes[bot] for bot in self._standings)[:spare])
        for resting in combinations(lowest_first, spare):
            if self._seater.effort_left <= 0:
                return
            self._seater.effort_left -= 1
            if sum(self._byes[bot] for bot in resting) == fewest:
                playing = [bot for bot in self._standings if bot not in resting]
                yield from self._seater.without_repeats(playing)

    def _resting(self, tables: RoundOfTables) -> set[int]:
        return set(self._standings).difference(*tables)

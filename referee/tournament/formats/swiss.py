"""Each round, bots with like scores meet, and never twice while that can be avoided."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, islice, permutations

from referee.tournament.formats import Format, FormatSetup, Pairing, SeriesResult

_EFFORT = 1_000_000  # bots looked at in the search for a round with no repeat

_LARGEST_LOOK_AHEAD = 16

_LOOK_AHEAD_EFFORT = 50_000  # bots looked at in each of the two searches
_ALTERNATIVES = 1000

_RoundOfTables = Sequence[Sequence[int]]

_NEARBY = 12  # places in the standings among which a new opponent is first looked for


class Swiss(Format):
    name = "swiss"

    def __init__(self, setup: FormatSetup) -> None:
        super().__init__(setup)
        self._rounds = setup.rounds or (setup.size - 1).bit_length()
        self._round = 0
        self._half_points = [0] * setup.size
        self._byes = [0] * setup.size
        self._met: list[Counter[int]] = [Counter() for _ in range(setup.size)]

    def next_wave(self) -> Sequence[Pairing]:
        if self._round == self._rounds or len(self.setup.eligible) < self.setup.players:
            return []
        by_lot = self.setup.seed.shuffled(range(self.setup.size), "swiss", self._round)
        eligible = (entrant for entrant in by_lot if entrant not in self.setup.excluded)
        standings = sorted(eligible, key=lambda entrant: -self._half_points[entrant])
        tables = self._pairs(standings) if self.setup.players == 2 else self._tables(standings)
        if len(standings) <= _LARGEST_LOOK_AHEAD:
            tables = self._looking_ahead(standings, tables)
        seated = {entrant for table in tables for entrant in table}
        byes = [Pairing((entrant,), bye=True) for entrant in standings if entrant not in seated]
        return [*map(Pairing, tables), *byes]

    def absorb(self, wave: Sequence[SeriesResult]) -> None:
        for series in wave:
            entrants = series.pairing.entrants
            if series.pairing.bye or not self.setup.excluded.isdisjoint(entrants):
                for entrant in entrants:
                    self._byes[entrant] += 1
                    self._half_points[entrant] += 2
                continue
            for one, other in permutations(entrants, 2):
                self._met[one][other] += 1
            if series.winner is not None:
                self._half_points[series.winner] += 2
            else:
                scores = dict(zip(entrants, series.scores, strict=True))
                for entrant in scores.keys() - series.breakers:
                    self._half_points[entrant] += scores[entrant] == max(series.scores)
        self._round += 1

    def planned_series(self) -> int:
        return self._rounds * (self.setup.size // self.setup.players)

    def tie_break(self, entrant: int) -> float:
        """Buchholz: the points of the opponents met. A bye counts as meeting one's equal."""
        points = self._half_points
        opponents = sum(points[other] * times for other, times in self._met[entrant].items())
        return (opponents + self._byes[entrant] * (self.setup.players - 1) * points[entrant]) / 2

    def _looking_ahead(
        self, standings: list[int], usual: list[tuple[int, ...]]
    ) -> list[tuple[int, ...]]:
        size, seats = len(standings), self.setup.players
        # After so many rounds, there are too few pairs left that have not met.
        possible = size * (size - 1) // ((size - size % seats) * (seats - 1))
        rounds_after = max(0, min(self._rounds, possible) - self._round - 1)
        search = _LookAhead(seats, standings, self._met, self._byes)
        return list(map(tuple, search.choose(usual, self._half_points, rounds_after)))

    def _pairs(self, standings: list[int]) -> list[tuple[int, ...]]:
        """Matching takes cubic time, so far pairs are offered only if near ones force a repeat."""
        reach = _NEARBY + self._round
        while True:
            pairs = self._matching(standings, reach)
            if reach >= len(standings) or not any(self._met[one][other] for one, other in pairs):
                return pairs
            reach *= 2

    def _matching(self, standings: list[int], reach: int) -> list[tuple[int, ...]]:
        """The fewest repeats; then the bye to the lowest score; then the closest scores."""
        import rustworkx

        size = len(standings)
        points = [self._half_points[entrant] for entrant in standings]
        low_bye = size * (points[0] - points[-1]) ** 2 + 1
        repeat = low_bye * (points[0] + 2)
        costs = {
            (i, j): repeat * self._met[standings[i]][standings[j]] + (points[i] - points[j]) ** 2
            for i in range(size)
            for j in range(i + 1, min(size, i + 1 + reach))
        }
        if size % 2:
            fewest = min(self._byes[entrant] for entrant in standings)
            due = [i for i, entrant in enumerate(standings) if self._byes[entrant] == fewest]
            costs |= {(i, size): low_bye * points[i] for i in due}
        graph: rustworkx.PyGraph[None, int] = rustworkx.PyGraph()
        ceiling = max(costs.values()) + 1
        graph.extend_from_weighted_edge_list([(*ends, ceiling - c) for ends, c in costs.items()])
        matched = rustworkx.max_weight_matching(graph, max_cardinality=True, weight_fn=int)
        return [(standings[i], standings[j]) for i, j in sorted(map(sorted, matched)) if j < size]

    def _tables(self, standings: list[int]) -> list[tuple[int, ...]]:
        """Those left over rest: the lowest of those with fewest byes."""
        seats = self.setup.players
        lowest_first = standings[::-1]
        resting = sorted(lowest_first, key=self._byes.__getitem__)[: len(standings) % seats]
        playing = [entrant for entrant in standings if entrant not in resting]
        return list(map(tuple, _Seater(seats, self._met, _NEARBY + self._round).tables(playing)))


class _Seater:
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


class _LookAhead:
    """`met` and `byes` are by entrant, and `standings` is best first."""

    def __init__(
        self, seats: int, standings: list[int], met: Sequence[Counter[int]], byes: Sequence[int]
    ) -> None:
        self._seats, self._standings = seats, standings
        self._met, self._byes = [Counter(opponents) for opponents in met], list(byes)
        self._seater = _Seater(seats, self._met, effort=_LOOK_AHEAD_EFFORT)

    def choose(
        self, usual: _RoundOfTables, points: Sequence[int], rounds_after: int
    ) -> _RoundOfTables:
        """The usual tables, unless they lead to a rematch that others would avoid."""
        if not rounds_after or self._leaves_room(usual, rounds_after):
            return usual

        def unevenness(tables: _RoundOfTables) -> tuple[int, int]:
            """The bye to the lowest score, and then the closest scores."""
            pairs = (pair for table in tables for pair in combinations(table, 2))
            gaps = sum((points[one] - points[other]) ** 2 for one, other in pairs)
            return sum(points[bot] for bot in self._resting(tables)), gaps

        self._seater = _Seater(self._seats, self._met, effort=_LOOK_AHEAD_EFFORT)
        others = sorted(islice(self._rounds(), _ALTERNATIVES), key=unevenness)
        return next((one for one in others if self._leaves_room(one, rounds_after)), usual)

    def _leaves_room(self, tables: _RoundOfTables, rounds: int) -> bool:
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

    def _rounds(self) -> Iterator[_RoundOfTables]:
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

    def _resting(self, tables: _RoundOfTables) -> set[int]:
        return set(self._standings).difference(*tables)

"""Each round, bots with like scores meet, and never twice while that can be avoided."""

from collections import Counter
from collections.abc import Sequence
from itertools import permutations

from referee.tournament.formats.base import Format, FormatSetup, Pairing, SeriesResult
from referee.tournament.formats.swiss_look_ahead import LARGEST_FIELD, LookAhead
from referee.tournament.formats.swiss_tables import Seater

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
        if self.setup.pairing_rules >= 2 and len(standings) <= LARGEST_FIELD:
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
        search = LookAhead(seats, standings, self._met, self._byes)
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
        return list(map(tuple, Seater(seats, self._met, _NEARBY + self._round).tables(playing)))

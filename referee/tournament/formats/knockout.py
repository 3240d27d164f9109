"""Winners go on until one is left. The best rated meet last, and get the byes."""

from collections.abc import Sequence
from math import ceil

from referee.tournament.formats.base import Field, Format, Pairing, SeriesResult


class Knockout(Format):
    name = "knockout"
    has_rounds = False

    def __init__(self, field: Field) -> None:
        super().__init__(field)
        by_lot = field.seed.shuffled(range(field.size), "seeding")
        # Best seed first. A winner takes over the best position at its table: a fixed bracket.
        self._bracket = sorted(by_lot, key=lambda entrant: -field.ratings[entrant].conservative)
        self._rounds_survived = [0] * field.size
        self._round = 0

    def next_wave(self) -> Sequence[Pairing]:
        if len(self._bracket) == 1:
            return []
        tables, _ = _next_round(len(self._bracket), self.field.players)
        byes = len(self._bracket) - tables * self.field.players
        rows = [self._bracket[at : at + tables] for at in range(byes, len(self._bracket), tables)]
        snaked = [row[::-1] if number % 2 else row for number, row in enumerate(rows)]
        return [
            *(Pairing((entrant,), bye=True) for entrant in self._bracket[:byes]),
            *(Pairing(table, decisive=True) for table in zip(*snaked, strict=True)),
        ]

    def absorb(self, wave: Sequence[SeriesResult]) -> None:
        _, places = _next_round(len(self._bracket), self.field.players)
        through = [
            series.pairing.entrants[0] if series.winner is None else series.winner
            for series in wave
        ]
        self._bracket = through + self._best_losers(wave)[: places - len(through)]
        self._round += 1
        for entrant in self._bracket:
            self._rounds_survived[entrant] = self._round

    def planned_series(self) -> int:
        left, total = self.field.size, 0
        while left > 1:
            tables, left = _next_round(left, self.field.players)
            total += tables
        return total

    def placing(self, entrant: int) -> float:
        return self._rounds_survived[entrant]

    def _best_losers(self, wave: Sequence[SeriesResult]) -> list[int]:
        """Those who fill the seats that winners alone would leave empty in the next round."""
        share = {
            entrant: score / max(series.matches, 1)
            for series in wave
            if not series.pairing.bye
            for entrant, score in zip(series.pairing.entrants, series.scores, strict=True)
            if entrant != series.winner
        }
        by_lot = self.field.seed.shuffled(list(share), "losers", self._round)
        return sorted(by_lot, key=lambda entrant: -share[entrant])


def _next_round(left: int, seats: int) -> tuple[int, int]:
    """How many tables play and how many bots go on, on the way to a power of `seats`."""
    target = 1
    while target * seats < left:
        target *= seats
    tables = min(ceil((left - target) / (seats - 1)), left // seats)
    return tables, max(target, left - tables * (seats - 1))

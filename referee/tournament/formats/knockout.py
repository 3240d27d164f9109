"""Winners go on until one is left. The best rated meet last, and get the byes."""

from collections.abc import Sequence
from math import ceil, inf

from referee.tournament.formats import Format, FormatSetup, Pairing, SeriesResult

_UNKNOWN = -1  # holds a place in the bracket that hangs on a series still to be played


class Knockout(Format):
    name = "knockout"
    takes_rounds = False

    def __init__(self, setup: FormatSetup) -> None:
        super().__init__(setup)
        by_lot = setup.seed.shuffled(range(setup.size), "seeding")
        # Best seed first. A winner takes over the best position at its table: a fixed bracket.
        self._bracket = sorted(by_lot, key=lambda entrant: -setup.ratings[entrant].conservative)
        self._rounds_survived = [0] * setup.size
        self._round = 0
        self._only_faulted: dict[int, bool] = {}  # by entrant, of those that have played
        self._waiting: set[int] = set()  # those whose fate hangs on a series still to be played

    def next_wave(self) -> Sequence[Pairing]:
        if len(self._bracket) < self.setup.players:
            return []
        tables, _ = _next_round(len(self._bracket), self.setup.players)
        byes = len(self._bracket) - tables * self.setup.players
        rows = [self._bracket[at : at + tables] for at in range(byes, len(self._bracket), tables)]
        snaked = [row[::-1] if number % 2 else row for number, row in enumerate(rows)]
        return [
            *(Pairing((entrant,), bye=True) for entrant in self._bracket[:byes]),
            *(Pairing(table, decisive=True) for table in zip(*snaked, strict=True)),
        ]

    def absorb(self, wave: Sequence[SeriesResult]) -> None:
        seats = self.setup.players
        _, places = _next_round(sum(len(one.pairing.entrants) for one in wave), seats)
        contested = [one for one in wave if self._is_contested(one.pairing)]
        played = [one for one in contested if one.finished]
        out, losers = self._note_faulters(played), self._best_losers(played)
        through = [entrant for series in wave for entrant in self._going_on(series)]
        vacant = max(0, places - len(through))
        if len(played) < len(contested):
            self._waiting.update(*(one.pairing.entrants for one in contested if not one.finished))
            self._waiting.update(losers if vacant else ())
            losers = [_UNKNOWN] * vacant
        through += [entrant for entrant in losers if entrant not in out][:vacant]
        self._bracket = [one for one in through if one is not None and one not in out]
        if 1 < len(self._bracket) < seats:  # too many are out, and the final needs a full table
            spare = [entrant for entrant in losers if entrant not in self._bracket]
            self._bracket += sorted(spare, key=out.__contains__)[: seats - len(self._bracket)]
        self._round += 1
        for entrant in set(self._bracket) - {_UNKNOWN}:
            self._rounds_survived[entrant] = self._round

    def planned_series(self) -> int:
        left, total = self.setup.size, 0
        while left > 1:
            tables, left = _next_round(left, self.setup.players)
            total += tables
        return total

    def placing(self, entrant: int) -> float:
        """A bye does not lift a bot that only ever faulted above one that played."""
        if entrant in self._waiting:  # all who are still in stand level
            return max(self._rounds_survived[one] for one in self._waiting - {_UNKNOWN})
        return -1 if self._only_faulted.get(entrant) else self._rounds_survived[entrant]

    def _is_contested(self, pairing: Pairing) -> bool:
        return not pairing.bye and self.setup.excluded.isdisjoint(pairing.entrants)

    def _going_on(self, series: SeriesResult) -> Sequence[int | None]:
        """All who meet an excluded bot have a bye."""
        if self._is_contested(series.pairing):
            return [series.winner if series.finished else _UNKNOWN]
        entrants = series.pairing.entrants
        eligible = [entrant for entrant in entrants if entrant not in self.setup.excluded]
        # At two seats it holds its place until it meets someone, so that no other pair changes.
        return eligible or (entrants[:1] if self.setup.players == 2 else [])

    def _note_faulters(self, played: Sequence[SeriesResult]) -> set[int]:
        """Those who faulted in every match of their series, and so do not go on."""
        faulted = {
            entrant: 0 < series.results.faults[entrant] == series.matches
            for series in played
            for entrant in series.pairing.entrants
        }
        for entrant, always in faulted.items():
            self._only_faulted[entrant] = always and self._only_faulted.get(entrant, True)
        return {entrant for entrant, always in faulted.items() if always}

    def _best_losers(self, played: Sequence[SeriesResult]) -> list[int]:
        """Those who fill the seats that winners alone would leave empty in the next round."""
        share = {
            entrant: -inf if entrant in series.breakers else score / max(series.matches, 1)
            for series in played
            for entrant, score in zip(series.pairing.entrants, series.scores, strict=True)
            if entrant != series.winner
        }
        by_lot = self.setup.seed.shuffled(list(share), "losers", self._round)
        return sorted(by_lot, key=lambda entrant: -share[entrant])


def _next_round(left: int, seats: int) -> tuple[int, int]:
    """How many tables play and how many bots go on, on the way to a power of `seats`."""
    target = 1
    while target * seats < left:
        target *= seats
    tables = min(ceil((left - target) / (seats - 1)), left // seats)
    return tables, max(target, left - tables * (seats - 1))

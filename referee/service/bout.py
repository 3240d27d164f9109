"""A series on the ladder, whose matches are given out to be stored a whole deal at a time.

So the database never holds half of a mirrored deal, and no reader of it can give one away.
"""

from referee.arena.job import MatchResult
from referee.store.matches import Played
from referee.tournament.formats import Pairing
from referee.tournament.series import Seating, Series, Terms

Deal = list[tuple[Played, MatchResult]]


class Bout(Series):
    def __init__(self, terms: Terms, number: int, pairing: Pairing) -> None:
        super().__init__(terms, number, number, pairing)
        self.held: Deal = []

    def whole_deals(self, batch: list[MatchResult]) -> list[Deal]:
        """Take in results, and return the deals that will not be played again."""
        for result in batch:
            self.held += self.accept(result)
        size = len(self.pairing.entrants)
        ready = len(self.held) if self.finished else len(self.held) // size * size
        deals = [self.held[start : start + size] for start in range(0, ready, size)]
        del self.held[:ready]
        return deals


class SoloBout(Bout):
    """Two bots each play the same new deals alone, and each deal ranks them."""

    def seating(self, index: int) -> Seating:
        deal_number, turn = divmod(index, len(self.pairing.entrants))
        deal = self.terms.seed.derive("deal", self.number, deal_number)
        return Seating((self.pairing.entrants[turn],), deal, 0, wants_par=turn == 0)

    def needed(self) -> int:
        return (self.terms.deals or 0) * len(self.pairing.entrants)

    def decide(self) -> int | None:
        return None

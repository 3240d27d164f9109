"""A match as one seat can retell it, in terms that hold for every game.

Cards move from place to place, one at a time and some of them face down, and now and then a hand
is shown to lack certain cards. `referee.kit.guess` finds deals that fit.
"""

from collections.abc import Collection
from typing import NamedTuple

from referee.games.cards import DECK, Card

# The places other than a seat's hand. Every card starts in the stock.
STOCK = -1
FACE_UP = -2

_ANY = frozenset(DECK)


class Transfer(NamedTuple):
    source: int
    target: int
    cards: frozenset[Card]  # it was one of these
    unpaired: Collection[Card]  # if it was one of these, it made no Tic with the hand it came to


class Lack(NamedTuple):
    seat: int
    cards: frozenset[Card]


class CardHistory:
    def __init__(self, seat: int) -> None:
        self.seat = seat
        self.clues: list[Transfer | Lack] = []

    def move(self, source: int, target: int, *cards: Card, unpaired: Collection[Card] = ()) -> None:
        """One of `cards` moved, or with none given, any card."""
        news = () if target == self.seat else unpaired
        self.clues.append(Transfer(source, target, frozenset(cards) or _ANY, news))

    def draw(self, seat: int, count: int) -> None:
        self.clues += [Transfer(STOCK, seat, _ANY, ())] * count

    def lacks(self, seat: int, cards: Collection[Card]) -> None:
        if seat != self.seat:
            self.clues.append(Lack(seat, frozenset(cards)))

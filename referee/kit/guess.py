"""A guess at the card of every move in a history, and how to get from one guess to the next.

A clue's moment is a bit, higher for a later clue, so that a set of moments is a mask.
"""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from referee.games.card_history import FACE_UP, STOCK, CardHistory, Lack, Transfer
from referee.games.cards import DECK, TICS, Card


class Route(NamedTuple):
    """What a guess says of one card."""

    moves: int = 0
    end: int = STOCK
    present: int = 0  # the moments at which it was in the hand that the clue is about
    unpaired: int = 0  # its moves at which none of its Tics may be present


class Guess:
    def __init__(self, history: CardHistory) -> None:
        self.clues = {1 << index: clue for index, clue in enumerate(history.clues)}
        self.moves = {at: clue for at, clue in self.clues.items() if isinstance(clue, Transfer)}
        self.routes = dict.fromkeys(DECK, Route())
        self.riders: dict[int, list[Card]] = {at: [] for at in self.moves}  # one each, if it fits
        self._seat = history.seat
        self._about: dict[int, int] = {}  # by seat: the moments that tell what its hand lacked
        self._barred = dict.fromkeys(DECK, 0)  # by card: the moments at which a hand lacked it
        for at, clue in self.clues.items():
            if isinstance(clue, Lack):
                self._about[clue.seat] = self._about.get(clue.seat, 0) | at
                for card in clue.cards:
                    self._barred[card] |= at
            elif clue.unpaired:
                self._about[clue.target] = self._about.get(clue.target, 0) | at

    def cards_in(self, place: int) -> list[Card]:
        """In the order in which they came."""
        routes = self.routes
        return sorted((c for c in DECK if routes[c].end == place), key=lambda c: routes[c].moves)

    def passed(self) -> list[Card]:
        """The cards that went from one seat to another, in order."""
        return [
            self.riders[at][0]
            for at, (source, target, _, _) in self.moves.items()
            if source != target and min(source, target) >= 0
        ]

    def send(self, card: Card, moves: int) -> None:
        for at in bits(self.routes[card].moves):
            self.riders[at].remove(card)
        place, since, present, unpaired = STOCK, 1, 0, 0
        for at in bits(moves):
            move = self.moves[at]
            self.riders[at].append(card)
            present |= self._about.get(place, 0) & at - since
            if card in move.unpaired:
                unpaired |= at
            place, since = move.target, at << 1
        present |= self._about.get(place, 0) & -since
        self.routes[card] = Route(moves, place, present, unpaired)

    def of_tics(self, card: Card) -> tuple[int, int]:
        """The moments at which one of its Tics is present, and at which one comes unpaired."""
        present = unpaired = 0
        for tic in TICS[card]:
            route = self.routes[tic]
            present |= route.present
            unpaired |= route.unpaired
        return present, unpaired

    def clashes(self, card: Card) -> int:
        """The moments at which it makes a Tic that cannot have been there."""
        route = self.routes[card]
        if not route.present | route.unpaired:
            return 0
        present, unpaired = self.of_tics(card)
        return route.present & unpaired | route.unpaired & present

    def vary(self, random: Random) -> None:
        """Make random exchanges that break no clue.

        Each is as likely as the one that undoes it, so no guess is favoured in the long run.
        """
        hidden = [card for card in DECK if self.routes[card].end != FACE_UP] or DECK
        for at, move in self.moves.items():
            if len(move.cards) > 1 and move.target != self._seat:
                for card in (*random.choices(hidden, k=3), random.choice(DECK)):
                    if card in move.cards and card not in self.riders[at]:
                        self._exchange(card, self.riders[at][0], at)

    def _exchange(self, one: Card, other: Card, at: int) -> None:
        stretch = self._stretch(one, other, at)
        old = {card: self.routes[card].moves for card in (one, other)}
        for card, moves in old.items():
            if any(card not in self.moves[each].cards for each in bits(stretch & ~moves)):
                return
        for card, moves in old.items():
            self.send(card, moves ^ stretch)
        if any(self.routes[c].present & self._barred[c] or self.clashes(c) for c in old):
            for card, moves in old.items():
                self.send(card, moves)

    def _stretch(self, one: Card, other: Card, at: int) -> int:
        """Their moves around a moment, from when they were in one place until they next are."""
        places, stretch = {one: STOCK, other: STOCK}, 0
        for each in bits(self.routes[one].moves | self.routes[other].moves):
            stretch |= each
            places[self.riders[each][0]] = self.moves[each].target
            if places[one] == places[other]:
                if each >= at:
                    break
                stretch = 0
        return stretch


def bits(mask: int) -> Iterator[int]:
    while mask:
        yield (lowest := mask & -mask)
        mask ^= lowest

"""Guessing the cards that a seat cannot see, from the match as that seat can retell it.

In every TIC game cards move from place to place, one at a time and some of them face down, and now
and then a hand is shown to lack certain cards. A `CardHistory` lists these clues, and a `Guess`
names the card of every move. A clue's moment is a bit, higher for a later clue, so that a set of
moments is a mask.
"""

from collections.abc import Collection, Iterator
from math import inf
from random import Random
from typing import NamedTuple

from referee.games.tic.cards import DECK, TICS, Card

# The places other than a seat's hand. Every card starts in the stock.
STOCK = -1
FACE_UP = -2

_ANY = frozenset(DECK)
_PATIENCE = 300_000  # routes tried; a true history takes hundreds, rarely ten thousand
_CROWDING = 2.0  # added to a move's price for each card that is on it already


class _Transfer(NamedTuple):
    source: int
    target: int
    cards: frozenset[Card]  # it was one of these
    unpaired: Collection[Card]  # if it was one of these, it made no Tic with the hand it came to


class _Lack(NamedTuple):
    seat: int
    cards: frozenset[Card]


class CardHistory:
    def __init__(self, seat: int) -> None:
        self.seat = seat
        self.clues: list[_Transfer | _Lack] = []

    def move(self, source: int, target: int, *cards: Card, unpaired: Collection[Card] = ()) -> None:
        """One of `cards` moved, or with none given, any card."""
        news = () if target == self.seat else unpaired
        self.clues.append(_Transfer(source, target, frozenset(cards) or _ANY, news))

    def draw(self, seat: int, count: int) -> None:
        self.clues += [_Transfer(STOCK, seat, _ANY, ())] * count

    def has_no_tic(self, seat: int, size: int, aside: int) -> None:
        """As if its cards were put in the empty place `aside`, and came back one by one."""
        self.clues += [_Transfer(seat, aside, _ANY, ())] * size
        self.clues += [_Transfer(aside, seat, _ANY, _ANY)] * size

    def lacks(self, seat: int, cards: Collection[Card]) -> None:
        if seat != self.seat:
            self.clues.append(_Lack(seat, frozenset(cards)))


class _Route(NamedTuple):
    """What a guess says of one card."""

    moves: int = 0
    end: int = STOCK
    present: int = 0  # the moments at which it was in the hand that the clue is about
    unpaired: int = 0  # its moves at which none of its Tics may be present


class Guess:
    def __init__(self, history: CardHistory) -> None:
        self.clues = {1 << index: clue for index, clue in enumerate(history.clues)}
        self.moves = {at: clue for at, clue in self.clues.items() if isinstance(clue, _Transfer)}
        self.routes = dict.fromkeys(DECK, _Route())
        self.riders: dict[int, list[Card]] = {at: [] for at in self.moves}  # one each, if it fits
        self._seat = history.seat
        self._about: dict[int, int] = {}  # by seat: the moments that tell what its hand lacked
        self._barred = dict.fromkeys(DECK, 0)  # by card: the moments at which a hand lacked it
        for at, clue in self.clues.items():
            if isinstance(clue, _Lack):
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
        for at in _bits(self.routes[card].moves):
            self.riders[at].remove(card)
        place, since, present, unpaired = STOCK, 1, 0, 0
        for at in _bits(moves):
            move = self.moves[at]
            self.riders[at].append(card)
            present |= self._about.get(place, 0) & at - since
            if card in move.unpaired:
                unpaired |= at
            place, since = move.target, at << 1
        present |= self._about.get(place, 0) & -since
        self.routes[card] = _Route(moves, place, present, unpaired)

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
            if any(card not in self.moves[each].cards for each in _bits(stretch & ~moves)):
                return
        for card, moves in old.items():
            self.send(card, moves ^ stretch)
        if any(self.routes[c].present & self._barred[c] or self.clashes(c) for c in old):
            for card, moves in old.items():
                self.send(card, moves)

    def _stretch(self, one: Card, other: Card, at: int) -> int:
        """Their moves around a moment, from when they were in one place until they next are."""
        places, stretch = {one: STOCK, other: STOCK}, 0
        for each in _bits(self.routes[one].moves | self.routes[other].moves):
            stretch |= each
            places[self.riders[each][0]] = self.moves[each].target
            if places[one] == places[other]:
                if each >= at:
                    break
                stretch = 0
        return stretch


def _bits(mask: int) -> Iterator[int]:
    while mask:
        yield (lowest := mask & -mask)
        mask ^= lowest


def first_guess(history: CardHistory, random: Random) -> Guess:
    """Dealing at random until all fits would never end in a long match.

    So the cards are routed, as wires are on a chip (McMurchie and Ebeling's PathFinder, 1995): each
    takes its cheapest route through the moves, and a move grows dearer while two cards want it, and
    cheaper while none does.
    """
    guess = Guess(history)
    _RouteChooser(guess, random).run()
    return guess


class _RouteChooser:
    def __init__(self, guess: Guess, random: Random) -> None:
        self.guess = guess
        self.random = random
        self.open = [at for at, move in guess.moves.items() if len(move.cards) > 1]
        self.price = {at: random.uniform(-1, -0.5) for at in self.open}
        self.toll = dict.fromkeys(guess.moves, 1.0)  # for making a Tic that was not there
        # Ordered so that a place is its own index.
        self.places = [
            *range(max(move.target for move in guess.moves.values()) + 1),
            FACE_UP,
            STOCK,
        ]
        self.concerns: dict[Card, list[tuple[int, _Transfer | _Lack]]] = {}
        self.reach = dict.fromkeys(DECK, -1)  # by card: the moves that it could be on
        self.tried = 0

    def run(self) -> None:
        shown = {card for m in self.guess.moves.values() if len(m.cards) == 1 for card in m.cards}
        for card in self.random.sample(sorted(shown), len(shown)):
            self._reroute(card)
        before = -1
        while self.tried > before:
            if (before := self.tried) > _PATIENCE:
                raise ValueError("no deal fits this seat's history")
            self.random.shuffle(self.open)
            for at in self.open:
                self._adjust_price(at)
            for card in DECK:
                if clashes := self.guess.clashes(card):
                    for at in _bits(clashes):
                        self.toll[at] += 0.5
                    self._reroute(card)

    def _adjust_price(self, at: int) -> None:
        """Change a move's price towards one that gives it exactly one card."""
        random, riders = self.random, self.guess.riders[at]
        if len(riders) == 1:
            return
        if riders:
            self.price[at] += random.uniform(0, 2)
            cards = random.sample(riders, len(riders))
        else:
            self.price[at] -= random.uniform(0, 2)
            able = [card for card in sorted(self.guess.moves[at].cards) if self.reach[card] & at]
            idle = [card for card in able if self.guess.routes[card].end == STOCK]
            cards = [random.choice(idle or able or DECK), *random.choices(able or DECK, k=3)]
        for card in cards:
            if len(riders) != 1:
                self._reroute(card)

    def _reroute(self, card: Card) -> None:
        """Keep the cheapest way to each place, clue by clue."""
        self.tried += 1
        guess = self.guess
        guess.send(card, 0)
        tic_present, tic_unpaired = guess.of_tics(card)
        cost = [0 if place == STOCK else inf for place in self.places]
        way = [0] * len(cost)
        if card not in self.concerns:
            self._find_concerns(card)
        for at, clue in self.concerns[card]:
            if isinstance(clue, _Lack):
                cost[clue.seat] = inf
                continue
            source, target, cards, unpaired = clue
            if tic_unpaired & at:
                cost[target] += self.toll[at]
            if card not in cards:
                continue
            if len(cards) == 1:
                cost = [0 if place == target else inf for place in self.places]
                way[target] = way[source] | at
                continue
            fare = cost[source] + self.price[at] + _CROWDING * len(guess.riders[at])
            if tic_present & at and card in unpaired:
                fare += self.toll[at]
            if fare < cost[target]:
                cost[target], way[target] = fare, way[source] | at
        guess.send(card, way[cost.index(min(cost))])

    def _find_concerns(self, card: Card) -> None:
        """The clues on some route between the places where the card was seen."""
        reachable, places = 0, {STOCK}
        for at, clue in self.guess.clues.items():
            if card not in clue.cards:
                continue
            if isinstance(clue, _Lack):
                places.discard(clue.seat)
            elif clue.source in places:
                reachable |= at
                places = {clue.target} if len(clue.cards) == 1 else places | {clue.target}
            elif len(clue.cards) == 1:
                raise ValueError(f"no deal fits this seat's history of {card}")
        concerns: list[tuple[int, _Transfer | _Lack]] = []
        self.reach[card], places = 0, set(self.places)
        for at, clue in reversed(self.guess.clues.items()):
            if isinstance(clue, _Lack):
                if card in clue.cards:
                    concerns.append((at, clue))
                    places.discard(clue.seat)
            elif clue.target in places and reachable & at:
                concerns.append((at, clue))
                self.reach[card] |= at
                places = {clue.source} if len(clue.cards) == 1 else places | {clue.source}
            elif clue.target in places and clue.unpaired:
                concerns.append((at, clue._replace(cards=frozenset())))
        self.concerns[card] = concerns[::-1]

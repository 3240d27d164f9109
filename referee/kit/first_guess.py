"""The first guess that fits a history.

Dealing at random until all fits would never end in a long match. So the cards are routed, as wires
are on a chip (McMurchie and Ebeling's PathFinder, 1995): each takes its cheapest route through the
moves, and a move grows dearer while two cards want it, and cheaper while none does.
"""

from math import inf
from random import Random

from referee.games.card_history import FACE_UP, STOCK, CardHistory, Lack, Transfer
from referee.games.cards import DECK, Card
from referee.kit.guess import Guess, bits

_PATIENCE = 300_000  # routes tried; a true history takes hundreds, rarely ten thousand
_CROWDING = 2.0  # added to a move's price for each card that is on it already


def first_guess(history: CardHistory, random: Random) -> Guess:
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
        self.concerns: dict[Card, list[tuple[int, Transfer | Lack]]] = {}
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
                self._settle(at)
            for card in DECK:
                if clashes := self.guess.clashes(card):
                    for at in bits(clashes):
                        self.toll[at] += 0.5
                    self._reroute(card)

    def _settle(self, at: int) -> None:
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
            if isinstance(clue, Lack):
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
            if isinstance(clue, Lack):
                places.discard(clue.seat)
            elif clue.source in places:
                reachable |= at
                places = {clue.target} if len(clue.cards) == 1 else places | {clue.target}
            elif len(clue.cards) == 1:
                raise ValueError(f"no deal fits this seat's history of {card}")
        concerns: list[tuple[int, Transfer | Lack]] = []
        self.reach[card], places = 0, set(self.places)
        for at, clue in reversed(self.guess.clues.items()):
            if isinstance(clue, Lack):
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

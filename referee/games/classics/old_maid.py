"""Old Maid, with the TIC cards: a game of hidden moves and chance."""

from itertools import combinations
from typing import Any

from referee.games.classics import house_strategies
from referee.games.tic.cards import DECK, HIDDEN, Card, has_tic
from referee.rules import Game, Option

IDLE_OFFERS_A_SEAT = 10


class OldMaid(Game):
    """Pass cards on and lay Tics. Whoever is left with fewest cards wins.

    Offer two cards face down (the move 211+354, lower first), or your only one. The next seat that
    has cards gets one of them at random. If it then holds a Tic it lays one, face up (the move
    352+354), and it makes the next offer. The match ends when fewer than two seats have cards, when
    no Tic is left in play, or when ten rounds of offers bring no pair.
    """

    name = "old-maid"
    seats = range(2, 7)
    hidden_moves = True
    lower_wins = True
    score_name = "cards left"
    declared_options = (Option("hand_size", 12, range(1, 21), "cards each; seat 0 has one more"),)
    bots = house_strategies("old_maid")
    scene_class = "referee.games.classics.drawing:OldMaidScene"
    encoding_class = "referee.games.classics.encodings:OldMaidEncoding"

    def setup(self) -> None:
        size = self.options["hand_size"]
        cards = self.random.sample(DECK, size * self.players + 1)
        self.hands: list[list[Card]] = [cards[: size + 1]]
        self.hands += [cards[start : start + size] for start in range(size + 1, len(cards), size)]
        self.laid: list[list[list[Card]]] = [[] for _ in self.hands]  # each seat's pairs
        self.mover = 0
        self.phase = "offer"  # or "lay"
        self.last_move_hidden = False
        self.idle_offers = 0

    def movers(self) -> list[int]:
        return [] if self.phase == "offer" and self.reason() else [self.mover]

    def legal(self, seat: int) -> list[str]:
        hand = sorted(self.hands[seat])
        if len(hand) == 1:
            return [f"{hand[0]:d}"]
        pairs = combinations(hand, 2)
        return [f"{a:d}+{b:d}" for a, b in pairs if self.phase == "offer" or a.is_tic(b)]

    def apply(self, seat: int, move: str) -> None:
        cards = [Card(number) for number in move.split("+")]
        self.last_move_hidden = self.phase == "offer"
        if self.phase == "offer":
            self.pass_on(seat, self.random.choice(cards))
        else:
            self.lay(seat, cards)

    def pass_on(self, seat: int, card: Card) -> None:
        taker = self.mover = self.next_with_cards(seat)
        self.hands[seat].remove(card)
        self.hands[taker].append(card)
        for watcher in range(self.players):
            shown = card if watcher in (seat, taker) else HIDDEN
            self.tell(watcher, {"from": seat, "to": taker, "card": shown})
        if has_tic(self.hands[taker]):
            self.phase = "lay"
        else:
            self.idle_offers += 1

    def lay(self, seat: int, pair: list[Card]) -> None:
        self.hands[seat] = [card for card in self.hands[seat] if card not in pair]
        self.laid[seat].append(pair)
        self.phase, self.idle_offers = "offer", 0
        if not self.hands[seat]:
            self.mover = self.next_with_cards(seat)

    def next_with_cards(self, seat: int) -> int:
        others = [*range(seat + 1, self.players), *range(seat)]
        return next((other for other in others if self.hands[other]), seat)

    def shown_to(self, watcher: int, seat: int, move: str) -> str | None:
        return None if self.last_move_hidden else move

    def view(self, seat: int) -> dict[str, Any]:
        return {
            "hand": sorted(self.hands[seat]),
            "hand_sizes": self.scores(),
            "phase": self.phase,
            "laid": self.laid,
            "idle_offers": self.idle_offers,
        }

    def scores(self) -> list[int]:
        return [len(hand) for hand in self.hands]

    def reason(self) -> str | None:
        if sum(map(bool, self.hands)) < 2:
            return "out"
        if not has_tic(card for hand in self.hands for card in hand):
            return "no_tics"
        return "stalemate" if self.idle_offers >= IDLE_OFFERS_A_SEAT * self.players else None

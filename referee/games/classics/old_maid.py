"""Old Maid, with the TIC cards: a game of hidden moves and chance."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from random import Random
from typing import Any, Self

from referee.games.classics import house_strategies
from referee.games.tic.cards import DECK, HIDDEN, Card, has_tic
from referee.games.tic.guess import FACE_UP, STOCK, CardHistory, first_guess
from referee.match.messages import Turn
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

    def describe(self, seat: int, move: str) -> str:
        cards = " and ".join(str(Card(number)) for number in move.split("+"))
        if not self.last_move_hidden:
            return f"lays {cards}"
        return f"offers {cards}, and seat {self.mover} gets {self.hands[self.mover][-1]}"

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

    @classmethod
    def sample(cls, turn: Turn, random: Random) -> Self:
        state, game = turn.state, cls(turn.start.players, turn.start.options, random)
        guess = first_guess(_retold(turn, game.scores()), random)
        game.laid = [[[*map(Card, pair)] for pair in pairs] for pairs in state["laid"]]
        game.phase, game.idle_offers = state["phase"], state["idle_offers"]
        game.mover = turn.start.seat
        while True:
            guess.vary(random)
            game.hands = [guess.cards_in(seat) for seat in range(game.players)]
            if has_tic(card for hand in game.hands for card in hand):  # or the match would be over
                return game


@dataclass
class _Pass:
    giver: int
    taker: int
    card: Card  # HIDDEN unless this seat gave or took it
    laid: Sequence[Card] = ()  # by the taker, straight after


def _passes(turn: Turn) -> list[_Pass]:
    passes: list[_Pass] = []
    for event, following in pairwise([*turn.history, None]):
        assert event
        # An offer, which only its own seat hears of, comes in the tick of its pass.
        is_offer = following and following.action is None and following.tick == event.tick
        if event.action is None:
            passes.append(_Pass(event.tell["from"], event.tell["to"], Card(event.tell["card"])))
        elif not is_offer:
            passes[-1].laid = [Card(number) for number in str(event.action).split("+")]
    return passes


def _retold(turn: Turn, sizes: list[int]) -> CardHistory:
    """How the cards have moved, as far as the seat knows. `sizes` are those of the deal."""
    me, passes = turn.start.seat, _passes(turn)
    dealt = set(map(Card, turn.state["hand"]))
    for each in reversed(passes):
        if each.taker == me:
            dealt = dealt.union(each.laid) - {each.card}
        elif each.giver == me:
            dealt.add(each.card)
    history = CardHistory(me)
    for card in sorted(dealt):
        history.move(STOCK, me, card)
    for seat, size in enumerate(sizes):
        history.draw(seat, size * (seat != me))
    clean: set[int] = set()  # once a hand has no Tic, any that it gets is with the new card
    for each in passes:
        taker = each.taker
        cards = [each.card] if each.card else each.laid if taker in clean else ()
        history.move(each.giver, taker, *cards, unpaired=() if each.laid else DECK)
        sizes[each.giver] -= 1
        sizes[taker] += 1 - len(each.laid)
        for card in each.laid:
            history.move(taker, FACE_UP, card)
        if not each.laid and taker not in (me, *clean):
            clean.add(taker)
            history.has_no_tic(taker, sizes[taker], aside=len(sizes))
    return history

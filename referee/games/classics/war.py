"""War, with the TIC cards: a game of sealed moves."""

from collections.abc import Mapping
from random import Random
from typing import Any, Self

from referee.games.classics import house_strategies
from referee.games.tic.cards import DECK, Card
from referee.match.messages import Turn
from referee.rules import Game, Option

HAND = 5

_RELATIONS = ("a Nic", "a Single", "a Tic")  # by the number of traits shared


class War(Game):
    """Bid a card in secret for each prize. The closest match takes the pot.

    Everyone holds five cards. The prize lies face up, and so does the next round's. All choose a
    card at once (the move 354), and these cards go into the pot with the prize. The card that
    shares most traits with the prize takes the pot; of several, the one with the highest number.
    If that leaves a tie, the pot stays for the next round. Then everyone draws a card, and a new
    prize is turned. When the stock is too small for that, whoever has taken most cards wins.
    """

    name = "war"
    seats = range(2, 5)
    simultaneous = True
    score_name = "cards taken"
    declared_options = (Option("deck_size", 125, range(12, 126), "cards in play"),)
    bots = house_strategies("war")
    scene_class = "referee.games.classics.drawing:WarScene"
    encoding_class = "referee.games.classics.encodings:WarEncoding"

    @classmethod
    def check_options(cls, players: int, options: Mapping[str, Any]) -> None:
        if options["deck_size"] < (least := HAND * players + 2):
            raise ValueError(f"{players} players need a deck_size of at least {least}.")

    def setup(self) -> None:
        self.stock: list[Card] = self.random.sample(DECK, self.options["deck_size"])
        self.hands = [self.draw(HAND) for _ in range(self.players)]
        self.prizes = self.draw(2)  # this round's and the next; none once the match is over
        self.pot: list[Card] = []
        self.taken = [0] * self.players
        self.bids: dict[int, Card] = {}
        self.last_round: dict[str, Any] | None = None

    def draw(self, count: int) -> list[Card]:
        drawn, self.stock = self.stock[:count], self.stock[count:]
        return drawn

    def movers(self) -> range:
        return range(self.players if self.prizes else 0)

    def legal(self, seat: int) -> list[str]:
        return [f"{card:d}" for card in sorted(self.hands[seat])]

    def apply(self, seat: int, move: str) -> None:
        self.bids[seat] = Card(move)

    def describe(self, seat: int, move: str) -> str:
        bid, prize = Card(move), self.prizes[0]
        return f"bids {bid}: {_RELATIONS[bid.shared(prize)]} with the prize, {prize}"

    def resolve(self) -> None:
        prize, bids = self.prizes[0], [self.bids.pop(seat) for seat in range(self.players)]
        for hand, bid in zip(self.hands, bids, strict=True):
            hand.remove(bid)
        self.pot += [prize, *bids]
        strengths = [(bid.shared(prize), bid.number) for bid in bids]
        best = max(strengths)
        winner = strengths.index(best) if strengths.count(best) == 1 else None
        if winner is not None:
            self.taken[winner] += len(self.pot)
            self.pot = []
        self.last_round = {"prize": prize, "cards": bids, "winner": winner}
        if len(self.stock) <= self.players:
            self.prizes = []
            return
        for hand in self.hands:
            hand += self.draw(1)
        self.prizes = self.prizes[1:] + self.draw(1)

    def view(self, seat: int) -> dict[str, Any]:
        prize, next_prize = self.prizes or (None, None)
        return {
            "hand": sorted(self.hands[seat]),
            "prize": prize,
            "next_prize": next_prize,
            "pot": self.pot,
            "stock": len(self.stock),
            "taken": self.taken,
            "last_round": self.last_round,
        }

    def scores(self) -> list[int]:
        return self.taken

    def reason(self) -> str:
        return "deck_out"

    @classmethod
    def sample(cls, turn: Turn, random: Random) -> Self:
        state, game = turn.state, cls(turn.start.players, turn.start.options, random)
        game.prizes = [Card(state["prize"]), Card(state["next_prize"])]
        game.pot, game.taken = [*map(Card, state["pot"])], list(state["taken"])
        game.last_round, hand = state["last_round"], [*map(Card, state["hand"])]
        seen = {*hand, *game.prizes, *game.pot, *(Card(str(one.action)) for one in turn.history)}
        rounds = [each["last_round"] for each in (state, *turn.earlier_states())]
        seen.update(Card(each["prize"]) for each in rounds if each)
        unseen = sorted(set(DECK) - seen)
        game.stock = random.sample(unseen, state["stock"] + HAND * (game.players - 1))
        seats = range(game.players)
        game.hands = [hand if seat == turn.start.seat else game.draw(HAND) for seat in seats]
        return game

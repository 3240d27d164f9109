"""Memory, with the TIC cards: a game that tells its seats what it will not show again."""

from random import Random
from typing import Any, Self

from referee.games.classics import house_strategies
from referee.games.tic.cards import DECK, Card, has_tic
from referee.match.messages import Turn
from referee.rules import Game, Option

IDLE_TURNS_A_SEAT = 10


class Memory(Game):
    """Turn two face-down cards, and keep them if they make a Tic.

    The cards lie in places numbered from 0. Turn one (the move 7), look at it, and turn another.
    Everyone is told both cards, once. If they make a Tic you take the pair and go again. If not,
    they are turned back and the next seat moves. The match ends when no Tic is left on the table,
    or when ten rounds of turns bring neither a pair nor a new card. Most pairs wins.
    """

    name = "memory"
    seats = range(2, 5)
    score_name = "pairs"
    draw_probability = 0.15
    declared_options = (Option("cards", 30, range(10, 126), "cards on the table"),)
    bots = house_strategies("memory")
    scene_class = "referee.games.classics.drawing:MemoryScene"
    encoding_class = "referee.games.classics.encodings:MemoryEncoding"

    def setup(self) -> None:
        cards = self.random.sample(DECK, self.options["cards"])
        self.table: dict[int, Card] = dict(enumerate(cards))  # by place
        self.face_up: int | None = None  # the place of the turn's first card
        self.seen: set[int] = set()
        self.pairs = [0] * self.players
        self.mover = 0
        self.idle_turns = 0

    def movers(self) -> list[int]:
        return [] if self.reason() else [self.mover]

    def legal(self, seat: int) -> list[str]:
        return [str(place) for place in self.table if place != self.face_up]

    def apply(self, seat: int, move: str) -> None:
        place = int(move)
        for watcher in range(self.players):
            self.tell(watcher, {"place": place, "card": self.table[place]})
        if self.face_up is None:
            self.face_up = place
            return
        first, self.face_up = self.face_up, None
        if self.table[first].is_tic(self.table[place]):
            del self.table[first], self.table[place]
            self.pairs[seat] += 1
            self.idle_turns = 0
        else:
            self.mover = (seat + 1) % self.players
            self.idle_turns = self.idle_turns + 1 if {first, place} <= self.seen else 0
        self.seen |= {first, place}

    def describe(self, seat: int, move: str) -> str:
        if self.face_up is not None:
            return f"turns {move}"
        return f"turns {move} and {'finds no Tic' if int(move) in self.table else 'takes a pair'}"

    def view(self, seat: int) -> dict[str, Any]:
        place = self.face_up
        return {
            "places": list(self.table),
            "face_up": None if place is None else {"place": place, "card": self.table[place]},
            "pairs": self.pairs,
            "idle_turns": self.idle_turns,
        }

    def scores(self) -> list[int]:
        return self.pairs

    def reason(self) -> str | None:
        if not has_tic(self.table.values()):
            return "no_tics"
        return "stalemate" if self.idle_turns >= IDLE_TURNS_A_SEAT * self.players else None

    @classmethod
    def sample(cls, turn: Turn, random: Random) -> Self:
        state, game = turn.state, cls(turn.start.players, turn.start.options, random)
        told = [event.tell for event in turn.history if event.action is None]
        known = {each["place"]: Card(each["card"]) for each in told}
        game.face_up = state["face_up"] and state["face_up"]["place"]
        game.seen = {each["place"] for each in (told[:-1] if state["face_up"] else told)}
        game.pairs, game.idle_turns = list(state["pairs"]), state["idle_turns"]
        game.mover = turn.start.seat
        unseen = sorted(set(DECK).difference(known.values()))
        while True:
            guesses = iter(random.sample(unseen, len(unseen)))
            game.table = {place: known.get(place) or next(guesses) for place in state["places"]}
            if has_tic(game.table.values()):  # or the match would be over
                return game

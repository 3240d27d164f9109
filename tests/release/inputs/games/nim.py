from typing import ClassVar

from referee.rules import Game, Option


class Nim(Game):
    """Take one to three stones. Whoever takes the last one wins."""

    name = "nim"
    seats = 2
    declared_options: ClassVar = [Option("stones", 9, range(1, 100), "the fewest at the start")]
    bots: ClassVar = {"cautious": lambda turn: turn.legal[0]}

    def setup(self):
        self.stones, self.next = self.options["stones"] + self.random.randrange(4), 0

    def movers(self):
        return [self.next] if self.stones else []

    def legal(self, seat):
        return [str(count) for count in (1, 2, 3) if count <= self.stones]

    def apply(self, seat, move):
        self.stones, self.next = self.stones - int(move), 1 - seat

    def view(self, seat):
        return {"stones": self.stones}

    def scores(self):
        return [int(seat != self.next) for seat in range(2)]

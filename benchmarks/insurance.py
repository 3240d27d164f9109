"""A game in which one choice wins a little nearly always, and now and then loses it all again."""

from referee.rules import Game

ODDS = 100


class Insurance(Game):
    """Each seat may sell the other a policy for 1. One in 100 ends in a claim of 100."""

    name = "insurance"
    scoring = "payoff"

    def setup(self) -> None:
        self.claim_on = self.random.randrange(ODDS)  # a seat, or more often nobody
        self.mover = 0
        self.lead = 0  # of seat 0

    def movers(self) -> list[int]:
        return [self.mover] if self.mover < 2 else []

    def legal(self, seat: int) -> list[str]:
        return ["pass", "sell"]

    def apply(self, seat: int, move: str) -> None:
        if move == "sell":
            self.lead += (1 - ODDS * (self.claim_on == seat)) * (-1 if seat else 1)
        self.mover += 1

    def view(self, seat: int) -> None:
        return None

    def scores(self) -> list[int]:
        return [self.lead, -self.lead]

from referee.rules import Game, Option


class Archery(Game):
    """Each seat aims once at a target of 70, and the wind moves its arrow. The nearest wins."""

    name = "archery"
    seats = range(1, 4)
    declared_options = (Option("breaks", 0.0, (0.0, 1.0), "the share of deals that fail"),)

    def setup(self):
        self.winds = [self.random.gauss(0, 5) for _ in range(self.players)]
        self.flag, self.aims = self.random.random(), []

    def movers(self):
        return [len(self.aims)] if len(self.aims) < self.players else []

    def legal(self, seat):
        return [str(aim) for aim in range(101)]

    def apply(self, seat, move):
        assert self.flag >= self.options["breaks"]
        self.aims.append(int(move))

    def view(self, seat):
        return {"flag": self.flag}

    def scores(self):
        misses = [-abs(aim + wind - 70) for aim, wind in zip(self.aims, self.winds, strict=False)]
        return misses + [-100] * (self.players - len(misses))

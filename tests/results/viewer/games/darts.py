from referee.rules import Game, Option


class Darts(Game):
    """Throw three darts each. A bold throw scores more, or nothing.

    The most points win.
    """

    name = "darts"
    seats = range(1, 9)
    score_name = "points"
    declared_options = (Option("wind", 0.5, (0.0, 1.0)),)

    def setup(self):
        self.throws, self.points = 0, [0] * self.players

    def movers(self):
        return [self.throws % self.players] if self.throws < 3 * self.players else []

    def legal(self, seat):
        return ["safe", "Bold"]

    def apply(self, seat, move):
        self.throws += 1
        hit = self.random.uniform(0, 10)
        self.points[seat] += 1.5 if move == "safe" else hit * (hit > 10 * self.options["wind"])

    def view(self, seat):
        return {"my points": self.points[seat]}

    def scores(self):
        return self.points

    def picture(self):
        bars = "".join(
            f'<rect y="{10 * seat}" width="{points + 1}" height="8" fill="#00f"/>'
            for seat, points in enumerate(self.points)
        )
        return f'<svg viewBox="0 0 40 {10 * self.players}">{bars}</svg>'

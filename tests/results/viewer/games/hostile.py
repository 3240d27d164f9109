from referee.rules import Game

TEXT = "</script><img src=x onerror=alert(1)>\x1b[2J[bold]{{7*7}}"
SVG = """<svg viewBox="0 0 10 10" onload="alert(1)"><script>alert(2)</script>
<style>@import "missing.css"; body { display: none }</style>
<image href="missing.png" width="1" height="1"/><rect width="10" height="10" fill="#00f"/></svg>"""


class Hostile(Game):
    """All its text would act, if it were not kept as text: <img src=x onerror=alert(1)>\x1b[2J"""

    name = "hostile"
    title = score_name = TEXT
    seats = range(2, 3)

    def setup(self):
        self.moves = 0

    def movers(self):
        return [self.moves % 2] if self.moves < 3 else []

    def legal(self, seat):
        return [TEXT]

    def apply(self, seat, move):
        self.moves += 1
        self.tell(seat, TEXT)
        return TEXT

    def describe(self, seat, move):
        return TEXT * 15 if seat else None

    def view(self, seat):
        return {TEXT: [TEXT, seat]}

    def scores(self):
        return [self.moves, -0.5]

    def reason(self):
        return TEXT

    def picture(self):
        return [SVG, TEXT, "<svg ><b>never closed", ""][self.moves]

from referee.rules import Game

ORDERS = [{"ship": ship, "go": "north"} for ship in range(250)]


class Scouts(Game):
    """Each seat moves in turn, in one of these ways:

    - `open`: all hear of it
    - `masked`: the others hear only of "a move"
    - `hidden`: they hear nothing, but their pictures change
    - `unseen`: they hear and see nothing
    - `peek`: all hear of it, but only the mover is told what it found
    - `shout`: all hear of it, and all are told

    A list of orders is as good as `open`.
    """

    name = "scouts"
    free_moves = True

    def setup(self):
        self.made = []

    def movers(self):
        return [len(self.made) % 2] if len(self.made) < 6 else []

    def legal(self, seat):
        return [ORDERS, "open"]

    def apply(self, seat, move):
        self.made.append(move)
        for watcher in [seat] if move == "peek" else [0, 1] if move == "shout" else []:
            self.tell(watcher, "gold")

    def shown_to(self, watcher, seat, move):
        return "a move" if move == "masked" else None if move in ("hidden", "unseen") else move

    def describe(self, seat, move):
        return f"does {move}" if isinstance(move, str) else None

    def view(self, seat):
        return len(self.made) - self.made.count("unseen")

    def scores(self):
        return [len(self.made), 0]

    def picture(self, seat=None):
        return f"for {'spectators' if seat is None else f'seat {seat}'} after {self.view(seat)}"

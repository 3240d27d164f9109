"""A whole game for referee. Change anything, then run `referee game check` on this folder."""

from referee.kit import Move, Turn
from referee.rules import Game, Option

Board = list[list[int]]  # each column, from the bottom up: the seats whose discs are in it


def makes_four(board: Board, column: int, seat: int) -> bool:
    """Whether the seat would complete a line by dropping a disc into this column."""

    def run(dx: int, dy: int) -> int:
        x, y, count = column + dx, len(board[column]) + dy, 0
        while 0 <= x < len(board) and 0 <= y < len(board[x]) and board[x][y] == seat:
            x, y, count = x + dx, y + dy, count + 1
        return count

    return any(run(dx, dy) + run(-dx, -dy) >= 3 for dx, dy in ((1, 0), (0, 1), (1, 1), (1, -1)))


def greedy(turn: Turn) -> Move:
    """A house bot. It wins if it can, blocks if it must, and otherwise plays at random."""
    for seat in (turn.start.seat, 1 - turn.start.seat):
        for move in turn.legal:
            if makes_four(turn.state["board"], int(move.text), seat):
                return move
    return turn.random.choice(turn.legal)


class ConnectFour(Game):
    """Take turns to drop a disc into a column. The first with four in a line wins.

    A move is the number of a column, from "0". The state is {"board": [...]}, which lists for each
    column the seats whose discs are in it, from the bottom up. A full board is a draw.
    """

    name = "connect-four"
    seats = 2
    declared_options = (
        Option("columns", 7, range(4, 13), "the width of the board"),
        Option("rows", 6, range(4, 13), "the height of the board"),
    )
    bots = {"greedy": greedy}

    def setup(self) -> None:
        self.board: Board = [[] for _ in range(self.options["columns"])]
        self.mover = 0
        self.winner: int | None = None

    def movers(self) -> list[int]:
        """The seats to ask now. None are left once the match is over."""
        return [self.mover] if self.winner is None and self.legal(self.mover) else []

    def legal(self, seat: int) -> list[str]:
        return [str(x) for x, discs in enumerate(self.board) if len(discs) < self.options["rows"]]

    def apply(self, seat: int, move: str) -> None:
        """The referee has made sure that the move is legal."""
        if makes_four(self.board, int(move), seat):
            self.winner = seat
        self.board[int(move)].append(seat)
        self.mover = 1 - seat

    def view(self, seat: int) -> dict[str, Board]:
        """All that this seat may know. Its bot gets it as `turn.state`."""
        return {"board": self.board}

    def scores(self) -> list[int]:
        return [int(seat == self.winner) for seat in range(2)]

    # All that follows is optional.

    def reason(self) -> str:
        return "full board" if self.winner is None else "four in a line"

    def picture(self) -> str:
        """What spectators see, as SVG or as plain text."""
        width, height = self.options["columns"], self.options["rows"]
        shapes = [f'<rect width="{width}" height="{height}" rx=".2" fill="navy"/>']
        for x, discs in enumerate(self.board):
            for y in range(height):
                fill = ("skyblue", "orange")[discs[y]] if y < len(discs) else "white"
                shapes += [f'<circle cx="{x + 0.5}" cy="{height - y - 0.5}" r=".4" fill="{fill}"/>']
        frame = f'xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}"'
        return f"<svg {frame}>{''.join(shapes)}</svg>"

    # With these two, `referee.training` makes it an environment for reinforcement learning.

    @staticmethod
    def all_moves(players: int, options: dict[str, int]) -> list[str]:
        return [str(x) for x in range(options["columns"])]

    @staticmethod
    def encode(turn: Turn) -> list[int]:
        """A number for each cell: 1 for the seat's own disc, -1 for the other's, 0 for none."""
        rows = int(turn.start.options["rows"])
        return [
            0 if y >= len(discs) else 1 if discs[y] == turn.start.seat else -1
            for discs in turn.state["board"]
            for y in range(rows)
        ]

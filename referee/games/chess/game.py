"""The rules of chess."""

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from referee.errors import InputError, require_extra
from referee.rules import Game, Option
from referee.rules.spec import GameSpec

if TYPE_CHECKING:
    from chess import Board


class Chess(Game):
    """Checkmate the other king. White is seat 0.

    A move is UCI text: e2e4, or e7e8q to promote. To castle, move the king two squares, or in
    Chess960 onto its rook. The state has the position as `fen`, and the first one as `start`.

    Nobody has to claim a draw. The match is drawn at once by stalemate, by too little material to
    mate with, when a position comes for the third time, or after fifty moves each with no capture
    and no move of a pawn.
    """

    name = "chess"
    score_name = "points"
    score_range = (0, 1)
    draw_probability = 0.3
    opening_moves = 4
    declared_options = (
        Option("chess960", False, meaning="draw one of the 960 starting positions for each deal"),
        Option("fen", "", meaning="start from this position"),
    )
    scored_by_result = True
    position_option = "fen"
    scene_class = "referee.games.chess.drawing:ChessScene"
    encoding_class = "referee.games.chess.encoding:ChessEncoding"
    book_reader = "referee.games.chess.notation:read_book"

    @classmethod
    def require_library(cls) -> None:
        require_extra("chess", "chess", "The game chess")

    @classmethod
    def spec_with(cls, players: int | None, options: Mapping[str, Any]) -> GameSpec:
        cls.require_library()
        if fen := options.get("fen"):
            try:
                board_at(fen, options["chess960"])
            except ValueError as error:
                raise InputError(f"option fen: {error}") from None
        return super().spec_with(players, options)

    def setup(self) -> None:
        fen, is_960 = self.options["fen"], self.options["chess960"]
        self.board = board_at(fen, is_960)
        if is_960 and not fen:
            self.board.set_chess960_pos(self.random.randrange(960))
        self.seen = Counter[str]()
        self.look()
        self.start = self.fen

    def look(self) -> None:
        """Work out all that follows from the board, once for each position."""
        board = self.board
        self.fen = board.fen()
        position = self.fen.rsplit(" ", 2)[0]  # without the counts of moves
        self.seen[position] += 1
        self.moves = {move.uci(): move for move in board.generate_legal_moves()}
        self.ending = ending_of(board, bool(self.moves), self.seen[position])

    def movers(self) -> list[int]:
        return [] if self.ending else [0 if self.board.turn else 1]

    def legal(self, seat: int) -> list[str]:
        return list(self.moves)

    def apply(self, seat: int, move: str) -> None:
        self.board.push(self.moves[move])
        self.board.clear_stack()  # `seen` has what matters of the past, and is quicker to copy
        self.look()

    def view(self, seat: int) -> dict[str, str]:
        return {"fen": self.fen, "start": self.start}

    def scores(self) -> list[float]:
        if self.ending == "checkmate":
            return [0, 1] if self.board.turn else [1, 0]
        return [0.5, 0.5] if self.ending else [0, 0]

    def reason(self) -> str:
        return self.ending


def ending_of(board: "Board", has_moves: bool, occurrences: int) -> str:
    """Why the match is over in this position, if it is."""
    if not has_moves:
        return "checkmate" if board.is_check() else "stalemate"
    if board.is_insufficient_material():
        return "insufficient_material"
    if board.halfmove_clock >= 100:
        return "fifty_moves"
    return "repetition" if occurrences >= 3 else ""


def board_at(fen: str, is_960: bool) -> "Board":
    """Raises `ValueError`, with the fix, unless a match can begin there. "" is the usual start."""
    import chess

    try:
        board = chess.Board(fen or chess.STARTING_FEN, chess960=is_960)
    except ValueError as error:
        raise ValueError(f"this is no FEN ({error!s:.200}). Correct it.") from None
    return checked_position(board)


def checked_position(board: "Board") -> "Board":
    if status := board.status():
        flaw = str(next(iter(status)).name).lower().replace("_", " ")
        fix = "Correct it."
        if "castling" in flaw and not board.chess960:
            fix = "Correct it, or for Chess960 add --option chess960=true."
        raise ValueError(f"the position is not legal: {flaw}. {fix}")
    if ending := ending_of(board, any(board.legal_moves), 3 if board.is_repetition() else 1):
        raise ValueError(f"the match would be over, by {ending.replace('_', ' ')}. Choose another.")
    return board

"""The encoding of chess.

An observation has 64 flags, a1 to h8, for each of White's and then Black's pawns, knights, bishops,
rooks, queens and king, for the rooks that may castle, and for the square of en passant. Then come
whether Black is to move, the seat, and the count toward fifty moves.

An action is 64 * from + to. From 4,096 on come the promotions to a knight, a bishop or a rook:
24 * that piece + 3 * the pawn's file + 0, 1 or 2 as it goes toward the a-file, straight on or
toward the h-file.
"""

import chess
import numpy as np

from referee.games.encoding import Encoding, Numbers
from referee.match.actions import Action
from referee.match.messages import Turn

_FROM_AND_TO = 64 * 64
_UNDERPROMOTIONS = (chess.KNIGHT, chess.BISHOP, chess.ROOK)


class ChessEncoding(Encoding):
    @property
    def action_count(self) -> int:
        return _FROM_AND_TO + len(_UNDERPROMOTIONS) * 8 * 3

    def actions(self, turn: Turn) -> dict[int, Action]:
        return {_number(chess.Move.from_uci(str(move))): move for move in turn.legal}

    def features(self, turn: Turn) -> Numbers:
        board = chess.Board(turn.state["fen"], chess960=self.options["chess960"])
        sets = [board.pieces(kind, colour) for colour in chess.COLORS for kind in chess.PIECE_TYPES]
        sets.append(chess.SquareSet(board.castling_rights))
        sets.append(chess.SquareSet([board.ep_square] if board.ep_square else []))
        squares = [is_in for each in sets for is_in in each.tolist()]
        counts = [not board.turn, turn.start.seat, min(1, board.halfmove_clock / 100)]
        return np.array([*squares, *counts], np.float32)


def _number(move: chess.Move) -> int:
    if move.promotion not in _UNDERPROMOTIONS:
        return 64 * move.from_square + move.to_square
    start, end = chess.square_file(move.from_square), chess.square_file(move.to_square)
    return _FROM_AND_TO + 24 * _UNDERPROMOTIONS.index(move.promotion) + 3 * start + end - start + 1

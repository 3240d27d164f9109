"""A chess board, for a terminal and for a page."""

from collections.abc import Callable, Iterator, Sequence
from typing import ClassVar, Self

import chess
import msgspec
from rich.text import Text

from referee.games.drawing import Comment, Scene
from referee.match.actions import Action, Move
from referee.match.messages import Event, read_json
from referee.match.table import Table

# Not chess.svg, whose pictures of 30 KB each would make a replay's page thirty times as large.
_SVG = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="-4 0 84 84" text-anchor="middle">'
    '<path d="M0 0h80v80H0z" fill="#edd9b4"/>'
    '<pattern id="p" width="20" height="20" patternUnits="userSpaceOnUse">'
    '<path d="M10 0h10v10H0v10h10z" fill="#b58a63"/></pattern>'
    '<path d="M0 0h80v80H0z" fill="url(#p)"/>{marks}'
    '<g font-size="2.8" font-family="sans-serif" fill="#999">'
    '<text x="5 15 25 35 45 55 65 75" y="83.2">abcdefgh</text>'
    '<text x="-2 -2 -2 -2 -2 -2 -2 -2" y="6 16 26 36 46 56 66 76">87654321</text></g>'
    '<g font-size="9.5" font-family="DejaVu Sans,Segoe UI Symbol,Apple Symbols,serif" '
    'stroke="#111" stroke-width=".5" paint-order="stroke" transform="translate(5 8.3)">'
    '<g fill="#fff">{white}</g><g fill="#222">{black}</g></g></svg>'
)
_AS_TEXT = "\ufe0e"  # or else a phone draws a pawn as an emoji


class ChessScene(Scene):
    reasons: ClassVar[dict[str, str]] = {
        "stalemate": "stalemate",
        "insufficient_material": "neither has the material to mate",
        "fifty_moves": "fifty moves passed with no capture and no move of a pawn",
        "repetition": "a position came for the third time",
    }
    shows_every_move = True
    is_won_on_score = False
    has_tells = False

    def lay_out(self, told: Sequence[msgspec.Raw]) -> None:
        self.scores = ()  # none has any until the end
        fen = read_json(next(iter(self.views.values())))["fen"]
        self._board = chess.Board(fen, chess960=bool(self.setting.options["chess960"]))
        self._marked: tuple[int, ...] = ()

    def follow(self, before: Self, step: Event, whole: Self, table: Table) -> Comment:
        if isinstance(step.action, Move):
            move = chess.Move.from_uci(step.action.text)
            self._marked = move.from_square, move.to_square
        return Comment()

    def notation(self, action: Action) -> str:
        return self._board.san(chess.Move.from_uci(action.text)) if isinstance(action, Move) else ""

    def draw(self, names: Sequence[str], width: int, active: int | None) -> list[Text]:
        white, black = self.scored_labels(names, active)
        return [black, *map(Text, self.as_text(names)), white]

    def as_text(self, names: Sequence[str]) -> Iterator[str]:
        """White's pieces are the capitals."""
        rows = zip(reversed(chess.RANK_NAMES), str(self._board).split("\n"), strict=True)
        yield from (f"  {rank}  {row}" for rank, row in rows)
        yield f"     {' '.join(chess.FILE_NAMES)}"

    def for_page(self, number: Callable[[object], int]) -> dict[str, object]:
        pieces = {chess.WHITE: "", chess.BLACK: ""}
        for square, piece in self._board.piece_map().items():
            solid = chess.UNICODE_PIECE_SYMBOLS[piece.symbol().lower()]
            mark = _AS_TEXT if piece.piece_type == chess.PAWN else ""
            pieces[piece.color] += f"<text {_place(square)}>{solid}{mark}</text>"
        marks = "".join(
            f'<rect {_place(square)} width="10" height="10" fill="#cd3" opacity=".55"/>'
            for square in self._marked
        )
        image = _SVG.format(marks=marks, white=pieces[chess.WHITE], black=pieces[chess.BLACK])
        return {"image": image.replace('"', "'"), "sheets": []}


def _place(square: int) -> str:
    return f'x="{10 * chess.square_file(square)}" y="{70 - 10 * chess.square_rank(square)}"'

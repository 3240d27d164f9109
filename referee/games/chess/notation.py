"""Chess in the files of other programs: openings as EPD, FEN or PGN, and matches as PGN."""

import io
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import count
from typing import Any

import chess
import chess.pgn

from referee.errors import InputError
from referee.games.books import book_lines, read_moves, require_few
from referee.games.chess.game import board_at, checked_position
from referee.match.actions import Move
from referee.match.adjudication import ADJUDICATED
from referee.match.conditions import Opening
from referee.match.record import Record, Step
from referee.match.tick_update import TickUpdate
from referee.rules.spec import MOST_OPENING_MOVES
from referee.text import one_line, printable

_TAG = re.compile(r'^\s*\[\w+\s+"', re.MULTILINE)
_FEN = re.compile(r"(?:\S+\s+){4}[0-9]+\s+[0-9]+")
_MOVE_NUMBER = re.compile(r"^[0-9]+\.+")
# PGN's standard has these words for the tag Termination.
_TERMINATIONS = {"timeout": "time forfeit", "illegal": "rules infraction", "crash": "abandoned"}


def read_book(text: str, source: str, options: Mapping[str, Any]) -> list[Opening]:
    """Each opening as its first position and its moves. Raises `InputError`."""
    is_960, openings = options["chess960"], list[Opening]()
    for place, read in _entries(text, source, options):
        try:
            if (board := read()) is None:
                break
            moves = [move.uci() for move in checked_position(board).move_stack]
            if len(moves) > MOST_OPENING_MOVES:
                raise ValueError(f"more than the limit of {MOST_OPENING_MOVES:,} moves")
        except ValueError as error:
            problem = printable(f"{place}: {error!s:.300}")
            raise InputError(
                problem if problem.endswith(".") else f"{problem}. Correct it."
            ) from None
        fen = board.root().fen()
        openings.append(("" if fen == chess.STARTING_FEN and not is_960 else fen, *moves))
        require_few(len(openings), source)
    return openings


def _entries(
    text: str, source: str, options: Mapping[str, Any]
) -> Iterator[tuple[str, Callable[[], chess.Board | None]]]:
    """The place of each, and what reads it."""
    if source.lower().endswith(".pgn") or _TAG.search(text):
        require_few(text.count("[Event "), source)
        read = partial(_read_game, io.StringIO(text), options["chess960"])
        return ((f"{source}, game {number}", read) for number in count(1))
    lines = book_lines(text, source)
    return ((place, partial(_read_line, line, place, options)) for place, line in lines)


class _OpeningReader(chess.pgn.BoardBuilder):
    """It plays a game's main line on a board of the kind that the match will have."""

    def __init__(self, is_960: bool) -> None:
        self._is_960, self._first = is_960, ""

    def visit_board(self, board: chess.Board) -> None:
        if not self._first:
            if type(board) is not chess.Board or board.chess960 > self._is_960:
                raise ValueError("this is a variant. For Chess960, add --option chess960=true.")
            board.chess960, self._first = self._is_960, board.fen()
            checked_position(board)
        super().visit_board(board)

    def visit_move(self, board: chess.Board, move: chess.Move) -> None:
        if not move:
            raise ValueError("a player cannot pass")

    def result(self) -> chess.Board:
        if self._first == chess.STARTING_FEN and not self.board.move_stack and not self._is_960:
            raise ValueError("it has neither moves nor a position. Remove it.")
        return self.board


def _read_game(file: io.StringIO, is_960: bool) -> chess.Board | None:
    return chess.pgn.read_game(file, Visitor=partial(_OpeningReader, is_960))


def _read_line(line: str, place: str, options: Mapping[str, Any]) -> chess.Board:
    """A position, or else moves as UCI text or in SAN."""
    if line.split()[0].count("/") > 1:
        if fen := _FEN.match(line):
            return chess.Board(fen[0], chess960=options["chess960"])
        return chess.Board.from_epd(line, chess960=options["chess960"])[0]
    board = board_at(options["fen"], options["chess960"])
    for word in read_moves(line, place):
        if (move := _MOVE_NUMBER.sub("", word)) and not board.push_san(move):
            raise ValueError("a player cannot pass")
    return board


def write_pgn(record: Record, tags: Mapping[str, str]) -> str:
    """`tags` are those that a replay does not know, such as Event and Date."""
    header, game = record.header, chess.pgn.Game()
    first = next(entry for entry in record.entries if isinstance(entry, TickUpdate))
    is_960 = bool(header.setting.options["chess960"])
    game.setup(chess.Board(first.turns[0].state["start"], chess960=is_960))
    node: chess.pgn.GameNode = game
    for step in record.moves_played:
        assert isinstance(step.action, Move)
        node = node.add_variation(chess.Move.from_uci(step.action.text), comment=_comment(step))
    ending, termination = record.result.reason.replace("_", " "), "normal"
    if record.faults:
        fault = record.faults[0]
        ending = f"{chess.COLOR_NAMES[not fault.seat].title()} has a fault: {fault.kind}"
        termination = _TERMINATIONS[fault.kind]
    elif record.result.reason == ADJUDICATED:
        termination = "adjudication"
    node.comments = [", ".join([*node.comments, ending])]
    white, black = record.result.ranks
    outcome = "1/2-1/2" if white == black else "1-0" if white < black else "0-1"
    tags = {**tags, "White": header.bots[0], "Black": header.bots[1], "Result": outcome}
    tags |= {"Termination": termination, "PlyCount": str(node.ply() - game.ply())}
    clocks = [str(tc or "-") for tc in header.time_controls or (None, None)]
    if clocks[0] == clocks[1]:
        tags["TimeControl"] = clocks[0]
    else:
        tags |= {"WhiteTimeControl": clocks[0], "BlackTimeControl": clocks[1]}
    game.headers.update({name: one_line(value, 120) for name, value in tags.items()})
    return game.accept(chess.pgn.StringExporter())


def _comment(step: Step) -> str:
    """Score, depth and time, in the form that fastchess and cutechess use."""
    if step.auto:
        return "book"
    return f"{step.evaluation or ''} {(step.think_us or 0) / 1e6:.3f}s".lstrip()

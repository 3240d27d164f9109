"""The rules of chess, and its books of openings."""

import random

import chess
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from referee.errors import InputError
from referee.games.chess.game import Chess
from referee.games.chess.notation import read_book

KINGS_AND_ROOK = "7k/8/8/8/8/8/8/R3K3 w - - {} 80"
AFTER_E4 = "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq -"
SHUFFLED = "bqnb1rkr/pppppppp/4n3/8/8/4N3/PPPPPPPP/BQNB1RKR w KQkq - 2 2"


def after(moves, fen="", chess960=False, seed=""):
    game = Chess(2, {"fen": fen, "chess960": chess960}, seed)
    for move in moves.split():
        (seat,) = game.movers()
        game.apply(seat, move)
    return game


def book(text, name="book.txt", chess960=False):
    return read_book(text, name, {"fen": "", "chess960": chess960})


@pytest.mark.parametrize(
    ("fen", "moves", "reason", "scores"),
    [
        ("", "f2f3 e7e5 g2g4 d8h4", "checkmate", [0, 1]),
        ("7k/8/5K2/8/8/8/8/6Q1 w - - 0 1", "g1g6", "stalemate", [0.5, 0.5]),
        ("7k/8/8/8/8/8/r7/KB6 w - - 0 1", "a1a2", "insufficient_material", [0.5, 0.5]),
        (KINGS_AND_ROOK.format(98), "a1a2 h8g8", "fifty_moves", [0.5, 0.5]),
        ("7k/8/6K1/8/8/8/8/R7 w - - 99 80", "a1a8", "checkmate", [1, 0]),
        ("", "g1f3 g8f6 f3g1 f6g8 " * 2, "repetition", [0.5, 0.5]),
    ],
)
def test_each_way_to_end(fen, moves, reason, scores):
    game = after(moves, fen)
    assert (game.movers(), game.reason(), game.scores()) == ([], reason, scores)


def test_a_position_with_other_rights_to_castle_is_no_repetition():
    there_and_back = "h1h2 h8h7 h2h1 h7h8 "
    assert after(there_and_back * 2, "4k2r/8/8/8/8/8/8/4K2R w Kk - 0 1").movers() == [0]
    assert after(there_and_back * 2, "4k2r/8/8/8/8/8/8/4K2R w - - 0 1").movers() == []


def test_a_double_step_that_cannot_be_taken_leaves_the_same_position():
    assert after("e2e4 " + "g8f6 g1f3 f6g8 f3g1 " * 2).reason() == "repetition"


@settings(max_examples=15)
@given(st.integers(0, 2**32), st.booleans())
def test_a_random_match_goes_as_on_a_board_that_remembers_every_move(seed, is_960):
    game, chance = after("", chess960=is_960, seed=str(seed)), random.Random(seed)
    board = chess.Board(game.view(0)["start"], chess960=is_960)
    while movers := game.movers():
        assert not (board.is_game_over() or board.is_repetition() or board.is_fifty_moves())
        assert set(game.legal(*movers)) == {move.uci() for move in board.legal_moves}
        game.apply(*movers, move := chance.choice(game.legal(*movers)))
        board.push_uci(move)
        assert game.view(1)["fen"] == board.fen()
    assert board.is_game_over() or board.is_repetition() or board.is_fifty_moves()


def test_chess960_draws_its_start_from_the_deal_and_castles_onto_the_rook():
    starts = [after("", chess960=True, seed=seed).view(0)["fen"] for seed in "abcda"]
    assert len(set(starts)) == 4
    assert "g1f1" in after("", SHUFFLED.replace("BQNB1RKR", "BQ3RKR"), True).legal(0)


@pytest.mark.parametrize(
    ("fen", "problem"),
    [("e4", "this is no FEN"), ("8/8/8/8/8/8/8/K7 w - - 0 1", "missing king"), (SHUFFLED, "960")],
)
def test_a_position_that_cannot_be_played_is_refused(fen, problem):
    with pytest.raises(InputError, match=problem):
        Chess.spec_with(2, {"fen": fen, "chess960": False})


@pytest.mark.parametrize(
    "text",
    [
        "e2e4 e7e5",
        "# title\n\n1. e4 e5\n",
        "1.e4 1...e5",
        '["e4", "e7e5"]',
        '[Event "?"]\n[Result "*"]\n\n1. e4 {best} (1. d4 d5) 1... e5! *\n',
    ],
)
def test_a_book_may_have_moves_in_any_usual_notation(text):
    assert book(text) == [("", "e2e4", "e7e5")]


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        (AFTER_E4, "0 1"),
        (f"{AFTER_E4} 3 7", "3 7"),
        (f"{AFTER_E4} 3 7; id 1", "3 7"),
        (f'{AFTER_E4} c0 "King\'s pawn"; hmvc 3; fmvn 7;', "3 7"),
        (f'{AFTER_E4} bm e5; id "a; b";', "0 1"),
        (f'[FEN "{AFTER_E4} 3 7"]\n\n*', "3 7"),
    ],
)
def test_or_positions_as_fen_epd_or_pgn(text, counts):
    assert book(text) == [(f"{AFTER_E4} {counts}",)]


def test_a_pgn_file_needs_no_tags():
    assert book("1. e4 *\n\n1. d4 *\n", "a.PGN") == [("", "e2e4"), ("", "d2d4")]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("e4 e5\ne4 e4", "line 2: illegal san: 'e4'"),
        ("e4 --", "line 1: a player cannot pass"),
        ("f3 e5 g4 Qh4", "line 1: the match would be over, by checkmate"),
        ("8/8/8/8/8/8/8/K7 w - -", "line 1: the position is not legal: missing king"),
        ("rnbqkbnr/pppppppp/8/8 w", "line 1: expected"),
        (SHUFFLED, "line 1: .* --option chess960=true"),
        ('[Event "a"]\n\n1. e4 *\n\n[Event "b"]\n\n1. e5 *', "game 2: illegal san"),
        ('[Variant "Atomic"]\n\n1. e4 *', "game 1: this is a variant"),
    ],
)
def test_a_bad_opening_is_refused_at_its_place(text, problem):
    with pytest.raises(InputError, match=f"book.txt, {problem}"):
        book(text)


@settings(max_examples=200)
@given(st.lists(st.sampled_from([*AFTER_E4.split(), "e4", "1.", "bm", *'*[]"{(;\n0'])))
def test_no_book_gives_anything_but_openings_or_a_message(words):
    for name in ("a.epd", "a.pgn"):
        try:
            openings = book(" ".join(words), name)
        except InputError as error:
            assert name in str(error)
        else:
            assert all(after(" ".join(moves), fen).movers() for fen, *moves in openings)

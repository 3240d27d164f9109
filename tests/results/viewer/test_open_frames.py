"""Open games as frames, as text, and on a terminal."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from referee.games.drawing import laid_out, svg_document
from referee.games.loader import load_game
from referee.games.registry import GAMES as BUILT_IN
from referee.games.tic.cards import Card
from referee.games.tic.drawing import draw_card
from referee.match.messages import read_json
from referee.match.replay_file import write_replay
from referee.results.viewer.frames import play_back, play_back_for_all
from referee.results.viewer.html import player_page
from referee.results.viewer.terminal import TerminalPlayer
from referee.results.viewer.words import as_json, move_list
from tests.match.open_games import OPEN_GAMES, Auction, Nim, Whispers, erratic, open_match, play_out
from tests.results.viewer.arranged import GAMES, random_replay

CARD_GAMES = [BUILT_IN[name] for name in ("war", "memory", "old-maid")]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=12,
)


def screens(playback):
    player = TerminalPlayer(playback)
    for player.step in range(len(playback.frames)):
        yield player.screen(80, 24).plain


def all_that_shows(playback):
    listed = [*move_list(playback), json.dumps(as_json(playback), default=str)]
    return "\n".join([*listed, *screens(playback), player_page([playback], "")])


@given(st.sampled_from(OPEN_GAMES + CARD_GAMES), st.integers(2, 3), st.integers(0, 999))
def test_a_seats_frames_hold_just_what_the_table_sent_it(rules, players, seed):
    match = open_match(rules, min(players, rules.declaration().max_seats), seed)
    sent = play_out(match, erratic(seed))
    _, *playbacks = play_back_for_all(write_replay(match.record()).decode(), "")
    for seat, (playback, (_, *messages)) in enumerate(zip(playbacks, sent, strict=True)):
        heard = []
        for frame in playback.frames:
            if (move := frame.move) and move.action:
                heard.append((frame.tick, move.seat, move.action, move.outcome, None))
            heard += [(frame.tick, seat, None, "", read_json(told.value)) for told in frame.told]
            assert not move or move.seat == seat or not (move.legal or move.auto or move.fault)
            assert frame.scene.picture is None and set(frame.scene.views) <= {seat}
        events = [event for message in messages for event in message.events]
        assert heard == [(e.tick, e.seat, e.action, e.outcome, e.tell) for e in events]
        if rules not in CARD_GAMES:
            shown = {bytes(state) for f in playback.frames for state in f.scene.views.values()}
            assert shown <= {bytes(message.state_json) for message in messages}
            assert not any(frame.scene.scores for frame in playback.frames[:-1])
            assert bytes(messages[-1].state_json) in shown


def test_a_seat_gets_no_picture_in_any_form():
    replay = random_replay(Auction)
    assert "The lot is worth" in all_that_shows(play_back(replay, ""))
    assert "The lot is worth" not in all_that_shows(play_back(replay, "", 0))


def test_a_seats_page_is_the_same_whatever_the_moves_that_it_never_heard():
    def page(moves, seat):
        match, moves = open_match(Whispers), iter(moves)
        play_out(match, lambda s, turn: (turn.legal[next(moves) if s else 0], 0))
        return player_page([play_back(write_replay(match.record()).decode(), "", seat)], "")

    one, other = [0, 1, 1, 1], [1, 2, 2, 1, 1, 0]
    assert page(one, 0) == page(other, 0)
    assert page(one, 1) != page(other, 1)


def test_sealed_moves_change_the_table_together():
    start, first, second, *_ = play_back(random_replay(Auction), "").frames
    assert first.sealed and first.scene is start.scene
    assert not second.sealed and second.scene.views != start.scene.views


@pytest.mark.parametrize("rules", CARD_GAMES)
def test_the_card_games_are_drawn_with_cards_on_a_standard_terminal(rules):
    playback, seen = play_back(random_replay(rules), ""), 0
    for frame, screen in zip(playback.frames[:20], screens(playback), strict=False):
        rows = [row for row in frame.scene.rows if not row.stacked]
        faces = [draw_card(Card(card)).plain for row in rows for card in row.cards if card]
        assert all(face in screen for face in faces)
        seen += len(faces)
    assert seen > 20


def test_without_a_picture_of_text_a_terminal_shows_the_views():
    assert "Shown to every seat\nstones: " in next(screens(play_back(random_replay(Nim), "")))
    darts = next(screens(play_back(random_replay(load_game(GAMES / "darts.py")), "")))
    assert "my points: 0" in darts and "<svg" not in darts


def test_a_games_text_stays_text_on_a_terminal():
    playback = play_back(random_replay(load_game(GAMES / "hostile.py")), "")
    for shown in ("\n".join(move_list(playback)), *screens(playback)):
        assert "\x1b" not in shown and "\\x1b[2J[bold]" in shown


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ({"left": 3, "hand": ["a", "b c", None]}, 'left: 3\nhand: a "b c" ·'),
        ({"board": [[1, 10], [None, 2]]}, "board:\n   1 10\n   ·  2"),
        ([[], [1, 0], []], "[]\n1 0\n[]"),
        (["x..", ".o.", "..x"], "x..\n.o.\n..x"),
        ([{"x": 1, "y": 2}, {"x": 3, "y": 4}], "- x: 1, y: 2\n- x: 3, y: 4"),
        ({"me": {"gold": 1}, "items": []}, "me:\n  gold: 1\nitems: []"),
    ],
)
def test_a_view_is_laid_out_by_its_shape(value, text):
    assert laid_out(value) == text


@given(JSON, st.integers(10**6, 10**7))
def test_no_shape_of_view_loses_a_value(value, number):
    assert str(number) in laid_out([value, [value, {"key": [number]}]])


@pytest.mark.parametrize(
    ("picture", "is_svg"),
    [
        ('\n<?xml version="1.0"?>\n<!-- a > b --><svg\nviewBox="0 0 1 1"></svg>', True),
        ('<svg xmlns="http://www.w3.org/2000/svg"/>', True),
        ("<svgish>", False),
        ("a board, not <svg >", False),
        ("<!--" * 100_000, False),
    ],
    ids=range(5),
)
def test_svg_is_told_from_text_and_gets_its_namespace(picture, is_svg):
    assert (svg_document(picture) or "").count("xmlns") == is_svg

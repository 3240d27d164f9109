"""Open games as frames, as text, and on a terminal."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from referee.games.drawing import laid_out, svg_document
from referee.games.loader import load_game
from referee.games.registry import GAMES as BUILT_IN
from referee.games.tic.cards import Card
from referee.games.tic.drawing import draw_card
from referee.match.actions import Move
from referee.match.messages import read_json
from referee.match.replay_file import write_replay
from referee.results.viewer.frames import play_back, play_back_for_all
from referee.results.viewer.html import FOLDER, markdown, player_page
from referee.results.viewer.terminal import TerminalPlayer
from referee.results.viewer.words import as_json, move_list
from tests.manual import Page
from tests.match.open_games import OPEN_GAMES, Auction, Nim, Whispers, erratic, open_match, play_out
from tests.results.viewer.arranged import GAMES, random_replay
from tests.results.viewer.in_page import unpacked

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
    return "\n".join([*listed, *screens(playback), unpacked(player_page([playback], ""))])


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


def scouts(*moves):
    match, moves = open_match(load_game(GAMES / "scouts.py")), iter(moves)
    play_out(match, lambda *_: (Move(next(moves)), 0))
    return play_back_for_all(write_replay(match.record()).decode(), "")


def test_a_seat_has_its_own_picture_in_step_with_the_captions_that_it_may_know():
    def story(playback):
        return [
            (int(frame.scene.picture[-1]), frame.move and frame.move.caption)
            for frame in playback.frames[1:]
        ]

    whole, first, second = scouts("open", "masked", "hidden", "unseen", "peek", "shout")
    said = [f"does {move}" for move in ("open", "masked", "hidden", "unseen", "peek", "shout")]
    assert story(whole) == list(zip((1, 2, 3, 3, 4, 5), said, strict=True))
    assert story(first) == [(1, said[0]), (2, ""), (3, said[2]), (4, said[4]), (5, said[5])]
    assert story(second) == [
        *((1, said[0]), (2, said[1]), (3, None), (3, said[3]), (4, ""), (5, said[5]))
    ]
    for playback, own in ((whole, "spectators"), (first, "seat 0"), (second, "seat 1")):
        assert set(re.findall(r"for (\w+(?: \d)?) after", all_that_shows(playback))) == {own}
    assert not any(frame.scene.scores for frame in first.frames[:-1])
    assert not re.search("does (hidden|peek)", all_that_shows(second))
    assert "bot: does open" in [*screens(second)][1]
    assert "did not hear of" in [*screens(second)][3]
    assert as_json(first)["steps"][0]["caption"] == "does open"


def test_a_long_move_is_cut_short_and_free_moves_are_called_examples():
    playback = play_back(random_replay(load_game(GAMES / "scouts.py")), "")
    player = TerminalPlayer(playback)
    player.step = [bool(f.move and f.move.action.is_json) for f in playback.frames].index(True)
    lines = [line.plain for line in player.page(100)]
    assert max(map(len, lines)) <= 100 and '"ship":249}]' in "".join(lines)
    assert "It had 2 example moves:" in lines and "legal action" not in all_that_shows(playback)
    assert "legal action" in [*screens(play_back(random_replay(Nim), ""))][1]


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("war", r"bids \d-\w+-\w+: a \w+ with the prize.*; seat \d takes 4 cards"),
        ("memory", r"turns (\d+) \(\1\)\n.*Told to seat 2: place \1 has \d-\w+-\w+"),
        ("old-maid", "Told to seat 2: seat 0 passes a card to seat 1"),
    ],
)
def test_the_card_games_say_what_happened_in_words(name, said):
    whole, *_, last = play_back_for_all(random_replay(BUILT_IN[name], 3), "")
    assert re.search(said, "\n".join(move_list(last)))
    assert all(frame.move.caption for frame in whole.frames[1:])
    assert not any("{" in screen for screen in screens(whole))


@pytest.mark.parametrize("seat", [None, 1])
def test_war_shows_one_round_at_a_time(seat):
    frames = play_back(random_replay(BUILT_IN["war"], 3), "", seat).frames

    def row(frame, label, seat=None):
        return next(r.cards for r in frame.scene.rows if (r.label, r.seat) == (label, seat))

    for first in range(1, len(frames), 3):
        bids = [None] * 3
        for frame in frames[first : first + 3]:
            bids[frame.move.seat] = int(frame.move.action.text)
            assert frame.move.caption.endswith(str(Card(*row(frame, "prize"))))
            assert [row(frame, "bid", each)[0] for each in range(3)] == bids
            assert [len(row(frame, "hand", n)) for n in range(3)] == [5 - bool(b) for b in bids]


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("Ways:\n- `a`\n- *b*", "<p>Ways:</p><ul><li><code>a</code></li><li><em>b</em></li></ul>"),
        ("<script>\x1b", "<p>&lt;script&gt;\\x1b</p>"),
        ("![a](https://a.example/a.png)", '<p>!<a href="https://a.example/a.png">a</a></p>'),
        ("[a](javascript:alert(1))", "<p>[a](javascript:alert(1))</p>"),
        ("[a](//a.example) [b](b.md)", "<p>a b</p>"),
        (" 0 | 1\n---+--\n *<* | _3_", "<pre> 0 | 1---+-- *&lt;* | _3_</pre>"),
        ("One.  Two\nthree.", "<p>One.  Twothree.</p>"),
        ("| a |\n|--:|", "<table><thead><tr><th>a</th></tr></thead></table>"),
    ],
)
def test_rules_are_markdown_that_can_neither_run_nor_load_anything(text, html):
    assert str(markdown(text)).replace("\n", "") == html


def test_the_manual_has_the_seats_colours():
    colours = re.findall(r"--hue: light-dark\((#\w+)", (FOLDER / "static/base.css").read_text())
    assert re.findall(r"`(#\w+)`", Page("writing-a-game.md").text) == colours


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
        ([100] * 15 + [1, 2], "100 " * 14 + "100\n1 2"),
        ([10] + [100] * 14 + [1, 10**70, 2], f"10 {'100 ' * 14}1\n{10**70}\n2"),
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

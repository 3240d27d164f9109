"""Clocks with an increment, resigning and adjudication, at the table."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from referee.errors import InputError
from referee.games.registry import GAMES
from referee.match.actions import RESIGN, Move
from referee.match.adjudication import Evaluation, Threshold
from referee.match.engine import PythonEngine
from referee.match.live import Match, deal_header
from referee.match.messages import TurnMessage
from referee.match.replay_file import write_replay
from referee.match.time_control import TimeControl
from referee.match.verify import BadReplay, verify
from referee.match.wire import json_lines, protobuf
from referee.seeds import Seed
from tests.match.open_games import OPEN_GAMES, Auction, Nim, Whispers, first_move, play_out
from tests.match.playing import encoded

EVERY_GAME = [*GAMES.values(), *OPEN_GAMES]
MS = 1000


def seated(rules, players=2, tc=None, own=(), resign_at=None, draw_at=None, **conditions):
    """`own` has the time control of each seat that has one."""
    setting = GAMES.conditions(rules, players, **conditions).with_time_control(tc)
    setting = setting.with_adjudication(resign_at, draw_at)
    params, deal = [{"tc": one} if one else {} for one in own], Seed(b"deal")
    header = deal_header(setting, deal, ["bot"] * players, params=params)
    return Match(header, deal, None, PythonEngine(rules))


def turns(sent):
    return [message for message in sent if isinstance(message, TurnMessage)]


def verified(match, edit=str):
    text = edit(write_replay(match.record()).decode())
    rules = next(one for one in EVERY_GAME if one.name == match.table.header.setting.game)
    return verify(text, "replay", GAMES, PythonEngine(rules)).result


@pytest.mark.parametrize(
    ("text", "ms"),
    [("10+0.1", (10000, 100)), ("60", (60000, 0)), (" 2s + .02S", (2000, 20)), ("0.001", (1, 0))],
)
def test_a_time_control_is_in_seconds(text, ms):
    assert TimeControl.parse(text) == ms


@pytest.mark.parametrize("text", ["", "0+1", "40/60", "1:00+1", "-1", "1+", "1801", "1e3", "0,5"])
def test_any_other_form_is_refused_with_an_example(text):
    with pytest.raises(InputError, match=r"such as 10\+0.1"):
        TimeControl.parse(text)


@given(st.integers(1, 1_800_000), st.integers(0, 1_800_000))
def test_a_time_control_reads_back_as_it_is_written(base, increment):
    assert TimeControl.parse(str(TimeControl(base, increment))) == (base, increment)


@given(st.integers(1, 5000), st.integers(0, 500), st.data())
def test_a_seat_gains_the_increment_and_keeps_what_it_does_not_use(base, increment, data):
    match, left = seated(Nim, tc=str(TimeControl(base, increment))), [base, base]

    def answer(seat, turn):
        assert [*turn.time_left_ms] == left and [*turn.increment_ms] == [increment] * 2
        assert match.table.deadline_ms(seat) == left[seat]
        assert match.table.start(seat).move_ms + turn.bank_ms == left[seat]
        used = data.draw(st.integers(0, left[seat]))
        left[seat] = max(1, left[seat] - used + increment)
        return Move("1"), used * MS

    play_out(match, answer)
    assert verified(match).reason == "finished"


def test_an_entrant_may_have_a_clock_of_its_own():
    match = seated(Nim, tc="10+0.1", own=["", "5+0.05"])
    _, second = map(turns, play_out(match, lambda *_: (Move("3"), 1000 * MS)))
    assert [turn.time_left_ms for turn in second[:2]] == [(9100, 5000), (8200, 4050)]
    assert second[0].increment_ms == (100, 50)
    assert verified(match) == match.record().result


def test_beside_such_an_entrant_the_others_keep_move_ms_and_their_bank():
    match = seated(Nim, own=["", "5"], move_ms=100, bank_ms=1000)
    first, _ = map(turns, play_out(match, lambda *_: (Move("1"), 150 * MS)))
    assert [(turn.bank_ms, turn.time_left_ms) for turn in first[:2]] == [
        (1000, (1100, 5000)),
        (950, (1050, 4850)),
    ]


def test_a_move_that_took_more_than_was_left_does_not_verify():
    match = seated(Nim, tc="1+0.1")
    play_out(match, lambda *_: (Move("3"), 200 * MS))
    with pytest.raises(BadReplay, match=r"line 7: .* past the deadline"):
        verified(match, lambda text: text.replace("200000", "600000"))


def test_a_clock_does_not_betray_a_hidden_move():
    sent = play_out(seated(Whispers, 3, tc="100"), lambda _, turn: (turn.legal[0], 50 * MS))
    seen = [turn.time_left_ms for turn in turns(sent[0])]
    assert {left[1:] for left in seen} == {(100_000, 100_000)} and seen[-1][0] < 100_000


@pytest.mark.parametrize("codec", [json_lines, protobuf])
@pytest.mark.parametrize("rules", [Nim, GAMES["gridsy"]])
def test_both_transports_carry_the_clocks(codec, rules):
    turn = seated(rules, tc="10+0.1", own=["", "5"]).next_turns()[0]
    heard = codec.decode_response(encoded(codec, turn), GAMES.typed_messages)
    assert (heard.time_left_ms, heard.increment_ms) == ((10000, 5000), (100, 0))


def test_a_match_with_no_time_control_has_the_messages_and_the_format_of_before():
    match = seated(Nim)
    turn = turns(play_out(match, first_move)[0])[0]
    assert b"time_left" not in json_lines.encode_response(turn)
    assert json.loads(write_replay(match.record()).split(b"\n")[0])["header"]["format"] == 2


@pytest.mark.parametrize("rules", EVERY_GAME, ids=lambda rules: rules.name)
@settings(max_examples=4)
@given(st.data())
def test_in_any_game_a_seat_that_resigns_is_last_and_has_no_fault(rules, data):
    players = data.draw(st.sampled_from([n for n in rules.declaration().seats if 1 < n < 4]))
    quitter, asked = data.draw(st.integers(0, players - 1)), []
    match = seated(rules, players, tc="1000+1")

    def answer(seat, turn):
        asked.append(seat)
        return RESIGN if seat == quitter else turn.legal[0], 7

    sent = play_out(match, answer)
    record = match.record()
    if quitter in asked:
        assert asked.count(quitter) == 1 and not record.faults
        assert record.result.ranks[quitter] == players
        assert (record.result.reason == "resigned") == (players == 2)
    heard = [event.action for messages in sent for one in messages[1:] for event in one.events]
    assert RESIGN not in heard
    assert verified(match) == record.result


def test_resigning_does_not_dodge_a_loss_of_payoff():
    match = seated(Auction, scoring="payoff", score_range=(-100, 100))
    play_out(match, lambda seat, turn: (turn.legal[0] if seat else RESIGN, 0))
    assert match.record().result.scores[0] == -100
    assert verified(match).reason == "resigned"


def adjudicated(scores, **thresholds):
    """The ranks, the reason and the number of moves, given each seat's scores in turn."""
    match, left = seated(GAMES["chess"], **thresholds), list(map(iter, scores))
    choices = Seed(b"moves")

    def answer(seat, turn):
        if (score := next(left[seat], "over")) == "over":
            return RESIGN, 0
        move = turn.legal[choices.number(len(turn.legal), turn.tick)]
        return move, 0, Evaluation(score) if isinstance(score, int) else score

    play_out(match, answer)
    result = verified(match)
    return result.scores, result.reason, len(match.record().moves_played)


@pytest.mark.parametrize(
    ("scores", "outcome"),
    [
        ([[0] * 9, [-600, -700, -600]], ((1, 0), "adjudicated", 6)),
        ([[-600, -600, Evaluation(mate=-5)], [0] * 9], ((0, 1), "adjudicated", 5)),
        ([[-600, -600, -599, -600, -600], [0] * 9], ((0, 1), "resigned", 10)),
        ([[-600, -600, None, -600, -600], [0] * 9], ((0, 1), "resigned", 10)),
        ([[9000, 9000, Evaluation(mate=1), 9000], [0] * 9], ((0, 1), "resigned", 8)),
    ],
)
def test_an_engine_loses_by_a_run_of_its_own_scores_and_never_wins_by_them(scores, outcome):
    assert adjudicated(scores, resign_at="600/3") == outcome


@pytest.mark.parametrize(
    ("scores", "outcome"),
    [
        ([[10] * 9, [-10] * 9], ((0.5, 0.5), "adjudicated", 8)),
        ([[0, 0, 0, 11, 0, 0, 0], [0] * 9], ((0.5, 0.5), "adjudicated", 11)),
        ([[0] * 6, [None] * 9], ((0, 1), "resigned", 12)),
    ],
)
def test_a_draw_takes_a_run_of_both_engines_from_a_move_on(scores, outcome):
    assert adjudicated(scores, draw_at="10/2/4") == outcome


@pytest.mark.parametrize("text", ["600", "600/0", "6.5/3", "600/3/1", "-600/3"])
def test_a_threshold_of_another_form_is_refused(text):
    with pytest.raises(InputError, match="such as 600/3"):
        Threshold.parse("resign_at", text)

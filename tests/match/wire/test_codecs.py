"""Both encodings against their references: the generated classes, and the `json` module."""

import json

import pytest
from google.protobuf.json_format import ParseDict
from hypothesis import given
from hypothesis import strategies as st

from referee.games.registry import GAMES, TIC_GAMES
from referee.games.tic.actions import (
    TIC_MESSAGES,
    Ask,
    Call,
    Challenge,
    Draw,
    Give,
    Play,
    Swap,
    View,
)
from referee.games.tic.cards import DECK, HIDDEN, Card
from referee.match.actions import WAIT, Move, Wait
from referee.match.messages import Answer, End, Event, Hello, ProtocolError, TurnMessage
from referee.match.wire import json_lines, protobuf
from referee.text import printable
from referee.v1 import table_pb2 as pb
from tests.match.playing import encoded, new_match

codecs = pytest.mark.parametrize("codec", [json_lines, protobuf], ids=["json", "protobuf"])

numbers = st.integers(0, 2**31 - 1)
cards = st.sampled_from([*DECK, HIDDEN])


def rows(items):
    return st.lists(items, max_size=5).map(tuple)


def actions(cards=cards, numbers=numbers):
    return st.one_of(
        st.builds(Play, cards, cards),
        st.builds(Challenge, cards),
        st.builds(Swap, cards, cards),
        st.builds(Call, st.lists(cards, max_size=50).map(tuple)),
        st.builds(Give, cards, numbers),
        st.builds(Ask, numbers, st.text(max_size=8)),
        st.builds(Move, st.text(max_size=8)),
        st.just(Draw()),
        st.just(Wait()),
    )


events = st.lists(
    st.builds(Event, numbers, numbers, actions(), st.sampled_from(["ok", "too_slow"])), max_size=3
)
counts = rows(numbers)
views = st.builds(
    View, rows(cards), rows(cards), counts, numbers, counts, counts, rows(rows(cards))
)
responses = st.one_of(
    st.builds(
        TurnMessage, numbers, numbers, views, events, st.lists(actions(), max_size=4), numbers
    ),
    st.builds(End, counts, counts, st.just("deck_out"), events),
    st.sampled_from([new_match(game).table.start(1) for game in TIC_GAMES]),
)
signed = st.integers(-(2**31), 2**31 - 1)
requests = st.builds(Answer, numbers, actions(signed.map(Card), signed), st.none())
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["play", "card", "call", "grid", "ask", "wanted", "move"]), inner
        )
    ),
    max_leaves=6,
)


@codecs
@given(responses)
def test_what_the_referee_sends_reads_back_the_same(codec, message):
    assert codec.decode_response(encoded(codec, message), TIC_MESSAGES) == message


@codecs
@given(requests)
def test_an_answer_reads_back_the_same(codec, answer):
    assert codec.decode_request(codec.encode_request(answer), TIC_MESSAGES) == answer


@given(responses)
def test_the_json_has_the_fields_of_the_proto_file(message):
    line = json_lines.encode_response(message)
    assert line.index(b"\n") == len(line) - 1
    expected = ParseDict(json.loads(line), pb.PlayResponse())
    assert pb.PlayResponse.FromString(protobuf.encode_response(message, GAMES)) == expected


def test_the_json_leaves_out_no_field_for_being_zero():
    empty = TurnMessage(0, 0, View((), (), (), 0, (), (), ()), [], [Give(HIDDEN, 0)], 0)
    turn = json.loads(json_lines.encode_response(empty))["turn"]
    assert list(turn) == [field.name for field in pb.Turn.DESCRIPTOR.fields][:6]
    assert list(turn["view"]) == [field.name for field in pb.View.DESCRIPTOR.fields]
    assert turn["legal"] == [{"give": {"card": 0, "to": 0}}]


@codecs
@given(requests, st.data())
def test_a_damaged_answer_is_read_or_refused_but_raises_nothing_else(codec, answer, data):
    damaged = bytearray(codec.encode_request(answer))
    at = data.draw(st.integers(0, len(damaged)))
    damaged[at : at + data.draw(st.integers(0, 3))] = data.draw(st.binary(max_size=4))
    try:
        assert isinstance(codec.decode_request(bytes(damaged), TIC_MESSAGES), Answer | Hello)
    except ProtocolError as error:
        assert printable(str(error)) == str(error)


@given(json_values | signed, json_values)
def test_any_json_is_read_or_refused_but_raises_nothing_else(turn, action):
    try:
        answer = json_lines.decode_request(
            json.dumps({"id": turn, "action": action}).encode(), TIC_MESSAGES
        )
    except ProtocolError as error:
        assert printable(str(error)) == str(error)
    else:
        assert json_lines.decode_request(json_lines.encode_request(answer), TIC_MESSAGES) == answer


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (b'{"hello": {}}\r\n', Hello()),
        (b'{"action": {"wait": {}}}', Answer(0, WAIT)),
        (b'{"id": 7.0, "action": {"play": {"card": 354.0}}}', Answer(7, Play(Card(354), HIDDEN))),
        (b'{"id": 7, "why": {"depth": 3}, "action": {"wait": {}}}', Answer(7, WAIT)),
        (b'{"hello": null, "id": 7, "action": {"wait": {}}}', Answer(7, WAIT)),
    ],
)
def test_json_as_other_languages_write_it_is_understood(line, expected):
    assert json_lines.decode_request(line, TIC_MESSAGES) == expected


@pytest.mark.parametrize(
    ("line", "says"),
    [
        (b'{"id": 1, "action": {"wait": {}}, "action": {"draw": {}}}', "two actions"),
        (b'{"id": 1, "action": {"play": {"card": 1}, "play": {"card": 2}}}', "two actions"),
        (b'{"id": 1, "action": {"wait": {}}}{"id": 2}', "is not JSON"),
        (b'{"id": 1, "action": {"move": "a", "move": "b"}}', "two actions"),
        (b'{"id": 1, "action": {"move": null}}', "cannot be null"),
        (b'{"id": 1, "action": {"move": "\\ud800"}}', "surrogate"),
        (b'{"id": 1, "action": {"jump": {}}}', "unknown action 'jump'"),
        (b'{"id": "1", "action": {"wait": {}}}', "id must be a whole number"),
        (b'{"id": true, "action": {"wait": {}}}', "id must be a whole number"),
        (b'{"id": 99999999999, "action": {"wait": {}}}', "32 bits"),
        (b'{"id": %b, "action": {"wait": {}}}' % (b"9" * 5000), "32 bits"),
        (b'{"id": 1, "action": {"play": {"card": NaN}}}', "whole number"),
        (b'{"id": 1, "note": "\xff", "action": {"wait": {}}}', "not UTF-8"),
        (b'{"id": 1, "wait": {}}', "neither hello nor action"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_refused_with_the_reason(line, says):
    with pytest.raises(ProtocolError, match=says):
        json_lines.decode_request(line, TIC_MESSAGES)


def test_two_protobuf_answers_run_together_are_two_actions():
    with pytest.raises(ProtocolError, match="2 actions"):
        protobuf.decode_request(protobuf.encode_request(Answer(1, WAIT)) * 2, TIC_MESSAGES)


def test_protobuf_from_a_later_version_is_understood():
    unknown_field = b"\xf8\x01\x07"
    answer = Answer(0, WAIT)
    assert (
        protobuf.decode_request(protobuf.encode_request(answer) + unknown_field, TIC_MESSAGES)
        == answer
    )
    assert protobuf.decode_response(unknown_field, TIC_MESSAGES) is None
    assert json_lines.decode_response(b'{"news": {}}', TIC_MESSAGES) is None

"""The readers of strangers' bytes: whatever comes is read or refused, and nothing else."""

import contextlib
import json
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from referee.errors import InputError, RefereeError
from referee.games.registry import GAMES
from referee.games.tic.actions import TIC_MESSAGES
from referee.match import replay_file
from referee.match.engine import PythonEngine
from referee.match.messages import MESSAGE_LIMIT, ProtocolError
from referee.match.replay_file import BadReplay, decompress, write_replay
from referee.match.verify import Replay, verify
from referee.match.wire import json_lines, protobuf
from tests.match.open_games import Auction, first_move, open_match, play_out


def auction():
    match = open_match(Auction, options={"lots": 2})
    play_out(match, first_move)
    return write_replay(match.record()).decode()


AUCTION = auction()
ODD_VALUES = [None, True, -1, 0, 9, 2**64, 0.5, 1e308, "", "x", [], [[]], {}, {"min": "x"}]


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@settings(max_examples=200, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from(ODD_VALUES))
def test_any_value_anywhere_in_format_2_is_refused_or_changes_no_result(place, value):
    lines = [json.loads(line) for line in AUCTION.splitlines()]
    found = list(places(lines))
    holder, key = found[place % len(found)]
    holder[key] = value
    text = "\n".join(map(json.dumps, lines))
    with contextlib.suppress(BadReplay, InputError):
        list(Replay(text, "", GAMES).play())
    with contextlib.suppress(BadReplay, InputError):
        result = verify(text, "", GAMES, PythonEngine(Auction)).result
        assert result == verify(AUCTION, "", GAMES, PythonEngine(Auction)).result


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ('{"step": ' + "[" * 500_000, "not a whole line"),
        ('{"step": {"tick": ' + "9" * 500_000 + "}}", "line 3"),
        ('{"step": {"tick": 1e999999}}', "line 3"),
        ('{"later": [' + "[]," * 1_100_000 + "0]}", "2,000,000 values"),
    ],
    ids=["nesting", "digits", "exponent", "values"],
)
def test_a_line_made_to_exhaust_the_reader_is_refused(line, says):
    with pytest.raises(BadReplay, match=says):
        list(Replay("\n".join([*AUCTION.splitlines()[:2], line]), "", GAMES).play())


def test_a_stored_replay_that_is_damaged_or_inflates_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(replay_file, "_STORED_LIMIT", 1000)
    assert decompress(zlib.compress(b"x" * 999)) == "x" * 999
    for stored in (zlib.compress(b"x" * 10**6), zlib.compress(b"x")[:-2], zlib.compress(b"\xff")):
        with pytest.raises(RefereeError, match="damaged"):
            decompress(stored)


@pytest.mark.parametrize(
    ("codec", "start", "filler"),
    [
        (json_lines, b'{"id": 1, "action": ', b"["),
        (json_lines, b'{"id": 1, "action": ', b'{"move":'),
        (json_lines, b'{"action": {"wait": {}}, "id": ', b"9"),
        (protobuf, b"", b"\x7b"),  # groups, each inside the last
        (protobuf, b"", b"\xff"),
        (protobuf, b"", b"\x1a\x02\x42\x00"),  # a wait, again and again
    ],
)
def test_a_message_made_to_exhaust_a_decoder_is_refused(codec, start, filler):
    with pytest.raises(ProtocolError):
        codec.decode_request((start + filler * MESSAGE_LIMIT)[:MESSAGE_LIMIT], TIC_MESSAGES)

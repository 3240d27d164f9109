"""The two forms in which an outside referee gives its result, and its command's placeholders."""

import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from referee.arena.outside.match import BadVerdict, check_seed, read_ranks, read_scores
from referee.arena.outside.run import fill_in


@pytest.mark.parametrize(
    "output",
    [
        "3\n-1\n",
        "3 -1 then text 9",
        "WARNING: 2 things\r\n+3\r\n\r\n-1\r\nseed=5\r\n",
        "0 [main] INFO Engine - starting\n3\n-1\n",
        "3\n12 [main] INFO\n-1\n",
        "3\n-1\nthe map:\n1 0 1\n0 0 1\n",
    ],
)
def test_scores_are_told_from_the_log(output):
    verdict = read_scores(output, 2, lower_wins=False)
    assert (verdict.scores, verdict.places, list(verdict.faults)) == ([3, -1], [-3, 1], [1])


@pytest.mark.parametrize("output", ["", "3", "1.5 2", "error 1 2", "9" * 5000 + " 1"])
def test_too_few_scores_are_refused(output):
    with pytest.raises(BadVerdict, match="for 2 seats"):
        read_scores(output, 2, lower_wins=False)


@pytest.mark.parametrize("output", ["42\n3\n1\n", "2026 12 INFO\n3\n1\n", "7 8\ntext\n3 1\n"])
def test_output_that_can_be_read_in_two_ways_is_refused(output):
    with pytest.raises(BadVerdict, match="the log to standard error"):
        read_scores(output, 2, lower_wins=False)


@given(st.lists(st.integers(0, 99), min_size=1, max_size=4), st.data())
def test_no_log_line_is_taken_for_a_score(scores, data):
    lines = list(map(str, scores))
    for numbers in data.draw(st.lists(st.lists(st.integers(0, 99), max_size=4), max_size=3)):
        lines.insert(data.draw(st.integers(0, len(lines))), " ".join([*map(str, numbers), "INFO"]))
    with contextlib.suppress(BadVerdict):
        assert read_scores("\n".join(lines), len(scores), lower_wins=False).scores == scores


@pytest.mark.parametrize(
    "output", ['seed=5\r\n{"ranks": [0, 1]}', '{"ranks": [0, 1], "test_data": {"seed": "5"}}']
)
def test_a_referee_that_echoes_another_seed_is_refused(output):
    check_seed(output, verdict := read_ranks(output, 2), 5)
    with pytest.raises(BadVerdict, match="played the seed 5"):
        check_seed(output, verdict, 6)


def test_the_numbers_of_cgarena_and_psyleague_are_kept_by_seat():
    fields = {
        "ranks": [1, 0],
        "errors": [0, True],
        "attributes": [
            {"name": "size", "player": None, "turn": None, "value": "16"},
            {"name": "gold", "player": 1, "turn": 3, "value": 2.5},
            {"name": "word", "value": "text"},
        ],
        "test_data": {"seed": 7},
        "player_data": [{"depth": "4"}, {"depth": "nan"}],
        "time": {"total": 9},
        "kills": [1, 2],
    }
    verdict = read_ranks(f"starting\n{json.dumps(fields)}\n", 2)
    assert (verdict.places, list(verdict.faults)) == ([1, 0], [1])
    assert verdict.numbers == {
        None: {"size": 16, "seed": 7, "time.total": 9},
        0: {"depth": 4, "kills": 1},
        1: {"gold.3": 2.5, "kills": 2},
    }


@pytest.mark.parametrize(
    "output",
    ["", "[" * 100_000, '{"ranks": [0]}', '{"ranks": [0, NaN]}', '{"ranks": [0, 1], "errors": 3}'],
    ids=range(5),
)
def test_json_without_a_rank_for_each_seat_is_refused(output):
    with pytest.raises(BadVerdict):
        read_ranks(output, 2)


KEYS = st.sampled_from(["errors", "scores", "attributes", "player_data", "name", "player", "value"])
VALUES = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
)


@given(st.dictionaries(KEYS, VALUES))
def test_any_other_keys_give_a_verdict_or_a_refusal(fields):
    with contextlib.suppress(BadVerdict):
        verdict = read_ranks(json.dumps({**fields, "ranks": [0, 0]}), 2)
        assert verdict.numbers.keys() <= {None, 0, 1}
        json.dumps(verdict, allow_nan=False)


def test_placeholders_are_filled_in_once():
    words = ["{bots:-p}", "{bots}", "seed={seed}", "x {bots} ${map} {bot2}", "{map}", "{fog}{log}"]
    assert fill_in(words, ["A", "B"], 5, "L", {"map": "{seed} b", "fog": True}) == [
        *("-p1", "A", "-p2", "B", "A", "B"),
        *("seed=5", "x A B ${map} B", "{seed} b", "trueL"),
    ]

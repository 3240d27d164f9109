import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from referee.errors import InputError
from referee.games.registry import GAMES
from referee.match.replay_file import BadReplay, read_replay_file, write_replay
from referee.match.verify import verify
from tests.match.playing import new_match, play_randomly
from tests.support import REPLAYS

GOOD = sorted(REPLAYS.glob("*.jsonl"))
FIRST_BAD_LINE = json.loads((REPLAYS / "broken" / "first-bad-line.json").read_text())
RACE = write_replay(play_randomly(new_match("times-a-ticking", clock="race"))).decode()


def edited(text, number, change):
    lines = [json.loads(line) for line in text.splitlines()]
    change(*lines[number - 1].values())
    return "\n".join(map(json.dumps, lines))


def json_lines_with_floats(text):
    return "\n".join(json.dumps(json.loads(line, parse_int=float)) for line in text.splitlines())


def refusal(text):
    with pytest.raises(BadReplay) as caught:
        verify(text, "match.jsonl", GAMES)
    return caught.value


@pytest.mark.parametrize("path", GOOD, ids=lambda path: path.stem)
def test_a_separate_implementations_replay_verifies_and_survives_rewriting(path):
    text = read_replay_file(path)
    record = verify(text, path.name, GAMES)
    assert list(record.result.ranks) == json.loads(text.splitlines()[-1])["result"]["ranks"]
    again = verify(write_replay(record).decode(), "again", GAMES)
    assert (again.header, again.result) == (record.header, record.result)
    assert [step.action for step in again.steps] == [step.action for step in record.steps]


@pytest.mark.parametrize(("name", "line"), FIRST_BAD_LINE.items())
def test_a_damaged_replay_is_refused_at_its_first_bad_line(name, line):
    assert refusal(read_replay_file(REPLAYS / "broken" / name)).line == line


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: ("\n" + text.replace("\n", "  \n\n")).encode(),
        lambda text: text.rstrip().encode(),
        lambda text: json_lines_with_floats(text).encode(),
        lambda text: text.replace('"ok"', '" OK "').replace('"race"', '"Race"').encode(),
    ],
)
def test_a_replay_as_an_editor_saves_it_reads_as_a_clean_one(tmp_path, save):
    (tmp_path / "saved").write_bytes(save(RACE))
    assert verify(read_replay_file(tmp_path / "saved"), "", GAMES) == verify(RACE, "", GAMES)


def test_a_think_time_must_explain_the_tick_of_its_step():
    error = refusal(edited(RACE, 5, lambda step: step.update(think_us=step["think_us"] + 50_000)))
    assert error.line == 5
    assert "tick" in error.problem


def test_keys_that_a_later_writer_adds_are_ignored():
    assert verify(edited(RACE, 2, lambda step: step.update(mood="calm")), "", GAMES) == verify(
        RACE, "", GAMES
    )


def test_a_later_format_asks_for_an_upgrade():
    assert "Upgrade" in str(refusal(edited(RACE, 1, lambda header: header.update(format=99))))


@pytest.mark.parametrize(
    ("number", "key", "value"), [(1, "format", "1"), (2, "outcome", "okay"), (2, "tick", 0.5)]
)
def test_a_wrong_value_is_named_with_its_fix(number, key, value):
    error = refusal(edited(RACE, number, lambda fields: fields.update({key: value})))
    assert error.line == number
    assert error.problem.endswith(f"for `{key}`. Correct the line, or export the match again.")


def test_nothing_may_follow_the_result():
    assert refusal(RACE + RACE).line == RACE.count("\n") + 1


def test_a_file_past_the_size_limit_is_refused(tmp_path):
    with (tmp_path / "huge.jsonl").open("wb") as file:
        file.truncate(256 * 2**20 + 1)
    with pytest.raises(InputError, match="256 MiB"):
        read_replay_file(tmp_path / "huge.jsonl")


@given(st.integers(0, len(RACE) - 2))
def test_a_replay_cut_short_anywhere_is_refused_at_the_cut(length):
    lines = RACE[:length].count("\n")
    assert refusal(RACE[:length]).line in (lines + 1, lines + 2)


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner),
    max_leaves=4,
)


@pytest.mark.parametrize("number", [1, 2, RACE.count("\n")])
@given(st.data())
def test_any_value_anywhere_is_refused_by_line_or_changes_no_result(number, data):
    def change(fields):
        fields[data.draw(st.sampled_from(sorted(fields)))] = data.draw(ANY_JSON)

    try:
        outcome = verify(edited(RACE, number, change), "", GAMES).result
    except BadReplay as error:
        assert error.line >= number
    else:
        assert outcome == verify(RACE, "", GAMES).result

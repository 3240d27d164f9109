import json
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from referee.errors import InputError
from referee.toml import MAX_DEPTH, parse_toml

LONG_KEY = "a." * 1_000 + "a"


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        (f"{LONG_KEY} = 1", "16 parts"),
        (f"[{LONG_KEY}]", "16 parts"),
        (f"[[{LONG_KEY}]]", "16 parts"),
        (f"b = {{{LONG_KEY} = 1}}", "16 parts"),
        ("'a' . " * 1_000 + "a = 1", "16 parts"),
        ("\u201ca\u201d." * 1_000 + "a = 1", "16 parts"),
        ("b = " + "[" * 1_000, "16 brackets"),
        ("b = " + "{a = " * 1_000, "16 brackets"),
        ("b = 0x" + "f" * 5_000, "400 characters"),
        ("b = 0." + "1" * 5_000, "400 characters"),
        ("b = [" + "1," * 40_000 + "]", "30,000 keys and values"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_what_would_cost_too_much_to_read_is_refused_with_its_line(line, problem):
    with pytest.raises(InputError, match=f"^mine: line 3 .*{problem}"):
        parse_toml(f'run = """\n"""\n{line}', "mine")


def is_toml(text):
    try:
        return bool(tomllib.loads(text))
    except tomllib.TOMLDecodeError:
        return False


PIECES = st.sampled_from([*"\"'\\#\n", '""', "''", '\\"', "\\\\", "." * 20, "[" * 20, "1" * 500])
STRINGS = st.builds(
    lambda quote, pieces: quote + "".join(pieces) + quote,
    st.sampled_from(['"', "'", '"' * 3, "'" * 3]),
    st.lists(PIECES, max_size=5),
).filter(lambda string: is_toml(f"a = [{string}]"))


@settings(max_examples=200)
@given(st.lists(STRINGS, min_size=1, max_size=3), st.lists(PIECES))
def test_strings_and_comments_neither_count_towards_a_limit_nor_hide_a_key(strings, comment):
    items = ", ".join(strings)
    text = f"a = [{items}] # {json.dumps(''.join(comment))[1:]}\n"
    assert parse_toml(text, "mine") == tomllib.loads(text)
    with pytest.raises(InputError, match="parts"):
        parse_toml(f"a = [{items}, {{{'b.' * MAX_DEPTH}b = 1}}]", "mine")


def test_the_key_that_is_set_twice_is_named():
    with pytest.raises(InputError, match="'run' is set twice"):
        parse_toml("Name = 1\nRun = 1\nrun = 1", "mine")

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from referee.errors import InputError
from referee.results.config import KEYS
from referee.tournament.read_config import read_config

CLEAN = """name = "friday"
game = "times-a-ticking"
bots = ["greedy", "./mine"]
format = "round-robin"
best_of = 7
seed = 255
[options]
catch = "players"
"""


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(text, **flags):
        Path("t.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_config(Path("t.toml"), flags)

    return read


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("\nbest_off = 3", ["t.toml, line 2", "'best_off'", "Did you mean 'best_of'?"]),
        ('game = "gridzy"', ["line 1", "Did you mean 'gridsy'?"]),
        ('format = "swis"', ["Did you mean 'swiss'?"]),
        ('[options]\n\ncach = "players"', ["line 3", "Did you mean 'catch'?"]),
        ('[options]\ncatch = "player"', ["line 2", "Did you mean 'players'?"]),
        ("[options]\ndeck_size = 6", ["line 2", "7 to 125"]),
        ("[options]\nbest_of = 3", ["line 2", "Move it above [options]"]),
        ('catch = "players"', ["move it below", "[options]"]),
        ('options = "catch"', ["options must be a table"]),
        ('best_of = "five"', ["best_of must be a whole number", "'five'"]),
        ('best_of = "4"', ["must be odd"]),
        ("deals = 2.5", ["deals must be a whole number"]),
        ('version = "3"\nnovelty = 1', ["Upgrade referee"]),
        ("best_of = true", ["best_of must be a whole number"]),
        ("best_of = 4", ["must be odd", "3 or 5"]),
        ("best_of = 3\ndeals = 2", ["line 2", "Keep one"]),
        ("jobs = 0", ["from 1 to 1,024"]),
        ("players = 6", ["line 1", "2 to 5 players, not 6"]),
        ("bots = 3", ["bots must be a list"]),
        ('sandbox = "no"', ["true or false"]),
        ('best_of = "null"', ["best_of must be a whole number", "'null'"]),
        ('seed = "lucky"', ["hex digits"]),
        ("seed = -1", ["from 0 up"]),
        ('name = ""', ["1 to 100"]),
        ("version = 3\nnovelty = 1", ["Upgrade referee"]),
        ("game = gridsy", ["t.toml", "line 1", "straight quotes"]),
        (f"bots = {['greedy'] * 1001}", ["limit of 1,000"]),
        ("#" * (2**20 + 1), ["limit of 1 MiB"]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_is_refused_with_its_place_and_its_fix(read, text, said):
    with pytest.raises(InputError) as caught:
        read(text)
    assert [words for words in said if words not in str(caught.value)] == [], caught.value


def test_a_mistake_in_a_flag_names_the_flag(read):
    with pytest.raises(InputError, match=r"^--move-ms: "):
        read(CLEAN, move_ms=0)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace('"friday"', "“friday”").replace(" = ", "\xa0= "),
        "\n\n" + CLEAN.replace("\n", " \n\n"),
        CLEAN.replace("best_of", "Best-Of").replace("[options]\ncatch", "[Options]\nCATCH"),
        CLEAN.replace("times-a-ticking", "Time's a Ticking").replace("round-robin", "Round Robin"),
        CLEAN.replace('"players"', '"Players"').replace("255", '"FF"'),
    ],
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(read, saved):
    assert replace(read(saved), bots_place="") == replace(read(CLEAN), bots_place="")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ('deals = "3"', "deals = 3"),
        ("move_ms = '500'", "move_ms = 500"),
        ("players = 3.0", "players = 3"),
        ('keep_going = "True"', "keep_going = true"),
        ('sandbox = "false"', "sandbox = false"),
        ('bots = "greedy,a=1"', 'bots = ["greedy,a=1"]'),
        ('[options]\ndeck_size = "50"', "[options]\ndeck_size = 50"),
        (
            "all_bots = true\nas_of = 2031-07-01T17:00:00+02:00",
            'all_bots = true\nas_of = "2031-07-01 15:00Z"',
        ),
    ],
)
def test_a_value_that_can_mean_only_one_thing_is_read_as_that(read, typed, meant):
    assert read(typed) == read(meant)


def test_a_name_may_hold_any_text_that_is_shown_as_it_is(read):
    assert read('name = "👩\u200d💻 final"').name == "👩\u200d💻 final"


def test_flags_override_the_file(read):
    settings = read(CLEAN, deals=4, seed="7", options={"deck_size": "50"})
    assert (settings.best_of, settings.deals, settings.seed) == (None, 4, "0x7")
    assert settings.options == {"deck_size": 50, "catch": "players"}


def test_paths_in_a_file_are_relative_to_it_and_those_in_flags_to_the_working_folder(tmp_path):
    (tmp_path / "t.toml").write_text('bots = ["./a"]\nreport = "site"')
    settings = read_config(tmp_path / "t.toml", {"wheelhouse": "wheels"})
    assert (settings.bots_folder, settings.report) == (str(tmp_path), str(tmp_path / "site"))
    assert settings.wheelhouse == str(Path.cwd() / "wheels")
    assert read_config(tmp_path / "t.toml", {"bots": ["./b"]}).bots_folder == "."


def test_only_deals_apply_to_solo_play(read):
    settings = read('game = "gridsy"\nplayers = 1\nbest_of = 3\nformat = "swiss"')
    assert (settings.deals, settings.best_of, settings.format) == (20, None, "round-robin")


VALUES = ["0", "3", "-1", "1.5", "inf", "true", '""', '"x"', '"\\u0000"', "[]", "[1]", '["a"]']
VALUES += ["{}", "{a = 1}", "2020-01-01", "9" * 30]


@given(st.dictionaries(st.sampled_from(list(KEYS)), st.sampled_from(VALUES), max_size=3))
def test_any_value_for_any_key_is_read_or_refused_by_name(read, keys):
    try:
        settings = read("\n".join(f"{key} = {value}" for key, value in keys.items()))
    except InputError as error:
        assert str(error).startswith("t.toml")
    else:
        assert 1 <= settings.series_length[0] <= settings.series_length[1]

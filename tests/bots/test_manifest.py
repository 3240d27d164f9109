import contextlib
import json
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from referee.bots.manifest import Manifest, manifest_running, parse_manifest
from referee.bots.names import checked_name, default_name, split_params
from referee.errors import InputError
from referee.games.registry import TIC_GAMES

FULL = """name = "mön-bot"
run = "{python} bot.py --title 'two words'"
build = ["make", "-j", 2]
games = ["tic-a-long"]
[env]
DEPTH = 3
"""


def parse(text):
    return parse_manifest(text.encode(), "mine/bot.toml")


@pytest.mark.parametrize(
    "data",
    [
        FULL.encode(),
        FULL.encode("utf-8-sig"),
        FULL.encode("utf-16"),
        FULL.encode("cp1252"),
        FULL.replace("\n", "\r\n\r\n").encode(),
        FULL.replace("run", "Run").replace("tic-a-long", "Tic-a-Long").encode(),
        FULL.replace("{python}", "{Python3}").replace('["tic-a-long"]', '"tic-a-long"').encode(),
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(data):
    assert parse_manifest(data, "bot.toml") == Manifest(
        name="mön-bot",
        run=("{python}", "bot.py", "--title", "two words"),
        build=("make", "-j", "2"),
        games=("tic-a-long",),
        lists_games=True,
        env={"DEPTH": "3"},
    )


def test_only_run_is_needed():
    manifest = parse('run = "./bot"')
    assert (manifest.name, manifest.build, manifest.games) == ("", (), tuple(TIC_GAMES))


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("", "no run command"),
        ("run = ./bot", "line 1"),
        ('rum = "./bot"', "Did you mean 'run'"),
        ("run = true", "a list of its words"),
        ('run = "./bot \'a"', "Check its quotes"),
        ('run = "make && ./bot"', '["sh", "-c", "make && ./bot"]'),
        ('run = "DEPTH=3 ./bot"', 'DEPTH = "3"'),
        ('run = "./bot\\u0000"', "NUL"),
        ('run = ".\\bot"', "Write paths with /"),
        ('run = "a"\ngames = ["gridzy"]', "Did you mean 'gridsy'"),
        ('run = "a"\ngames = []', "at least one game"),
        ('run = "a"\nname = ""', "1 to 100 characters"),
        ('run = "a"\nname = "mine@2"', "'mine_2'"),
        ('run = "a"\nname = "a\\u001b[2J"', "control character"),
        ('[env]\nrun = "a"', "Move it above"),
        ('run = "a"\nenv.REFEREE_TOKEN = "x"', "cannot set 'REFEREE_TOKEN'"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_refused_with_the_file_and_the_fix(text, advice):
    with pytest.raises(InputError, match=r"^mine/bot\.toml: ") as refusal:
        parse(text)
    assert advice in str(refusal.value)


WORDS = st.lists(st.text("ab ü'\"\\$*&|;#", min_size=1), min_size=1)


@given(WORDS)
def test_any_words_survive_as_a_list_and_as_a_quoted_string(words):
    as_string = f"run = {json.dumps(shlex.join(words))}".encode()
    for data in (manifest_running(words), as_string):
        assert parse_manifest(data, "bot.toml").run == tuple(words)


VALUES = st.sampled_from(['"a b"', '""', "1", "1.5", "[]", "[[1]]", '["a"]', "{a=1}", "2020-01-01"])


@given(st.dictionaries(st.sampled_from(Manifest.__struct_fields__), VALUES))
def test_values_of_any_type_give_a_manifest_or_a_refusal(values):
    with contextlib.suppress(InputError):
        manifest = parse("\n".join(f"{key} = {value}" for key, value in values.items()))
        assert all(isinstance(word, str) for word in (*manifest.run, *manifest.build))


@given(st.text() | st.text("a@1,= \n"))
def test_any_file_name_gives_a_name_that_can_be_typed(file_name):
    name = default_name(file_name)
    assert checked_name(name, "bot.toml") == name
    assert split_params(name) == (name, {})


@pytest.mark.parametrize(
    ("reference", "bot", "params"),
    [
        ("mine@2", "mine@2", {}),
        ("./mine,c=1.4,depth=3", "./mine", {"c": "1.4", "depth": "3"}),
        ("mine, c = 1.4,", "mine", {"c": "1.4"}),
        ("mine,weights=1,2,3,mode=a=b", "mine", {"weights": "1,2,3", "mode": "a=b"}),
        ("Smith, Jo", "Smith, Jo", {}),
        ("run,lr=3", "run,lr=3", {}),
        ("run,lr=3,c=2", "run,lr=3", {"c": "2"}),
    ],
)
def test_parameters_are_cut_from_a_reference_but_never_from_a_path(
    tmp_path, reference, bot, params
):
    (tmp_path / "run,lr=3").mkdir()
    assert split_params(reference, tmp_path) == (bot, params)


@pytest.mark.parametrize(("reference", "advice"), [("b,c=1,c=2", "twice"), ("b,c=1,d", "d=VALUE")])
def test_a_bad_parameter_is_refused(reference, advice):
    with pytest.raises(InputError, match=advice):
        split_params(reference)


@pytest.mark.parametrize("line", ["{} = 1", "games = [{}]", "name = {}", "[{0}]\n[{0}]"])
def test_a_refusal_quotes_little_of_a_huge_word(line):
    with pytest.raises(InputError) as refusal:
        parse('run = "a"\n' + line.format('"' + "\u0301\u0316" * 20_000 + '"'))
    assert len(str(refusal.value)) < 500


@given(st.text("ab@1,= ./\0\n"))
def test_any_reference_is_cut_after_its_bot_or_refused(reference):
    with contextlib.suppress(InputError):
        bot, params = split_params(reference)
        assert reference.startswith(bot)
        assert bool(params) == (bot != reference)

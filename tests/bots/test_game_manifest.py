import codecs
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from referee.bots.game_files import parse_game_manifest
from referee.errors import InputError
from referee.rules.spec import Bounds

PROGRAM = """name = "nim"
run = "node nim.js"
seats = [2, 4]
race = true
tick_ms = 5
rules = '''
Take stones.
The last one wins.
'''

[options.stones]
default = 21
min = 1
max = 999

[options.komi]
default = 6
min = 0.5

[options.odds]
default = 0.5
choices = [0.25, 0.5]
"""
OUTSIDE = 'name = "spring"\nmatch = "java -jar r.jar -p1 {bot1} -p2 {bot2} -d seed={seed}"\n'
RUNS = 'name = "g"\nrun = "./g"\n'


def parse(text, files=()):
    data = text if isinstance(text, bytes) else text.encode()
    return parse_game_manifest(data, "tron/game.toml", files)


def test_a_program_declares_itself_in_its_file():
    manifest = parse(PROGRAM)
    game = manifest.declaration
    assert (manifest.kind, manifest.program.run) == ("program", ("node", "nim.js"))
    assert (game.title, game.summary, list(game.seats)) == ("Nim", "Take stones.", [2, 3, 4])
    assert (game.race, game.simultaneous, game.tick_ms) == (True, True, 5)
    assert game.options[0].choices == Bounds(1, 999)
    assert game.complete_options(2, {"komi": "7.5"}) == {"stones": 21, "komi": 7.5, "odds": 0.5}
    with pytest.raises(InputError, match="odds cannot be"):
        game.complete_options(2, {"odds": 0.3})


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + PROGRAM.encode(),
        PROGRAM.encode("utf-16"),
        PROGRAM.replace("\n", "\r\n"),
        PROGRAM.replace("tick_ms", "Tick-MS").replace("min =", "Min ="),
        PROGRAM.replace("= 5\n", '= "5"\n').replace("[2, 4]", "[2, 3, 4]"),
        PROGRAM.replace('"nim"', "\u201cnim\u201d"),
    ],
    ids=["bom", "utf-16", "crlf", "case", "quoted", "curly"],
)
def test_it_reads_the_same_however_it_was_saved(saved):
    assert parse(saved) == parse(PROGRAM)


def test_an_outside_referee_keeps_its_placeholders():
    manifest = parse(OUTSIDE + 'result = "JSON"\nmatch_seconds = 30')
    assert (manifest.kind, manifest.result, manifest.match_seconds) == ("outside", "json", 30)
    assert manifest.program.run[-1] == "seed={seed}"
    assert parse('name = "g"\nseats = [2, 4]\nmatch = "./r {bots:-p}"').kind == "outside"


@pytest.mark.parametrize(
    ("text", "files", "entry"),
    [
        ("python = 'src\\tron.py'", ["src/tron.py", "game.py"], "src/tron.py"),
        ("", ["tron.py", "README.md"], "tron.py"),
        ("", ["board.py", "game.py"], "game.py"),
        ('name = "tron"', ["board.py", "tron.py"], "tron.py"),
    ],
)
def test_the_file_of_a_python_game_is_named_or_obvious(text, files, entry):
    manifest = parse(text, files)
    assert (manifest.kind, manifest.python) == ("python", entry)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ('run = "./g"\nseats = 2', "has no name"),
        ('name = "g"', "does not say how to run"),
        ('name = "a b"\nrun = "./g"', "cannot be called"),
        ('python = "c.py"', "no Python file 'c.py'"),
        ('python = "a.py"\nrace = true', "Move it to a.py"),
        (RUNS + 'match = "x"', "Keep one"),
        (RUNS + "seat = 2", "Did you mean 'seats'"),
        (RUNS + "seats = 9", "from 1 to 8"),
        (RUNS + "seats = [4, 2]", "the fewest and the most"),
        (RUNS + "seats = [2, 4, 6]", "the fewest and the most"),
        (RUNS + 'race = "often"', "race must be true or false"),
        (RUNS + "step_limit = 0", "from 1 up"),
        (RUNS + "draw_probability = 1", "below 1"),
        (RUNS + 'result = "json"', "for an outside referee"),
        (RUNS + "[options.n]\nmin = 1", "has no default"),
        (RUNS + "[options.n]\ndefault = 0\nmin = 1", "at least 1"),
        (RUNS + "[options.n]\ndefault = 1\nmaxi = 2", "Did you mean 'max'"),
        (RUNS + '[options.n]\ndefault = "a"\nmin = 1', "need numbers"),
        (RUNS + "[options.n]\ndefault = 1\nseats = 3", "Move it above"),
        (RUNS + "[env]\nseats = 3", "Move it above"),
        (OUTSIDE.replace("{bot2}", "x"), "starts no {bot2}"),
        (OUTSIDE.replace("{bot2}", "{bot3}"), "{bot1} to {bot2}"),
        (OUTSIDE.replace("{seed}", "{sead}"), "Did you mean 'seed'"),
        (OUTSIDE + "seats = [2, 3]", "needs {bots}"),
        (OUTSIDE + 'result = "xml"', '"scores" or "json"'),
        (OUTSIDE + "match_seconds = 0", "above 0"),
    ],
    ids=lambda value: value[-25:],
)
def test_a_mistake_is_refused_with_the_file_and_the_fix(text, advice):
    with pytest.raises(InputError, match=f"^tron/game.toml: .*{re.escape(advice)}"):
        parse(text, ["a.py", "b.py"])


KEYS = "name run match python seats race tick_ms result match_seconds options env rules build"
OPTION_KEYS = [f"options.n.{key}" for key in ("default", "min", "max", "choices", "meaning")]
VALUES = '1 -1 0.5 nan inf true "" "x" "{bots}" [] [1,2] [[1]] ["a"] {} {a=1} 1979-05-27'


@settings(max_examples=400, derandomize=True, deadline=None)
@given(
    st.dictionaries(
        st.sampled_from(KEYS.split() + OPTION_KEYS * 3), st.sampled_from(VALUES.split()), max_size=3
    )
)
def test_any_values_give_a_game_or_an_error_that_names_the_file(changed):
    keys = {"name": '"g"', "run": '"./g"', "options.n.default": "1"} | changed
    try:
        manifest = parse("\n".join(f"{key} = {value}" for key, value in keys.items()))
    except InputError as error:
        assert str(error).startswith("tron/game.toml: ")
    else:
        assert manifest.declaration.complete_options(manifest.declaration.min_seats, {})

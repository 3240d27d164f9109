"""The public interface of a game: its declaration, options, chance and file."""

import copy
import pickle
from collections import Counter

import msgspec
import pytest

from referee.errors import InputError
from referee.games.loader import load_game
from referee.games.registry import GAMES
from referee.match.conditions import MatchConditions
from referee.rules import Option
from referee.rules.spec import GameSource
from referee.seeds import Seed, SeededRandom
from tests.match.open_games import NIM_FILE, Auction, Nim, Whispers


class Knobs(Whispers):
    declared_options = (
        Option("Stones", 21, range(-5, 10**9)),
        Option("size", 9, (9, 13, 19)),
        Option("komi", 6.0, (0, 10.5)),
        Option("wrap", False),
        Option("board", "small", ["small", "large"]),
        Option("opening", ""),
    )


def test_a_declaration_is_drawn_from_the_class():
    rules = Nim.declaration()
    assert (rules.title, rules.seats, rules.step_limit) == ("Nim", range(2, 3), 10_000)
    assert rules.summary == "Take one to three stones. Whoever takes the last one wins."
    assert rules.options[0].allowed == "1 to 999"


def test_a_setting_carries_the_declaration_as_plain_data():
    setting = GAMES.conditions(Knobs, options={"komi": 3})
    read = msgspec.json.decode(msgspec.json.encode(setting), type=MatchConditions)
    assert read == setting == pickle.loads(pickle.dumps(setting))
    assert repr(read.rules.complete_options(2, {"komi": "3"})) == repr(setting.options)


def test_a_released_setting_keeps_the_label_that_it_is_stored_under():
    setting = GAMES.conditions("gridsy")
    assert setting.label() == "players=2 size=4 clock=race tick_ms=5 move_ms=1000"
    assert pickle.loads(pickle.dumps(setting)) == setting


def test_two_versions_of_a_game_are_two_settings():
    def label(version):
        source = GameSource("python", "0123456789abcdef", version)
        return GAMES.conditions(msgspec.structs.replace(Nim.declaration(), source=source)).label()

    assert label(2) == "game=nim@2 players=2 stones=21 clock=lockstep move_ms=1000"
    assert len({label(0), label(1), label(2)}) == 3


def test_every_kind_of_option_is_read_as_people_type_it():
    given = {"stones": " -3", "size": "13", "komi": "7", "wrap": "Yes", "board": "LARGE"}
    setting = GAMES.conditions(Knobs, options={**given, "opening": "e4 wrap=1"})
    assert setting.label() == (
        'players=2 Stones=-3 size=13 komi=7.0 wrap=true board=large opening="e4 wrap=1" '
        "clock=lockstep move_ms=1000"
    )


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("stones", "2.5", "-5 to 999999999"),
        ("size", 10, "9, 13, 19"),
        ("komi", "nan", "0 to 10.5"),
        ("komi", 11, "0 to 10.5"),
        ("wrap", "maybe", "true or false"),
        ("board", "lage", "Did you mean 'large'"),
        ("opening", "\x1b[2J", "printable"),
    ],
)
def test_a_wrong_option_is_refused_with_what_it_takes(name, value, advice):
    with pytest.raises(InputError, match=advice):
        GAMES.conditions(Knobs, options={name: value})


@pytest.mark.parametrize(
    ("old", "new", "advice"),
    [
        ('name = "nim"', "", "has no name"),
        ('"nim"', '"../nim"', "cannot be called"),
        ("seats = 2 ", "seats = 9 ", "between 1 and 8"),
        ("seats = 2 ", "seats = (2, 4) ", r"range\(2, 5\)"),
        ("seats = 2 ", "tick_ms = 0 ", "tick_ms"),
        ("def view", "def look", "lacks view"),
        ("21, range", "0, range", "line 10: option stones cannot be 0"),
        ("def setup(self):", "def setup(self)", "line 12: SyntaxError"),
        ("import Game, Option", "import Game", "line 10: NameError"),
        ("Nim(Game)", "Nim", "one subclass of referee.rules.Game, not none"),
    ],
)
def test_a_wrong_file_is_refused_with_its_place_and_the_fix(tmp_path, old, new, advice):
    (tmp_path / "game.py").write_text(NIM_FILE.read_text().replace(old, new))
    with pytest.raises(InputError, match=rf"game\.py.*{advice}"):
        load_game(tmp_path / "game.py")


def test_a_file_as_windows_saves_it_loads_and_leaves_nothing_behind(tmp_path):
    (tmp_path / "nim.py").write_bytes(
        NIM_FILE.read_text().replace("\n", "\r\n").encode("utf-8-sig")
    )
    assert load_game(tmp_path / "nim.py").declaration() == Nim.declaration()
    assert [path.name for path in tmp_path.iterdir()] == ["nim.py"]


def test_a_game_cannot_take_the_name_of_a_tic_game():
    with pytest.raises(InputError, match="built-in"):
        GAMES.conditions(type("Mine", (Whispers,), {"name": "gridsy"}))


@pytest.mark.parametrize("rules", [Auction, type("Local", (Auction,), {})])
def test_a_copy_is_independent_and_has_the_same_chance(rules):
    game = rules(2, rules.complete_options(2, {}), "seed")
    twin = game.copy()
    twin.profit[0] = 7
    assert game.profit == [0, 0]
    assert twin.random.random() == game.random.random()


def test_chance_is_the_same_on_every_python():
    chance = SeededRandom(Seed(b"seed"))
    cards = list(range(6))
    chance.shuffle(cards)
    drawn = [cards, chance.randint(1, 6), chance.choice("abc"), chance.sample(range(10**9), 2)]
    drawn += [chance.choices("ab", [1, 3], k=4), chance.random()]
    assert drawn == [
        [3, 4, 2, 1, 0, 5],
        5,
        "c",
        [130380036, 359838962],
        ["b", "b", "b", "b"],
        0.857717694872022,
    ]
    assert copy.copy(chance).gauss() == chance.gauss()


def test_every_shuffle_is_about_as_likely_as_any_other():
    chance = SeededRandom(Seed(b"seed"))
    counts = Counter(tuple(chance.sample("abc", 3)) for _ in range(6000))
    assert len(counts) == 6
    assert all(900 < count < 1100 for count in counts.values())

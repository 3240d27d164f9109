import pytest

from referee.errors import InputError
from referee.games.registry import GAMES, TIC_GAMES


@pytest.mark.parametrize("spelling", ["times-a-ticking", "Time's a Ticking", "TIMES_A_TICKING"])
def test_a_game_is_found_by_its_name_or_title(spelling):
    assert GAMES.find(spelling).name == "times-a-ticking"


def test_an_unknown_game_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'gridsy'"):
        GAMES.find("gridzy")


def test_the_declared_seats_and_defaults_are_those_of_the_rules():
    declared = {
        n: (g.seats[0], g.seats[-1], g.complete_options(2, {})) for n, g in TIC_GAMES.items()
    }
    assert declared == {
        "times-a-ticking": (2, 5, {"deck_size": 125, "catch": "referee"}),
        "gridsy": (1, 4, {"size": 4}),
        "tic-a-long": (2, 8, {"hand_size": 10, "gift_on": "", "skip_on": ""}),
        "go-ticking": (2, 6, {"deck_size": 125, "ending": "first-out"}),
    }


def test_options_are_read_as_people_type_them():
    given = {"Hand-Size": "8", "gift_on": " Yellow", "skip_on": 3}
    settled = TIC_GAMES["tic-a-long"].complete_options(2, given)
    assert settled == {"hand_size": 8, "gift_on": "yellow", "skip_on": "3"}


@pytest.mark.parametrize(
    ("game", "players", "options", "advice"),
    [
        ("gridsy", 5, {}, "seats 1 to 4"),
        ("gridsy", 2, {"size": 6}, "3 to 5"),
        ("gridsy", 2, {"sise": 3}, "Did you mean 'size'"),
        ("times-a-ticking", 2, {"catch": "player"}, "Did you mean 'players'"),
        ("times-a-ticking", 5, {"deck_size": 9}, "at least 10"),
        ("go-ticking", 3, {"deck_size": 24}, "at least 25"),
        ("tic-a-long", 2, {"hand_size": True}, "6 to 14"),
    ],
)
def test_a_bad_table_or_option_is_refused_with_advice(game, players, options, advice):
    with pytest.raises(InputError, match=advice):
        TIC_GAMES[game].complete_options(players, options)

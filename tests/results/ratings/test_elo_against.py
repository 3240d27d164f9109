"""`referee leaderboard --elo-against`."""

import pytest

from referee.api.results import _with_elo
from referee.errors import InputError
from referee.games.registry import GAMES
from referee.results.ratings import SYSTEMS
from referee.results.ratings.models import elo_difference
from referee.results.store.matches import PlayedMatch
from referee.results.store.ratings import Ranked, weigh


@pytest.mark.parametrize("system", SYSTEMS)
def test_three_wins_in_four_are_worth_191_elo(system):
    setting, ranks = GAMES.conditions("tic-a-long"), [(1, 2), (1, 2), (2, 1), (1, 2)] * 100
    deals = [[PlayedMatch(1, 1, "out", (0, 1), one, (0, 0), (None, None))] for one in ranks]
    ratings, draws = weigh(deals, setting, system).ratings(), setting.rules.draw_probability
    assert elo_difference(ratings[0].mu - ratings[1].mu, draws, system) == pytest.approx(
        191, abs=10
    )


def row(bot, version, mu, setting="two seats", **params):
    given = {"bot": bot, "version": version, "mu": mu, "setting": setting, "params": params}
    blank = dict.fromkeys(Ranked.__struct_fields__)
    return Ranked(**blank | given | {"game": "gridsy", "rating": "openskill"})


BOARD = [row("a", 1, 20), row("a", 2, 25), row("a", 2, 30, n="3"), row("b", 1, 25, "four seats")]


@pytest.mark.parametrize(("bot", "zero_at"), [("a", 1), ("a@1", 0), ("a,n=3", 2), ("a@2,n=3", 2)])
def test_the_chosen_bot_is_at_zero_in_the_settings_that_it_played(bot, zero_at, tmp_path):
    *played, elsewhere = (one.elo for one in _with_elo(BOARD, bot, tmp_path / "referee.db"))
    assert (played[zero_at], elsewhere) == (0, None)
    assert played[0] < played[1] < played[2]


def test_a_bot_that_is_not_listed_is_refused(tmp_path):
    with pytest.raises(InputError, match="--all-versions"):
        _with_elo(BOARD, "a@7", tmp_path / "referee.db")

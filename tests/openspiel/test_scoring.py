from pathlib import Path

import pytest

from referee.openspiel import openspiel_game
from referee.tournament.settings.read_config import read_config


def setting(name, database=Path("none.db"), **flags):
    return read_config(None, {"game": f"openspiel:{name}", **flags}, database).setting


@pytest.mark.parametrize(
    ("name", "players", "score_range"),
    [
        *((name, 2, None) for name in ("tic_tac_toe", "connect_four", "chess", "matrix_rps")),
        ("pig", 3, None),
        ("maedn", 4, None),
        ("kuhn_poker", 2, (-2, 2)),
        ("kuhn_poker", 3, (-2, 4)),
        ("leduc_poker", 2, (-13, 13)),
        ("matrix_pd", 2, (0, 10)),
        ("skat", 3, (-1, 1)),
        ("2048", 1, (0, 20480)),
    ],
)
def test_only_games_of_win_draw_and_loss_are_scored_by_places(name, players, score_range):
    found = setting(name, players=players)
    assert (found.by_payoff, found.score_range) == (bool(score_range), score_range)


def test_options_can_grade_the_results():
    game, options = openspiel_game("backgammon"), {"scoring_type": "full_scoring"}
    assert (game.scoring, game.scoring_with(2, options)) == ("places", "payoff")
    assert game.score_range_with(2, options) == (-3, 3)

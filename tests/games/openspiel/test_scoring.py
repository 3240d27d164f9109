from pathlib import Path

import pytest

from referee.games.openspiel import openspiel_game
from referee.tournament.plan import series_config
from referee.tournament.read_config import read_config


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
    assert not setting("backgammon").by_payoff
    assert setting("backgammon", options={"scoring_type": "full_scoring"}).score_range == (-3, 3)


def test_the_range_has_the_scores_of_a_match_that_the_step_limit_ends():
    game = openspiel_game("cliff_walking")
    assert game.spec_with(1, {}).score_range[1] < 0
    assert game.spec_with(1, {"horizon": game.step_limit + 1}).score_range[1] == 0


def test_bots_play_alone_where_the_options_leave_room_for_one(tmp_path):
    def players(**options):
        flags = {"game": "openspiel:pathfinding", "options": options}
        return series_config(tmp_path / "referee.db", ["random"] * 2, flags).players

    assert (players(), players(horizon=9), players(grid="AB.\n.ab")) == (1, 1, 2)

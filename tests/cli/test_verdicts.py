"""Games in which counting wins, or counting one game many times, would give a wrong verdict."""

import importlib.util
import shutil

import pytest

from tests.support import PATIENT, ROOT, referee, referee_json, require

CONNECT_FOUR = ["--game", ROOT / "clients/games/python", "--seed", 1, *PATIENT]
KUHN = ["--game", "openspiel:kuhn_poker", "--seed", 1, *PATIENT]
INSURANCE = ["--game", ROOT / "benchmarks/insurance.py", "--seed", 1, *PATIENT]
STAKES = '''\
from referee.rules import Game


class Stakes(Game):
    """Each seat names a stake and a die is thrown. It wins the stake, or on a six loses ten."""

    name = "stakes"
    seats = range(1, 3)
    scoring = "payoff"
    score_range = (-90, 9)

    def setup(self):
        self.won = []

    def movers(self):
        return [len(self.won)] if len(self.won) < self.players else []

    def legal(self, seat):
        return list("0123456789")

    def apply(self, seat, move):
        self.won.append(int(move) * (-10 if self.random.randrange(6) == 5 else 1))

    def view(self, seat):
        return self.won

    def scores(self):
        return [*self.won, 0, 0][: self.players]
'''
SAYS = "from referee.kit import Move, run\nrun(lambda turn: Move(turn.start.params['say']))\n"


@pytest.fixture
def folder(tmp_path):
    shutil.copy(ROOT / "benchmarks/calibration_bots.py", tmp_path / "bot.py")
    (tmp_path / "says.py").write_text(SAYS)
    (tmp_path / "stakes.py").write_text(STAKES)
    return tmp_path


def searches(*depths):
    return [f"bot.py,style=alpha_beta,depth={depth}" for depth in depths]


@pytest.mark.slow
def test_at_connect_four_the_shallower_search_is_not_stronger_by_default(folder):
    words = [*searches(3, 4), "--elo1", 60, *CONNECT_FOUR]
    result = referee_json("compare", *words, cwd=folder)
    assert result["verdict"] == "not stronger"
    assert result["different_matches"] >= result["deals"]
    assert -400 < result["elo"] < 0


@pytest.mark.slow
def test_with_no_openings_it_is_undecided_and_says_why(folder):
    words = [*searches(3, 4), "--opening-moves", 0, "--name", "same", *CONNECT_FOUR]
    said = referee("compare", *words, cwd=folder).stdout
    assert "It is undecided" in said and "only 2 different games" in said
    assert "To play on" not in said
    result = referee_json("compare", "--resume", "same", cwd=folder)
    assert (result["verdict"], result["obstacle"]) == ("undecided", "repeats")
    assert (result["matches"], result["different_matches"]) == (62, 2)
    assert result["elo_low"] < -400 and result["elo_high"] > 400


@pytest.mark.slow
def test_at_kuhn_poker_winning_more_hands_is_not_stronger(folder):
    require(importlib.util.find_spec("pyspiel"), "open_spiel")
    bots = ["bot.py,style=always_bet", "bot.py,style=equilibrium"]
    result = referee_json("compare", *bots, *KUHN, cwd=folder)
    assert result["wins"] > result["losses"]
    assert (result["verdict"], result["scoring"]) == ("not stronger", "payoff")
    assert result["payoff_low"] < -1 / 9 < result["payoff_high"]
    assert result["gain"] == pytest.approx(2 * result["payoff"])


@pytest.mark.slow
def test_a_short_run_of_small_wins_proves_nothing_where_the_game_gives_no_range(folder):
    words = ["says.py,say=sell", "says.py,say=pass", "--deals", 60, *INSURANCE]
    said = referee("compare", *words, cwd=folder).stdout
    assert "It is undecided" in said and "To play on" in said


@pytest.mark.slow
def test_the_bot_that_wins_most_matches_loses_the_series_and_the_comparison_on_payoff(folder):
    words = ["says.py,say=9", "says.py,say=0", "--game", "stakes.py", "--seed", 1, *PATIENT]
    careful, bold = referee_json("series", *words, cwd=folder)["standings"]
    assert (careful["params"], careful["series_won"]) == ({"say": "0"}, 1)
    assert bold["wins"] > careful["wins"]
    alone = referee_json("compare", *words, "--players", 1, cwd=folder)
    assert (alone["verdict"], alone["payoff"]) == ("not stronger", alone["gain"])
    assert alone["payoff_low"] < -7.5 < alone["payoff_high"]
    assert alone["worst_deals"][0]["score"] == -90


@pytest.mark.slow
def test_tuning_seeks_the_payoff_and_not_the_most_wins(folder):
    words = ["--param", "say=0..9", "--game", "stakes.py", "--deals", 300, "--seed", 1, *PATIENT]
    assert referee_json("tune", "says.py,say=5", *words, cwd=folder)["params"]["say"] < 4


@pytest.mark.slow
def test_a_verdict_follows_from_the_matches_that_count(folder):
    def run(*words, **options):
        return referee(*words, cwd=folder, **options)

    def result():
        return referee_json("compare", "--resume", "duel", cwd=folder)

    def report():
        run("report", "site")
        return (folder / "site/index.html").read_text()

    words = ["--game", "war", "--elo1", 150, "--name", "duel", "--seed", 1, *PATIENT]
    first = referee_json("compare", "greedy", "random", *words, cwd=folder)
    assert first["verdict"] == "stronger" and "is stronger than" in report()

    run("exclude", "random", "--why", "copied")
    assert "is stronger than random@1: no match counts" in report()
    assert "excluded" in run("compare", "--resume", "duel", status=2).stderr
    assert "excluded" in run("compare", "greedy", "random", "--game", "war", status=2).stderr
    run("exclude", "random", "--undo")
    assert result() == first and "no match counts" not in report()

    run("void", 1, "--why", "overloaded")
    assert "stopped short" in report()
    again = result()  # the deal is out whole, and another is played in its place
    assert (again["verdict"], again["struck_deals"]) == ("stronger", 1)
    assert again["matches"] == first["matches"]
    assert len(referee_json("matches", cwd=folder)) == first["matches"] + 2

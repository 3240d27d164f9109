"""A server's ladder with bots that always fault, or that make the game fail."""

import pytest

from tests.contest.server.serving import Server, player
from tests.support import eventually, referee_json

pytestmark = pytest.mark.slow

GAME = """\
from referee.rules import Game


class Brittle(Game):
    name = "brittle"
    seats = 2

    def setup(self):
        self.points = []

    def movers(self):
        return [len(self.points)] if len(self.points) < 2 else []

    def legal(self, seat):
        return ["plain", "odd"]

    def apply(self, seat, move):
        self.points.append(self.random.random() / (move == "plain"))

    def view(self, seat):
        return None

    def scores(self):
        return [*self.points, 0, 0][:2]
"""
KEYS = """\
game = "../brittle.py"
deals = 1
bots = ["sparring", "sparring,n=2", "sparring,n=3", "../{}"]
"""


def server_with(tmp_path, bot, each_turn):
    (tmp_path / "brittle.py").write_text(GAME)
    player(tmp_path / bot, each_turn=each_turn)
    return Server(tmp_path / "server", keys=KEYS.format(bot), options="")


def test_a_bot_that_keeps_making_the_game_fail_is_benched_and_nobody_loses_by_it(tmp_path):
    with server_with(tmp_path, "odd", 'turn["legal"].reverse()') as server:
        eventually(lambda: "benched" in server.log())
        failures = server.count("game_errors")
        server.plays_on()
        assert server.count("game_errors") == failures
        assert (server.log().count("benched"), server.played("odd")) == (1, 0)
        assert "benched bot=odd" in server.log()
        assert server.count("faults") == 0
    table = referee_json("standings", "contest", cwd=server.folder)["standings"]
    assert {row["bot"]: row["set_aside"] for row in table if row["set_aside"]} == {"odd": failures}
    with server:
        server.plays_on()
        assert server.count("tournaments") == 1


def test_a_bot_that_always_faults_plays_little(tmp_path):
    with server_with(tmp_path, "bad", 'turn["legal"] = [{"move": "none"}]') as server:
        eventually(lambda: server.count("matches") >= 100)
    # An equal share would be half of the matches.
    assert 0 < server.played("bad") < 0.2 * server.count("matches")

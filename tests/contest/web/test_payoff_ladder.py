"""A contest in a game of payoffs, as its callers and visitors see it."""

import pytest

from tests.contest.server.serving import Server, player
from tests.contest.web.browsing import GAME, visitor
from tests.results.viewer.arranged import words_of
from tests.support import eventually

KEYS = """game = "../bids.py"
bots = ["random"]
scoring = "payoff"
openings = "../book.txt"
deals = 5
"""


@pytest.mark.slow
def test_the_server_ranks_by_the_payoffs_of_its_matches_and_shows_them(tmp_path):
    (tmp_path / "bids.py").write_text(GAME)
    (tmp_path / "book.txt").write_text("1\n2\n3\n")
    with Server(tmp_path / "server", "--web", "127.0.0.1:0", keys=KEYS, options="") as server:
        assert server.submit("ann", player(tmp_path / "meek")).status == "accepted"
        with server.client() as client:

            def once_sure():
                board = client.leaderboard(None, False, None)
                return [row.best_rank for row in board] == [1, 2] and board

            first, meek = eventually(once_sure)
        assert (first.bot, meek.bot) == ("random", "meek")
        assert meek.payoff_high < first.payoff_low < first.payoff
        with visitor(server, server.token("ann")) as ann:
            home, own = (words_of(ann.get(path).text) for path in ("/", "/me"))
        assert "Ranked by payoff" in home and "Rank 2 of 2 Payoff 1." in own
        assert "Rating" not in home + own and "Won–" not in own
    sql = "SELECT bot, round(avg(score), 6) FROM results GROUP BY bot ORDER BY 2 DESC"
    assert server.rows("SELECT bot, round(payoff, 6) FROM leaderboard") == server.rows(sql)

"""Ratings that are kept up for ever."""

import random

import pytest

from referee.bots.house import house_snapshot
from referee.contest.server import ladder
from referee.contest.server.ladder import RunningRatings
from referee.games.registry import GAMES
from referee.results.config import TournamentConfig
from referee.results.store import Store, bots
from referee.results.store.matches import PlayedMatch
from referee.results.store.ratings import weigh
from referee.results.store.tournaments import add_tournament

SETTING = GAMES.conditions("times-a-ticking")


def test_folding_old_results_into_the_ratings_bounds_them_and_changes_little(tmp_path, monkeypatch):
    monkeypatch.setattr(ladder, "OUTCOMES_KEPT", 60)
    lots = random.Random(1)
    with Store(tmp_path / "referee.db", create=True) as store:
        bot = bots.add_bot(store, "random", house_snapshot("random").digest)
        players = [bots.player_id(store, bot, {"n": str(n)}) for n in range(10)]
        config = TournamentConfig(kind="contest", game=SETTING.game)
        ratings = RunningRatings(store, add_tournament(store, "contest", config, "0x1"))
        deals = []
        for deal in range(3000):
            # The first player leaves early, and must keep its rating all the same.
            seated = lots.sample(players[deal > 300 :], 2)
            ranks = (1, 2) if lots.gauss(seated[0] - seated[1], 6) > 0 else (2, 1)
            deals.append([PlayedMatch(1, deal, "out", tuple(seated), ranks, (0, 0), (None, None))])
            ratings.add(deals[-1])
            assert len(ratings._evidence.results.outcomes) <= 60 + len(players)
        ratings.refit()

        evidence = weigh(deals, SETTING, "trueskill")
        whole, matches = evidence.ratings(), evidence.matches
        stored = store.rows("SELECT player_id, matches, mu FROM ratings").fetchall()
    assert {player: count for player, count, _ in stored} == matches
    for player, _, mu in stored:
        assert mu == pytest.approx(whole[player].mu, abs=0.75)

"""The order of a tournament's table, from results that are given."""

import pytest

from referee.arena.job import MatchResult, SeatReport
from referee.bots.house import house_snapshot
from referee.match.record import Result
from referee.results.config import TournamentConfig
from referee.results.store import Store, bots, tournaments
from referee.results.store.matches import PlayedMatch, add_matches
from referee.results.store.standings import standings


def ranked(folder, records, **config):
    """Labels by rank, after series given as (one, other, wins, losses). "a" entered first."""
    labels = sorted({label for record in records for label in record[:2]})
    with Store(folder / "referee.db", create=True) as store:
        config = TournamentConfig(game="tic-a-long", **config)
        tournament = tournaments.add_tournament(store, "t", config, "0x1")
        bot = bots.add_bot(store, "random", house_snapshot("random").digest)
        for number, label in enumerate(labels):
            player = bots.player_id(store, bot, {"n": label})
            tournaments.add_entrant(store, tournament, number, label, player, entry_order=number)
        for series, (one, other, wins, losses) in enumerate(records, 1):
            seated = labels.index(one), labels.index(other)
            winner = seated[wins < losses]
            stored = tournaments.StoredSeries(
                series, 1, seated, False, True, winner, (wins, losses)
            )
            tournaments.save_series(store, tournament, [stored])
            for number, ranks in enumerate([(1, 2)] * wins + [(2, 1)] * losses, 1):
                deal = 100 * series + number
                played = PlayedMatch(series, deal, "out", seated, ranks, (0, 0), (None, None))
                result = MatchResult(
                    series=series,
                    number=number,
                    result=Result(ranks, (0, 0), "out"),
                    faults=(),
                    steps=0,
                    seats=(SeatReport(),) * 2,
                    replay=b"",
                    seconds=0,
                )
                add_matches(store, tournament, [(played, result)])
        return "".join(row.bot for row in standings(store, tournament))


def test_a_gauntlet_ranks_the_others_by_their_score_against_the_baseline(tmp_path):
    records = [("a", "b", 3, 0), ("a", "c", 2, 3), ("a", "d", 3, 1), ("a", "e", 0, 3)]
    assert ranked(tmp_path, records, format="gauntlet") == "ecadb"


@pytest.mark.parametrize(
    ("config", "order"),
    [
        ({}, "abc"),
        ({"rank_by": "series"}, "abc"),
        ({"rank_by": "score"}, "bac"),
        ({"rank_by": "rating"}, "bac"),
        ({"rank_by": "series", "format": "ladder"}, "bac"),
    ],
)
def test_rank_by_chooses_what_orders_the_standings(tmp_path, config, order):
    records = [("a", "b", 6, 5), ("a", "c", 6, 5), ("b", "c", 11, 0)]
    assert ranked(tmp_path, records, **{"format": "round-robin"} | config) == order


def test_rating_allows_for_the_opponents_where_score_does_not(tmp_path_factory):
    records = [("a", "b", 24, 16), ("b", "c", 36, 4), ("c", "e", 20, 20), ("d", "e", 28, 12)]
    firsts = [
        ranked(tmp_path_factory.mktemp("db"), records, format="swiss", rank_by=measure)[0]
        for measure in ("score", "rating")
    ]
    assert firsts == ["d", "a"]

from itertools import combinations

import pytest

from benchmarks.statistics_ratings import CLOSE, FAR, Scenario, coverage
from referee.results.ratings import Tally, ranks
from referee.results.ratings.fit import rate


def rated(*records):
    """From (one, other, wins, losses)."""
    results = Tally()
    for one, other, wins, losses in records:
        for places in [(1, 2)] * wins + [(2, 1)] * losses:
            results.add_deal([((one, other), places)])
    return rate(results, 0.1)


CLEAR = [(1, 2, 150, 50), (2, 3, 150, 50), (1, 3, 180, 20)]


def test_clear_results_leave_one_rank_each():
    assert rated(*CLEAR).rank_ranges() == {1: (1, 1), 2: (2, 2), 3: (3, 3)}


def test_a_best_of_five_settles_nothing():
    assert rated((1, 2, 3, 2)).rank_ranges() == {1: (1, 2), 2: (1, 2)}


def test_groups_that_never_met_are_not_ranked_against_each_other():
    ranges = rated((1, 2, 900, 100), (3, 4, 600, 400)).rank_ranges()
    assert ranges == {1: (1, 3), 2: (2, 4), 3: (1, 3), 4: (2, 4)}


def test_players_left_out_take_no_rank_but_still_link_the_others():
    assert rated(*CLEAR[:2]).rank_ranges(among=[3, 1]) == {1: (1, 1), 3: (2, 2)}


def test_equal_records_get_equal_ranges():
    ranges = rated(*((0, bot, 6, 4) for bot in range(1, 40))).rank_ranges()
    assert len({ranges[bot] for bot in range(1, 40)}) == 1


def test_a_field_too_large_to_draw_together_still_gets_ranges(monkeypatch):
    monkeypatch.setattr(ranks, "_MOST_TIED", 2)
    assert rated(*CLEAR).rank_ranges() == {1: (1, 1), 2: (2, 2), 3: (3, 3)}


@pytest.mark.parametrize("spread", [CLOSE, FAR])
@pytest.mark.parametrize("scenario", [Scenario("round-robin", 32, deals=1), Scenario("swiss", 64)])
def test_the_ranges_hold_the_true_rank_90_to_99_times_in_100(scenario, spread):
    assert 0.9 <= coverage(scenario, spread, bots_in_all=384) <= 0.99


@pytest.mark.parametrize("most_tied", [2, 2500])
@pytest.mark.parametrize("field", [5, 12])
@pytest.mark.parametrize(("wins", "losses"), [(0, 2), (2, 0)])
def test_a_bot_that_loses_or_wins_everything_is_not_lost_among_equals(
    monkeypatch, most_tied, field, wins, losses
):
    monkeypatch.setattr(ranks, "_MOST_TIED", most_tied)
    equals = [(one, other, 10, 10) for one, other in combinations(range(1, field + 1), 2)]
    its_14 = [(0, 1 + series % field, wins, losses) for series in range(7)]
    place = 1 if wins else field + 1
    assert rated(*equals, *its_14).rank_ranges()[0] == (place, place)

from collections import Counter
from itertools import combinations

import pytest
from msgspec.structs import replace

from benchmarks.statistics_formats import by_ladder, by_random_rounds, matches_needed
from benchmarks.statistics_ratings import FAR
from benchmarks.statistics_world import World, results_of
from referee.results.ratings import Rating
from referee.results.ratings.fit import rate
from referee.seeds import Seed
from referee.tournament.formats import ladder
from referee.tournament.formats.matchmaking import most_informative_pairings, patience
from referee.tournament.schedule import FORMATS

SEED = Seed(b"ladder")


def climb(world, seats, matches):
    return list(world.play(FORMATS["ladder"](world.field(seats, matches))))


def tables(waves):
    return [series.pairing.entrants for wave in waves for series in wave]


@pytest.mark.parametrize("seats", [2, 3, 5])
def test_the_budget_is_spent_and_never_overspent(seats):
    spent = sum(one.matches for wave in climb(World.of(9, 4, 0), seats, 101) for one in wave)
    assert 101 - seats < spent <= 101


@pytest.mark.parametrize("seats", [2, 4])
def test_a_budget_of_one_series_each_seats_everyone(seats):
    played = tables(climb(World.of(64, 4, 0), seats, 64))
    assert sorted(bot for table in played for bot in table) == list(range(64))


@pytest.mark.parametrize("seats", [2, 4])
def test_a_bot_that_always_loses_keeps_a_high_sigma_but_not_the_schedule(seats):
    waves = climb(World([-1000, *range(20, 31)], 0), seats, 1200)
    loser, *others = rate(results_of(waves), 0.1).values()
    times = Counter(bot for table in tables(waves) for bot in table)
    assert loser.sigma > 3 * max(other.sigma for other in others)
    assert times[0] < times.total() / 12 / 2


@pytest.mark.parametrize("seats", [2, 3, 5])
def test_every_bot_plays_again_within_a_bounded_number_of_series(seats):
    played = tables(climb(World([-1000, 1000, *range(18)], 0), seats, 200 * seats))
    window = patience(20, seats) + 20
    for start in range(len(played) - window):
        assert len({bot for table in played[start : start + window] for bot in table}) == 20


def test_a_newcomer_plays_first_and_gets_more_than_its_share():
    ratings = [*(Rating(20 + bot, 0.8) for bot in range(11)), Rating()]
    wave = most_informative_pairings(ratings, [0] * 11 + [None], seats=2, tables=6, seed=SEED)
    assert 11 in wave[0].entrants
    assert sum(11 in pairing.entrants for pairing in wave) == 3


def test_bots_meet_those_that_they_might_pass():
    ratings = [Rating(mu, 1) for mu in (0, 0.5, 1, 50, 50.5, 51)]
    for pairing in most_informative_pairings(ratings, [0] * 6, seats=2, tables=6, seed=SEED):
        assert len({bot < 3 for bot in pairing.entrants}) == 1


def test_too_few_bots_for_a_table_get_no_series():
    assert most_informative_pairings([Rating()] * 2, [None] * 2, seats=3, tables=1, seed=SEED) == []


def test_what_is_learnt_outlasts_the_results_that_are_forgotten(monkeypatch):
    monkeypatch.setattr(ladder, "_OUTCOMES_KEPT", 10)
    waves = climb(World([0, 1, 2, 3, 40, 41, 42, 43], 0), 2, 600)
    across = [table for table in tables(waves[-10:]) if len({bot < 4 for bot in table}) == 2]
    assert len(across) < 8


@pytest.mark.slow
def test_the_ladder_finds_the_order_sooner_than_random_pairing():
    own, random = (
        sum(matches_needed(pairing, World.of(64, FAR, seed), 8) for seed in range(30))
        for pairing in (by_ladder, by_random_rounds)
    )
    assert own < 0.8 * random


@pytest.mark.parametrize("seats", [2, 3])
def test_bots_that_always_fault_play_little_and_seldom_each_other(seats):
    world = World.of(6, 2, 0)
    world.broken = {0, 1}
    played = tables(climb(world, seats, 100 * seats))
    times = Counter(bot for table in played for bot in table)
    assert all(0 < times[bot] <= 100 / patience(6, seats) + 4 for bot in world.broken)
    assert sum({0, 1} <= set(table) for table in played) <= 3


def test_failing_bots_wait_for_working_ones_until_they_are_overdue():
    def series(waited, can_wait):
        more = {"seed": SEED, "failing": [True, True], "can_wait": can_wait}
        return len(
            most_informative_pairings([Rating()] * 2, [waited] * 2, seats=2, tables=1, **more)
        )

    assert [series(0, True), series(patience(2, 2), True), series(0, False)] == [0, 1, 1]


def meetings(played):
    return Counter(pair for table in played for pair in combinations(sorted(table), 2))


@pytest.mark.parametrize(("size", "seats", "spread"), [(9, 2, 1), (12, 3, 3), (11, 4, 3)])
def test_by_payoff_all_meet_about_equally_often_however_far_apart(size, seats, spread):
    world = World.of(size, 20, 0)
    setup = replace(world.field(seats, 150 * seats), by_payoff=True)
    met = meetings(tables(world.play(FORMATS["ladder"](setup))))
    assert len(met) == size * (size - 1) // 2
    assert max(met.values()) - min(met.values()) <= spread


def test_by_payoff_a_newcomer_catches_up_and_a_busy_bot_is_waited_for():
    met, played = ladder.Meetings(), []
    for pair in combinations(range(4), 2):
        met.add(pair, 5)
    assert not met.even_tables(range(5), 2, 1, SEED, busy={4, 0})
    for number in range(20):
        (pairing,) = met.even_tables(range(5), 2, 1, SEED.derive(number))
        met.add(pairing.entrants)
        played.append(pairing.entrants)
    assert meetings(played) == {(old, 4): 5 for old in range(4)}
    (pairing,) = met.even_tables(range(5), 2, 1, SEED, busy={0, 1, 2})
    assert set(pairing.entrants) == {3, 4}

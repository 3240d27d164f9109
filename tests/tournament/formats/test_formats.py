"""What every format promises at every table size, and what each promises alone."""

from collections import Counter
from itertools import combinations
from math import comb

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from benchmarks.statistics_world import World
from referee.errors import InputError
from referee.results.ratings import Rating, Tally
from referee.tournament.formats import SeriesResult
from referee.tournament.schedule import FORMATS

every_format = pytest.mark.parametrize("name", FORMATS)
every_table = pytest.mark.parametrize("seats", range(2, 9))


def play(name, world, seats=2, **field):
    """The format after its last wave, and its waves."""
    schedule = FORMATS[name](replace(world.field(seats), **field))
    return schedule, list(world.play(schedule))


def tables(waves):
    return [one.pairing.entrants for wave in waves for one in wave if not one.pairing.bye]


def meetings(played):
    return Counter(pair for table in played for pair in combinations(sorted(table), 2))


def appearances(played):
    return Counter(bot for table in played for bot in table)


def hopelessly_apart(bots, seed=0):
    """Bot 0 always wins, and so on down."""
    return World([-1000.0 * bot for bot in range(bots)], seed)


@every_format
@every_table
@settings(max_examples=4)
@given(spare=st.integers(0, 14), seed=st.integers(0, 99))
def test_all_play_at_full_tables_as_planned_and_the_same_again(name, seats, spare, seed):
    size = seats + spare
    budget = {"max_matches": 2 * size * seats} if name == "ladder" else {}
    schedule, waves = play(name, World.of(size, 4, seed), seats, **budget)
    played = tables(waves)
    assert {len(set(table)) for table in played} == {len(table) for table in played} == {seats}
    assert set(appearances(played)) == set(range(size))
    assert len(played) == schedule.planned_series()
    assert tables(play(name, World.of(size, 4, seed), seats, **budget)[1]) == played


@every_format
def test_too_few_bots_for_a_table_are_refused(name):
    with pytest.raises(InputError, match="needs at least 4 bots"):
        play(name, World.of(3, 4, 0), seats=4)


@pytest.mark.parametrize(
    ("name", "field", "message"),
    [
        ("knockout", {"rounds": 3}, "Leave rounds out"),
        ("swiss", {"max_matches": 50}, "max_matches ends a ladder"),
        ("ladder", {"max_matches": 1}, "one series can take 2 matches"),
    ],
)
def test_a_length_that_the_format_cannot_honour_is_refused(name, field, message):
    with pytest.raises(InputError, match=message):
        play(name, World.of(4, 4, 0), **field)


@pytest.mark.parametrize(("size", "seats"), [(2, 2), (7, 2), (20, 2), (8, 3), (8, 4), (9, 8)])
def test_a_small_round_robin_plays_every_table_once_a_round(size, seats):
    _, waves = play("round-robin", World.of(size, 4, 0), seats, rounds=2)
    times = Counter(map(frozenset, tables(waves)))
    assert list(times.values()) == [2] * comb(size, seats)


@pytest.mark.parametrize("seats", range(3, 9))
@pytest.mark.parametrize("size", [13, 20, 31])
def test_a_large_round_robin_has_all_play_equally_and_meet_about_equally(size, seats):
    played = FORMATS["round-robin"](World.of(size, 4, 0).field(seats)).next_wave()
    played = [pairing.entrants for pairing in played]
    met = meetings(played)
    assert len(played) < comb(size, seats)
    assert len(set(appearances(played).values())) == 1
    assert len(met) == comb(size, 2)
    assert max(met.values()) - min(met.values()) <= 2


@every_table
def test_a_gauntlet_has_its_runner_at_every_table_and_the_others_equally_often(seats):
    _, waves = play("gauntlet", World.of(11, 4, 0), seats, first_entered=6)
    times = appearances(tables(waves))
    assert times.pop(6) == len(tables(waves))
    assert len(times) == 10
    assert len(set(times.values())) == 1


@every_table
@pytest.mark.parametrize("size", [9, 11, 23])
def test_in_a_swiss_nobody_has_a_second_bye_before_all_have_had_one(size, seats):
    byes = Counter(dict.fromkeys(range(size), 0))
    for wave in play("swiss", World.of(size, 4, size), seats, rounds=size + 2)[1]:
        assert sorted(bot for one in wave for bot in one.pairing.entrants) == list(range(size))
        byes.update(one.pairing.entrants[0] for one in wave if one.pairing.bye)
        assert max(byes.values()) - min(byes.values()) <= 1


def can_all_be_strangers(bots, seats, met):
    tables_of_the_first = ((bots[0], *others) for others in combinations(bots[1:], seats - 1))
    return not bots or any(
        can_all_be_strangers([bot for bot in bots if bot not in table], seats, met)
        for table in tables_of_the_first
        if not any(met[pair] for pair in combinations(table, 2))
    )


@pytest.mark.parametrize(("size", "seats"), [(6, 2), (7, 2), (10, 2), (10, 3), (15, 3), (16, 4)])
@pytest.mark.parametrize("seed", range(4))
def test_a_swiss_round_repeats_no_meeting_that_any_seating_could_avoid(size, seats, seed):
    met = Counter()
    for wave in play("swiss", World.of(size, 4, seed), seats, rounds=size)[1]:
        chosen = tables([wave])
        if met & meetings(chosen):
            assert not can_all_be_strangers(sorted(appearances(chosen)), seats, met)
        met += meetings(chosen)


def test_a_swiss_pairs_equal_scores_until_one_bot_has_won_everything():
    wins = Counter()
    for wave in play("swiss", hopelessly_apart(16))[1]:
        assert all(wins[one] == wins[other] for one, other in tables([wave]))
        wins.update(series.winner for series in wave)
    assert [bot for bot, won in wins.items() if won == 4] == [0]


def test_a_swiss_breaks_ties_by_the_points_of_the_opponents_met():
    schedule, waves = play("swiss", hopelessly_apart(10))
    wins = Counter(series.winner for wave in waves for series in wave)
    for bot in range(10):
        opponents = [sum(table) - bot for table in tables(waves) if bot in table]
        assert schedule.tie_break(bot) == sum(wins[other] for other in opponents)


@every_table
@pytest.mark.parametrize("size", [8, 9, 13, 33])
def test_a_seeded_knockout_gives_the_best_its_byes_and_a_place_in_the_final(size, seats):
    ratings = tuple(Rating(100 - bot, 1) for bot in range(size))
    schedule, waves = play("knockout", hopelessly_apart(size), seats, ratings=ratings)
    byes = [one.pairing.entrants[0] for one in waves[0] if one.pairing.bye]
    assert byes == list(range(len(byes)))
    assert all(one.pairing.decisive != one.pairing.bye for wave in waves for one in wave)
    assert schedule.placing(0) > max(map(schedule.placing, range(1, size)))
    if size >= seats**2:
        assert sorted(tables(waves)[-1]) == list(range(seats))


@pytest.mark.parametrize("name", ["swiss", "knockout"])
def test_among_equals_the_bye_goes_by_lot(name):
    first_waves = (FORMATS[name](World.of(3, 4, seed).field()).next_wave() for seed in range(300))
    byes = Counter(one.entrants for wave in first_waves for one in wave if one.bye)
    assert len(byes) == 3
    assert min(byes.values()) > 75


@pytest.mark.parametrize(
    ("size", "seats", "rounds"),
    [(5, 2, 5), (6, 2, 4), (6, 2, 5), (7, 2, 6), (8, 2, 7), (11, 2, 10), (16, 2, 15), (9, 3, 4)],
)
def test_a_small_swiss_looks_ahead_so_that_no_rematch_is_forced(size, seats, rounds):
    for seed in range(8):
        played = tables(play("swiss", World.of(size, 4, seed), seats, rounds=rounds)[1])
        assert max(meetings(played).values()) == 1


@pytest.mark.parametrize("seats", [2, 3, 4])
@given(spare=st.integers(0, 9), broken=st.sets(st.integers(0, 12)), seed=st.integers(0, 99))
def test_in_a_knockout_no_bot_that_only_faults_finishes_above_a_working_one(
    seats, spare, broken, seed
):
    world = World.of(seats + spare, 4, seed)
    world.broken = broken
    schedule, waves = play("knockout", world, seats)
    played = appearances(tables(waves))
    assert {len(set(table)) for table in tables(waves)} == {seats}
    assert all(schedule.placing(bot) < 0 for bot in played if bot in broken)
    assert all(schedule.placing(bot) >= 0 for bot in played if bot not in broken)
    assert seats > 2 or all(played[bot] == 1 for bot in played if bot in broken)


def test_of_two_that_cannot_start_neither_goes_on():
    world = hopelessly_apart(4)
    world.broken = {1, 2}
    ratings = tuple(Rating(100 - bot, 1) for bot in range(4))
    assert len(tables(play("knockout", world, ratings=ratings)[1])) == 2


@every_format
@pytest.mark.parametrize("seats", [2, 3, 4])
@settings(max_examples=10)
@given(excluded=st.frozensets(st.integers(0, 8)), seed=st.integers(0, 99))
def test_it_ends_whoever_is_excluded(name, seats, excluded, seed):
    budget = {"max_matches": 10 * seats} if name == "ladder" else {}
    schedule, waves = play(name, World.of(9, 4, seed), seats, excluded=excluded, **budget)
    assert all(len(set(table)) == seats for table in tables(waves))
    if name in ("swiss", "ladder"):
        assert excluded.isdisjoint(appearances(tables(waves)))
    if name == "knockout" and (eligible := sorted(set(range(9)) - excluded, key=schedule.placing)):
        first = [one for one in eligible if schedule.placing(one) == schedule.placing(eligible[-1])]
        assert len(first) == (1 if len(eligible) >= seats else len(eligible))


def test_the_best_loser_by_payoff_may_have_lost_much_but_has_not_broken_the_game():
    schedule = FORMATS["knockout"](World.of(6, 4, 0).field(3))
    one, two = schedule.next_wave()
    breakers = frozenset(one.entrants[1:2])
    schedule.absorb(
        [
            SeriesResult(one, one.entrants[0], (90, 0, -90), 3, Tally(), breakers=breakers),
            SeriesResult(two, two.entrants[0], (100, -70, -30), 3, Tally()),
        ]
    )
    (final,) = schedule.next_wave()
    assert set(final.entrants) == {one.entrants[0], two.entrants[0], two.entrants[2]}


def test_in_a_swiss_those_who_lose_least_share_a_drawn_series():
    schedule = FORMATS["swiss"](World.of(3, 4, 0).field(3))
    (table,) = schedule.next_wave()
    schedule.absorb([SeriesResult(table, None, (-2.5, -2.5, -7), 3, Tally())])
    assert list(map(schedule.tie_break, table.entrants)) == [0.5, 0.5, 1]

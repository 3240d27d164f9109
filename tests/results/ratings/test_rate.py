import math
import subprocess
import sys
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.statistics_world import World
from referee.match.record import competition_ranks
from referee.results.ratings import Rating, Tally
from referee.results.ratings.fit import rate
from referee.results.ratings.models import MODELS

every_system = pytest.mark.parametrize("system", MODELS)
WIN, LOSS = ((0, 1), (1, 2)), ((0, 1), (2, 1))


@st.composite
def any_deals(draw):
    """Any table size, ties and mirroring, among ten players."""
    table = draw(st.lists(st.integers(0, 9), min_size=2, max_size=10))
    scores = st.lists(st.integers(0, 12), min_size=len(table), max_size=len(table))
    played = draw(st.lists(scores, min_size=1, max_size=3))
    return [(tuple(table), tuple(competition_ranks(one))) for one in played]


def rated(deals, system="trueskill", **more):
    results = Tally()
    for deal in deals:
        results.add_deal(deal)
    return rate(results, 0.1, system, **more)


@every_system
@given(st.lists(any_deals(), max_size=8), st.randoms())
def test_the_order_of_deals_matches_and_seats_changes_nothing(system, deals, random):
    def mixed(items):
        return random.sample(items, len(items))

    def reseated(match):
        return tuple(zip(*mixed(list(zip(*match, strict=True))), strict=True))

    reordered = [[reseated(match) for match in mixed(deal)] for deal in mixed(deals)]
    assert rated(reordered, system) == rated(deals, system)


@every_system
@given(st.lists(any_deals(), max_size=8), st.permutations(range(10)))
def test_how_the_players_are_numbered_changes_nothing(system, deals, number):
    renumbered = [[([number[p] for p in seated], ranks) for seated, ranks in d] for d in deals]
    ratings = rated(renumbered, system)
    for player, rating in rated(deals, system).items():
        twin = ratings[number[player]]
        assert (twin.mu, twin.sigma) == pytest.approx((rating.mu, rating.sigma), abs=1e-5)
        assert 0 < rating.sigma <= 8.334


@every_system
def test_bots_that_beat_each_other_in_a_circle_are_exactly_level(system):
    circle = [[((bot, (bot + 1) % 5), (1, 2))] for bot in range(5) for _ in range(20)]
    assert len(set(rated(circle, system).values())) == 1


def test_three_that_tie_are_treated_alike():
    ratings = rated([[((0, 1, 2, 3), (1, 1, 1, 4))]])
    assert ratings[0] == ratings[1] == ratings[2] != ratings[3]


def test_a_bot_that_only_played_itself_is_not_moved():
    [rating] = rated([[((7, 7), (1, 2))]] * 10).values()
    assert (rating.mu, rating.sigma) == pytest.approx((Rating().mu, Rating().sigma))


def test_no_results_give_no_ratings():
    assert rated([]) == rated([]).rank_ranges() == {}


@every_system
@pytest.mark.parametrize("ranks", [(1, 2), (1, 1), (1, 2, 3), (1, 1, 3)])
@pytest.mark.parametrize("gap", [50, 300, 5000])
def test_an_extreme_upset_lifts_the_underdog_without_an_error(system, ranks, gap):
    priors = {0: Rating(25 - gap, 2), 1: Rating(25, 2), 2: Rating(25 + gap, 0.1)}
    ratings = rated([[(range(len(ranks)), ranks)]], system, priors=priors)
    assert ratings[0].mu > priors[0].mu
    assert all(math.isfinite(one.mu) and 0 < one.sigma <= 2 for one in ratings.values())


@every_system
def test_a_chain_of_clean_sweeps_is_ranked_in_order_despite_one_upset(system):
    sweeps = [[((bot, bot + 1), (1, 2))] for bot in range(29) for _ in range(300)]
    mu = [rating.mu for rating in rated([*sweeps, [((29, 0), (1, 2))]], system).values()]
    assert mu == sorted(mu, reverse=True)


@every_system
def test_each_longer_clean_sweep_gives_a_higher_and_surer_rating(system):
    winners = [rated([[WIN]] * wins, system)[0] for wins in (1, 5, 20, 50, 100, 500, 5000, 20_000)]
    for shorter, longer in pairwise(winners):
        assert longer.mu > shorter.mu
        assert longer.sigma < shorter.sigma


def test_a_mirrored_match_that_only_repeats_the_first_adds_no_certainty():
    once = rated([[WIN]] * 300 + [[LOSS]] * 200)
    twice = rated([[WIN, WIN]] * 300 + [[LOSS, LOSS]] * 200)
    assert twice[0].sigma == pytest.approx(once[0].sigma, rel=0.02)


@pytest.mark.parametrize(("luck", "least", "most"), [("cards", 0.7, 0.9), ("suits", 1.15, 1.35)])
def test_sigma_follows_what_mirroring_cancels_or_repeats(luck, least, most):
    world = World([26, 25, 24], seed=1, **{luck: 0.8})
    deals = [world.deal(pair) for pair in [(0, 1), (1, 2), (0, 2)] * 300]
    as_if_independent = rated([[match] for deal in deals for match in deal])
    assert least < rated(deals)[1].sigma / as_if_independent[1].sigma < most


@pytest.mark.parametrize("seats", [2, 3, 5, 8, 12])
def test_known_skills_are_found_at_any_table_size(seats):
    world = World(range(12), seed=seats)
    tables = (world.random.permutation(12)[:seats].tolist() for _ in range(8000 // seats**2))
    mu = [rating.mu for rating in rated(map(world.deal, tables)).values()]
    assert [one - sum(mu) / 12 + 5.5 for one in mu] == pytest.approx(range(12), abs=1.5)


def test_openskill_does_without_the_trueskill_package():
    program = (
        "import sys; from referee.results.ratings import Tally; results = Tally();"
        "from referee.results.ratings.fit import rate;"
        "results.add_deal([((0, 1), (1, 2))]); rate(results, 0.1, 'openskill');"
        "sys.exit('trueskill' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0

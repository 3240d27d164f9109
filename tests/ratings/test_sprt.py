import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.statistics_compare import Duel, compare
from referee.ratings.elo import estimate
from referee.ratings.sprt import LOWER, UPPER, SequentialTest, log_likelihood_ratio

samples = st.lists(st.sampled_from([0, 1, 3, 50, 10**6]), min_size=5, max_size=5)


def test_the_bounds_are_those_of_one_error_in_twenty():
    assert pytest.approx([-2.94, 2.94], abs=0.005) == [LOWER, UPPER]


@pytest.mark.parametrize(
    ("pairs", "elo0", "elo1", "llr"),
    [
        ([223, 9863, 21279, 10037, 246], 0.5, 2.5, -3.07),
        ([871, 26175, 55983, 26678, 821], 0, 2, -4.98),
    ],
)
def test_the_likelihood_ratio_is_that_of_fastchess(pairs, elo0, elo1, llr):
    assert log_likelihood_ratio(pairs, elo0, elo1) == pytest.approx(llr, abs=0.05)


@pytest.mark.parametrize(
    ("pairs", "elo", "error"),
    [([34, 54, 63, 64, 75], 55.58, 27.65), ([332, 433, 498, 333, 334], -8.64, 10.33)],
)
def test_the_elo_and_its_interval_are_those_of_fastchess(pairs, elo, error):
    found = estimate(pairs)
    assert (found.elo, (found.high - found.low) / 2) == pytest.approx((elo, error), rel=0.005)


@pytest.mark.parametrize(
    ("pairs", "sign"), [([144, 3, 1, 0, 0], -1), ([0, 0, 0, 0, 5550], 1), ([0, 0, 300, 0, 0], -1)]
)
def test_lopsided_samples_give_finite_evidence_the_right_way(pairs, sign):
    assert UPPER < sign * log_likelihood_ratio(pairs, 0, 20) < math.inf


@given(samples, st.floats(-1000, 1000), st.floats(-1000, 1000))
def test_swapping_the_bots_mirrors_every_figure(pairs, elo0, elo1):
    llr = log_likelihood_ratio(pairs, elo0, elo1)
    assert log_likelihood_ratio(pairs[::-1], -elo0, -elo1) == pytest.approx(llr, abs=1e-3)
    elo, low, high = estimate(pairs)
    assert low <= elo <= high
    assert estimate(pairs[::-1]) == pytest.approx((-elo, -high, -low), abs=1e-6)


@pytest.mark.parametrize(
    ("score", "verdict"), [(0, "not stronger"), (2, "not stronger"), (4, "stronger")]
)
def test_scores_that_never_vary_end_the_test_but_not_at_once(score, verdict):
    test = SequentialTest(0, 20)
    while test.verdict == "undecided":
        test.add(score)
    assert test.verdict == verdict
    assert 45 < sum(test.counts) < 60
    assert test.estimate.low < test.estimate.high


def test_a_gain_against_others_is_worth_the_elo_of_the_same_gain_head_to_head():
    direct, indirect = SequentialTest(0, 20), SequentialTest(0, 20, 8, indirect=True)
    for new in [2, 2, 2, 2, 3]:  # OLD scores 2 of 4, against NEW's opponent or its own twin
        direct.add(new)
        indirect.add(new + 4 - 2)
    assert indirect.estimate.elo == pytest.approx(direct.estimate.elo, rel=0.01)


@pytest.mark.parametrize("duel", [Duel(0.5), Duel(0.5, indirect=True)])
@pytest.mark.parametrize(("elo", "right"), [(0, "not stronger"), (100, "stronger")])
def test_the_verdict_is_wrong_no_more_often_than_promised(duel, elo, right):
    wrong = sum(compare(duel, elo, seed, elo1=100).verdict != right for seed in range(150))
    assert wrong <= 13  # 5%, plus two standard errors

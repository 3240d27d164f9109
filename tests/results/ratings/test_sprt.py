import math
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from referee.results.ratings.inference import (
    FEWEST_UNBOUNDED_DEALS,
    LOWER,
    UPPER,
    PayoffTest,
    SequentialTest,
    _chance_to_end_higher,
    estimate,
    log_likelihood_ratio,
)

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
    assert (found.mean, (found.high - found.low) / 2) == pytest.approx((elo, error), rel=0.005)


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
    assert indirect.estimate.mean == pytest.approx(direct.estimate.mean, rel=0.01)


def test_the_interval_at_a_verdict_reaches_further_back_than_that_of_a_fixed_sample():
    test, random = SequentialTest(0, 20), Random(1)
    while test.verdict == "undecided":
        test.add(2 * sum(random.random() < 0.53 for _ in range(2)))
    fixed = estimate(test.counts)
    assert test.verdict == "stronger"
    assert test.estimate.low < fixed.low - 0.5 and test.estimate.high >= fixed.high


@pytest.mark.parametrize(("position", "barrier", "drift"), [(2, 2, 1), (-1, 1, 0.5), (0.5, 1.5, 0)])
def test_the_chance_to_end_higher_is_that_of_simulated_motions(position, barrier, drift):
    random, steps, higher = Random(2), 100, 0
    reach = barrier - 0.5826 / math.sqrt(steps)  # a walk of steps overshoots by so much on average
    for _ in range(3000):
        place = 0
        for _ in range(steps):
            if abs(place := place + random.gauss(drift / steps, steps**-0.5)) >= reach:
                break
        higher += place > 0 if abs(place) >= reach else place > position
    assert _chance_to_end_higher(position, barrier)(drift) == pytest.approx(
        higher / 3000, abs=0.025
    )


def until_decided(gain, score_range=None, bounds=(0, 20)):
    test, deals = PayoffTest(*bounds, 2, score_range), 0
    while test.verdict == "undecided" and deals < 20_000:
        test.add([gain(deals := deals + 1)])
    return test, deals


def test_a_steady_gain_is_believed_once_no_loss_within_the_range_could_undo_it():
    (narrow, soon), (wide, late) = (until_decided(lambda _: 1, (-r, r)) for r in (1, 100))
    assert narrow.verdict == wide.verdict == "stronger"
    assert soon < 50 and 700 < late < 800
    assert 0 < wide.gain.low < 0.5


def test_with_no_range_a_steady_gain_waits_for_rare_losses():
    test, deals = until_decided(lambda _: 1)
    assert (test.verdict, deals) == ("stronger", FEWEST_UNBOUNDED_DEALS)
    assert until_decided(lambda n: 1 if n % 400 else -900)[0].verdict == "not stronger"


@pytest.mark.parametrize(("bounds", "verdict"), [((0, 20), "not stronger"), ((-20, 0), "stronger")])
def test_payoffs_that_are_always_equal_end_the_test(bounds, verdict):
    test, _ = until_decided(lambda _: 0, bounds=bounds)
    assert test.verdict == verdict
    assert test.gain.low < 0 == test.gain.mean < test.gain.high


@pytest.mark.parametrize("scale", [1e-6, 1e9])
def test_the_size_of_a_games_scores_changes_no_verdict(scale):
    def gains(factor):
        return lambda deal: factor * (Random(deal).gauss(0.3, 1))

    (plain, deals), (scaled, same) = until_decided(gains(1)), until_decided(gains(scale))
    assert (plain.verdict, deals) == (scaled.verdict, same)
    assert scaled.estimate == pytest.approx(plain.estimate, rel=1e-3)
    # A lead of 0.3 deviations a deal of two matches, in the normalised Elo of fishtest.
    assert plain.estimate.low < 0.3 / math.sqrt(2) * 800 / math.log(10) < plain.estimate.high


def test_a_range_that_the_game_does_not_keep_to_hastens_no_verdict():
    assert until_decided(lambda _: 9, (-2, 2))[1] == FEWEST_UNBOUNDED_DEALS

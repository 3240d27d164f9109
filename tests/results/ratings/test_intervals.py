from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from referee.results.ratings.inference import Payoffs

scores = st.integers(-1000, 1000) | st.floats(-1e12, 1e12) | st.just(0.1)


def interval(deals, score_range=None):
    payoffs = Payoffs(score_range)
    for deal in deals:
        payoffs.add(deal)
    return payoffs.interval()


@given(
    st.lists(st.lists(scores, min_size=1, max_size=3), min_size=1, max_size=60),
    st.sampled_from([None, (-5, 5)]),
)
def test_the_mean_is_of_matches_and_lies_in_its_interval(deals, score_range):
    mean, low, high = interval(deals, score_range)
    matches = [score for deal in deals for score in deal]
    assert mean == pytest.approx(sum(matches) / len(matches), abs=1e-3)
    assert low <= mean <= high and low < high


def test_there_is_none_before_the_first_deal_and_one_deal_says_next_to_nothing():
    assert interval([]) is None
    assert interval([[1, 2]], (-2, 2))[1:] == pytest.approx((-2, 2), abs=0.01)


def test_many_ordinary_deals_give_the_textbook_interval():
    random = Random(1)
    mean, low, high = interval([random.gauss(5, 2)] for _ in range(10_000))
    assert (mean - low, high - mean) == pytest.approx([1.96 * 2 / 100] * 2, rel=0.03)


def test_luck_that_mirroring_cancels_does_not_widen_it():
    mirrored, apart = interval([[9, -9]] * 400), interval([[9, 9], [-9, -9]] * 200)
    assert mirrored.high < apart.high / 5


@pytest.mark.parametrize(
    ("deals", "odds", "score_range"), [(10, 2, None), (50, 10, None), (30, 100, (-99, 1))]
)
def test_it_holds_the_true_mean_of_a_bot_that_now_and_then_loses_it_all(deals, odds, score_range):
    random = Random(odds)
    found = [
        interval([[1 - odds * (random.randrange(odds) == 0)] for _ in range(deals)], score_range)
        for _ in range(400)
    ]
    assert sum(one.low <= 0 <= one.high for one in found) >= 0.94 * len(found)

"""Our fit, held to the `trueskill` and `openskill` packages wherever one update is the answer."""

import pytest
import trueskill
from hypothesis import given
from hypothesis import strategies as st
from openskill.models import BradleyTerryFull

from referee.results.ratings import Rating, Tally
from referee.results.ratings.fit import rate

priors = st.builds(Rating, st.floats(10, 40), st.floats(0.5, 25 / 3))


def after(ranks, before, system="trueskill", draw_probability=0.1):
    results = Tally()
    results.add_deal([(tuple(range(len(ranks))), tuple(ranks))])
    ratings = rate(results, draw_probability, system, dict(enumerate(before)))
    return flat(ratings.values())


def flat(ratings):
    return [figure for rating in ratings for figure in (rating.mu, rating.sigma)]


@pytest.mark.parametrize(
    ("ranks", "expected"),
    [
        ((1, 2), [29.396, 7.171, 20.604, 7.171]),
        ((2, 1), [20.604, 7.171, 29.396, 7.171]),
        ((1, 1), [25.000, 6.458, 25.000, 6.458]),
        ((1, 2, 3), [31.675, 6.656, 25.000, 6.208, 18.325, 6.656]),
        ((3, 1, 2), [18.325, 6.656, 31.675, 6.656, 25.000, 6.208]),
        ((1, 2, 3, 4), [33.207, 6.348, 27.401, 5.787, 22.599, 5.787, 16.793, 6.348]),
    ],
)
def test_the_trueskill_packages_own_figures_come_out(ranks, expected):
    # The package adds its default tau to σ before an update. Ours is 0, so the prior carries it.
    newcomer = Rating(25, ((25 / 3) ** 2 + (25 / 300) ** 2) ** 0.5)
    assert after(ranks, [newcomer] * len(ranks)) == pytest.approx(expected, abs=0.001)


def test_the_upset_that_breaks_the_trueskill_package_is_rated():
    before = [Rating(-323.263, 2.965), Rating(-48.441, 2.190)]
    with pytest.raises(FloatingPointError):
        trueskill.rate_1vs1(*(trueskill.Rating(one.mu, one.sigma) for one in before))
    assert after((1, 2), before) == pytest.approx([-273.1, 2.68, -75.8, 2.08], abs=0.1)


@given(st.data(), st.lists(priors, min_size=2, max_size=8), st.sampled_from([0.01, 0.1, 0.3]))
def test_one_finishing_order_is_rated_as_the_trueskill_package_rates_it(data, before, draws):
    ranks = data.draw(st.permutations(range(1, len(before) + 1)))
    expected = by_trueskill(ranks, before, draws)
    assert after(ranks, before, draw_probability=draws) == pytest.approx(expected, abs=0.005)


@given(priors, priors)
def test_one_draw_is_rated_as_the_trueskill_package_rates_it(one, other):
    expected = by_trueskill((1, 1), [one, other], 0.1)
    assert after((1, 1), [one, other]) == pytest.approx(expected, abs=0.005)


def by_trueskill(ranks, before, draws):
    package = trueskill.TrueSkill(tau=0, draw_probability=draws)
    teams = [(package.create_rating(one.mu, one.sigma),) for one in before]
    return flat(rating for (rating,) in package.rate(teams, ranks, min_delta=1e-7))


@given(priors, priors, st.sampled_from([(1, 2), (2, 1)]))
def test_one_win_is_rated_as_the_openskill_package_rates_it(one, other, ranks):
    expected = by_openskill(ranks, [one, other])
    assert after(ranks, [one, other], "openskill") == pytest.approx(expected, abs=0.001)


@given(priors)
def test_one_draw_between_equals_is_rated_as_the_openskill_package_rates_it(both):
    expected = by_openskill((1, 1), [both, both])
    assert after((1, 1), [both, both], "openskill") == pytest.approx(expected, abs=0.001)


def by_openskill(ranks, before):
    package = BradleyTerryFull(tau=0, gamma=lambda *_: 1)
    teams = [[package.rating(one.mu, one.sigma)] for one in before]
    return flat(rating for (rating,) in package.rate(teams, list(ranks)))

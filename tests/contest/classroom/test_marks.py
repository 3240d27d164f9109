"""A score's interval."""

import pytest

from benchmarks.grading import chances, half_width_and_coverage, table
from referee.contest.classroom.marks import DealScore, score_and_interval
from tests.manual import Page


def test_the_manuals_table_is_what_the_arithmetic_gives():
    markdown, lowest = table()
    page = Page("../benchmarks/README.md").text
    assert markdown in page and f"at least {lowest:.1%}" in " ".join(page.split())


@pytest.mark.parametrize("deals", [5, 20, 60])
@pytest.mark.parametrize("odds", [chances(0.99, 0), chances(0.52, 0.95), (0.3, 1e-9, 0.7)], ids=str)
def test_it_holds_the_true_score_in_lopsided_games_and_when_mirrored_matches_agree(deals, odds):
    assert half_width_and_coverage(deals, odds)[1] > 0.93


def test_with_only_wins_and_losses_it_is_agresti_and_coulls():
    found = score_and_interval({DealScore(1): 15, DealScore(0): 35})
    assert found == pytest.approx((0.3, 0.1903, 0.4383), abs=1e-4)


def test_a_clean_sweep_is_not_certain_and_half_a_deal_weighs_half():
    assert score_and_interval({DealScore(1): 20}) == pytest.approx((1, 0.8102, 1), abs=1e-4)
    assert score_and_interval({DealScore(1): 1, DealScore(0, 0.5): 1})[0] == pytest.approx(2 / 3)

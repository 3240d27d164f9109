import random

import pytest

from benchmarks.tuning_surface import mean_missing
from referee.bots.names import Range
from referee.tournament.spsa import Spsa


def tuned(span, start, strength, deals=300, seed=0):
    """With one parameter, whose stronger probe wins four deals in five."""
    chance, spsa = random.Random(seed), Spsa({"x": span}, {"x": start}, deals)
    while spsa.played < deals:
        sign = chance.choice((-1, 1))
        ours, theirs = spsa.probe([sign])["x"], spsa.probe([-sign])["x"]
        assert span.low <= min(ours, theirs) < max(ours, theirs) <= span.high
        assert isinstance(ours, int) == span.whole
        gap = strength(ours) - strength(theirs)
        wins = 0.8 if gap > 0 else 0.2 if gap < 0 else 0.5
        spsa.add([sign], 1 if chance.random() < wins else -1)
    return spsa


@pytest.mark.parametrize(("parameters", "most"), [(6, 5), (16, 25)])
def test_little_elo_is_missing_after_2000_matches(parameters, most):
    assert mean_missing(parameters, 2000, runs=10) <= most


@pytest.mark.parametrize("best", range(1, 7))
def test_a_whole_number_is_found_exactly(best):
    assert tuned(Range(1, 6, whole=True), 3, lambda x: -abs(x - best)).answer() == {"x": best}


@pytest.mark.parametrize("best", [0, 1])
def test_a_switch_can_leave_either_end(best):
    spsa = tuned(Range(0, 1, whole=True), 1 - best, lambda x: -abs(x - best))
    assert spsa.answer() == {"x": best}


def test_a_logarithmic_range_finds_a_small_value():
    spsa = tuned(Range(1e-6, 100, log=True), 1, lambda x: min(x / 1e-4, 1e-4 / x))
    assert 3e-5 < spsa.answer()["x"] < 3e-4


def test_a_best_value_near_an_end_is_not_taken_for_the_end():
    assert 0.85 < tuned(Range(0.0, 1.0), 0.5, lambda x: -abs(x - 0.9)).answer()["x"] < 0.95


def test_an_effect_is_told_from_luck():
    def seen(strength):
        return sum(tuned(Range(0.0, 1.0), 0.5, strength, seed=n).shows_effect for n in range(40))

    assert seen(lambda x: 0) <= 2
    assert seen(lambda x: x) == 40

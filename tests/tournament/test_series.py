from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from referee.match.live import Failure
from referee.tournament.series import EXTRA_DEALS
from tests.tournament.tables import new_series, play_out, result_of


def scripted(firsts):
    """`firsts` has a string of entrants for each match; its last goes on for ever."""
    return lambda job: result_of(job, [int(n) for n in firsts[min(job.number, len(firsts)) - 1]])


@pytest.mark.parametrize(
    ("firsts", "matches", "winner"),
    [
        (["0"], 3, 0),
        (["0", "1", "1", "0", "1"], 5, 1),
        (["01", "1", "01", "1", "1"], 5, 1),
        (["0", "01"], 18, 0),
        (["01"], 18, None),
    ],
)
def test_best_of_five_plays_no_match_that_it_does_not_need(firsts, matches, winner):
    series = new_series(points_to_win=3)
    handed_out, counted = play_out(series, scripted(firsts))
    assert (len(handed_out), len(counted), series.winner) == (matches, matches, winner)


@pytest.mark.parametrize("players", [2, 3, 8])
def test_each_deal_goes_through_every_seat_and_never_twice_to_one_process(players):
    handed_out, _ = play_out(new_series(players, deals=7), scripted(["0"]))
    seen = [(job.deal, one.id, job.process_slot) for job in handed_out for one in job.seats]
    sat = [(job.deal, one.id, seat) for job in handed_out for seat, one in enumerate(job.seats)]
    assert len(handed_out) == 7 * players
    assert len({job.deal for job in handed_out}) == 7
    assert len(set(seen)) == len(set(sat)) == 7 * players * players


def test_series_share_no_deals():
    deals = [new_series(number=number, deals=1).seating.of_match(0).deal for number in range(1, 50)]
    assert len(set(deals)) == len(deals)


def test_who_sits_first_is_drawn_from_the_seed():
    firsts = Counter(
        new_series(seed=bytes([n]), deals=1).seating.of_match(0).entrants[0] for n in range(200)
    )
    assert 80 < firsts[0] < 120


@given(st.lists(st.sampled_from(["0", "1", "2", "01", "012"]), min_size=1), st.randoms())
def test_the_order_of_arrival_changes_nothing(firsts, chance):
    in_order, shuffled = new_series(3, points_to_win=4), new_series(3, points_to_win=4)
    _, expected = play_out(in_order, scripted(firsts))
    _, counted = play_out(shuffled, scripted(firsts), lambda jobs: chance.sample(jobs, len(jobs)))
    assert (counted, shuffled.stored()) == (expected, in_order.stored())


@given(st.lists(st.sampled_from(["0", "1", "01"]), min_size=1), st.integers(0, 20))
def test_a_series_goes_on_from_its_stored_matches_as_if_never_stopped(firsts, kept):
    whole, resumed = new_series(points_to_win=4), new_series(points_to_win=4)
    _, expected = play_out(whole, scripted(firsts))
    for match in expected[:kept]:
        resumed.count(match)
    assert play_out(resumed, scripted(firsts))[1] == expected[kept:]
    assert resumed.stored() == whole.stored()


def test_after_three_timeouts_in_a_row_a_bot_forfeits_the_rest():
    hangs_in = {2, 3, 10, 11, 12}
    series = new_series(deals=20)
    _, counted = play_out(series, lambda job: result_of(job, [1], [1] * (job.number in hangs_in)))
    faulted = {number for number, match in enumerate(counted, 1) if any(match.faults)}
    assert faulted == {2, 3, *range(10, 41)}
    assert series.winner == 0


def test_a_bot_that_always_hangs_is_waited_for_three_times():
    handed_out, counted = play_out(new_series(deals=100), lambda job: result_of(job, [0], [1]))
    assert sum(not job.forfeits for job in handed_out) == 3
    assert len(counted) == 200


def test_a_match_that_a_forfeit_has_overtaken_is_played_again_by_new_processes():
    def outcome(job):
        return result_of(job, [0], [2] * (job.number > 3))

    handed_out, _ = play_out(new_series(3, deals=5), outcome)
    numbers = [job.number for job in handed_out]
    assert len(numbers) > len(set(numbers))
    for place, job in enumerate(handed_out):
        assert job.fresh == ({0, 1, 2} if job.number in numbers[:place] else set())


def test_when_both_seats_fault_neither_gains_and_nothing_is_rated():
    series = new_series(deals=1, absent=dict.fromkeys([0, 1], Failure("crash", "no build")))
    _, counted = play_out(series, result_of)
    assert [match.outcomes for match in counted] == [["loss", "loss"]] * 2
    assert (series.winner, series.result().results.outcomes) == (None, {})


def test_a_drawn_series_that_needs_a_winner_goes_to_whole_extra_deals():
    series = new_series(deals=1, decisive=True)
    play_out(series, scripted(["0", "1", "0", "1", "1", "01"]))
    assert (series.played, series.winner) == (6, 1)


def test_and_then_to_lots_that_favour_nobody():
    winners = Counter()
    for number in range(100):
        series = new_series(deals=1, decisive=True, number=number)
        play_out(series, scripted(["01"]))
        assert series.played == 2 * (1 + EXTRA_DEALS)
        winners[series.winner] += 1
    assert 35 < winners[0] < 65


def test_shared_first_places_cannot_overspend_a_budget():
    series = new_series(points_to_win=3, most_matches=7)
    play_out(series, scripted(["01"]))
    assert series.played == 7


def test_a_bot_that_faults_in_every_match_cannot_win_by_lots():
    series = new_series(deals=1, decisive=True, absent=dict.fromkeys([0, 1], Failure("crash", "")))
    play_out(series, result_of)
    assert series.winner is None


@pytest.mark.parametrize("players", [2, 5])
def test_recalled_jobs_go_out_again_and_answered_ones_do_not(players):
    series = new_series(players, deals=3)
    first, second, third = series.take_jobs(3)
    series.accept(result_of(second))
    series.recall_jobs()
    assert series.take_jobs(3) == [first, third]

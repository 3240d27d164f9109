from collections import Counter

import pytest

from referee.arena.job import Entrant
from referee.games.registry import GAMES
from referee.results.store.matches import PlayedMatch
from referee.seeds import Seed
from referee.tournament.comparison_series import CompareScore, Sides
from referee.tournament.series import Lineup
from tests.tournament.tables import play_out, result_of

NEW, OLD = 0, 1
TABLES = [(2, 0), (2, 1), (2, 3), (3, 2), (4, 5), (8, 7)]  # seats, opponents


def comparison(seats=2, opponents=0, limit=10_000):
    sides = Sides(NEW, OLD, tuple(range(2, 2 + opponents)))
    lineup = Lineup(
        setting=GAMES.conditions("tic-a-long" if seats > 1 else "gridsy", seats),
        seed=Seed(b"seed"),
        entrants={n: Entrant(n, f"bot{n}", 1, "") for n in range(2 + opponents)},
    )
    score = CompareScore(sides, lineup.setting, 0, 20, limit)
    return score.series(lineup), score


def by_luck(job):
    return result_of(job, [job.seats[job.deal.number(3, job.process_slot) % len(job.seats)].id])


def ids(job):
    return [entrant.id for entrant in job.seats]


@pytest.mark.parametrize(("seats", "opponents"), [*TABLES, (1, 0)])
def test_no_process_is_shown_a_deal_twice(seats, opponents):
    jobs, _ = play_out(comparison(seats, opponents, limit=200)[0], by_luck)
    shown = Counter((job.deal, job.process_slot, entrant) for job in jobs for entrant in ids(job))
    assert set(shown.values()) == {1}


@pytest.mark.parametrize(("seats", "opponents"), TABLES[1:])
def test_both_meet_the_same_opponents_on_the_same_deals_in_every_seat(seats, opponents):
    series, _ = comparison(seats, opponents, limit=2 * seats * opponents)
    jobs, _ = play_out(series, by_luck)
    new, old = (
        {
            (job.deal, *("me" if e == side else e for e in ids(job)))
            for job in jobs
            if side in ids(job)
        }
        for side in (NEW, OLD)
    )
    assert new == old
    assert len({(seating[0], seating.index("me")) for seating in new}) == seats * opponents
    met = Counter(entrant for job in jobs for entrant in ids(job) if entrant > OLD)
    assert list(met.values()) == [2 * seats * (seats - 1)] * opponents


@pytest.mark.parametrize(("seats", "opponents"), TABLES[:-1])
@pytest.mark.parametrize(
    ("firsts", "verdict"),
    [([NEW], "stronger"), ([OLD], "not stronger"), ([NEW, OLD], "not stronger")],
)
def test_all_wins_all_losses_and_all_draws_reach_a_verdict(seats, opponents, firsts, verdict):
    series, score = comparison(seats, opponents)
    play_out(series, lambda job: result_of(job, firsts))
    assert score.test.verdict == verdict
    assert series.winner == (NEW if verdict == "stronger" else None)
    assert series.played == sum(score.test.counts) * score.deal_length < 1000


def test_the_order_in_which_results_arrive_changes_nothing():
    def new_wins_most(job):
        return result_of(job, [NEW if job.deal.number(3, job.process_slot) else OLD])

    _, in_order = play_out(comparison()[0], new_wins_most)
    handed_out, backwards = play_out(comparison()[0], new_wins_most, arrival=reversed)
    assert backwards == in_order
    assert len(backwards) < len(handed_out)


def test_a_limit_within_a_deal_stops_before_it():
    series, score = comparison(3, 2, limit=17)
    play_out(series, by_luck)
    assert (series.played, score.test.verdict) == (12, "undecided")


def test_alone_fewer_draws_win_and_any_grid_beats_giving_up_or_a_fault():
    series, score = comparison(seats=1)
    gave_up, crashed = ("stalemate", 0, None), ("fault", 0, "crash")
    one, nine = ("gridsy", 1, None), ("gridsy", 9, None)
    for deal in [(one, nine), (nine, gave_up), (gave_up, crashed), (one, one), (nine, one)]:
        for entrant, (reason, draws, fault) in enumerate(deal):
            series.count(PlayedMatch(1, 0, reason, (entrant,), (1,), (draws,), (fault,)))
    assert score.places.counts == [1, 1, 3]
    assert score.faults == {OLD: 1}


def test_the_worst_deals_are_those_lost_by_most():
    series, score = comparison()
    for cards_left in [(0, 0), (2, 3), (0, 9), (4, 8), (1, 1)]:  # NEW's; 0 is a win by 1
        for left in cards_left:
            ranks, scores = ((2, 1), (left, 0)) if left else ((1, 2), (0, 1))
            series.count(PlayedMatch(1, 0, "out", (NEW, OLD), ranks, scores, (None, None)))
    assert [(bad.deal, bad.match) for bad in score.setbacks] == [(4, 8), (2, 4), (5, 9)]


def test_by_payoff_the_referees_moves_for_a_bot_with_a_fault_never_put_it_ahead():
    score = CompareScore(
        Sides(NEW, OLD), GAMES.conditions("gridsy", 1, scoring="payoff"), 0, 20, 9999
    )
    while score.test.verdict == "undecided":
        crash = PlayedMatch(1, 0, "fault", (NEW,), (1,), (0,), ("crash",))
        score.count([crash, PlayedMatch(1, 0, "gridsy", (OLD,), (1,), (4,), (None,))])
    assert (score.test.verdict, score.test.gain.mean) == ("not stronger", 0)

"""What a series and each format make of a game that fails."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from referee.arena.job import Entrant
from referee.games.registry import GAMES
from referee.results.ratings import Rating
from referee.rules.game import GameProblem
from referee.seeds import Seed
from referee.tournament import schedule
from referee.tournament.formats import FormatSetup
from referee.tournament.schedule import FORMATS
from referee.tournament.series import MOST_SET_ASIDE, Length, Lineup
from tests.tournament.tables import new_series, result_of


def failure(job, *movers):
    seats = tuple(seat for seat, one in enumerate(job.seats) if one.id in movers)
    return replace(result_of(job), problem=GameProblem("oops", seats=seats))


def play_on(series, outcome, arrival=lambda jobs: jobs):
    """What would be stored, in order: matches that count, and those that are set aside."""
    stored = []
    while not series.finished:
        jobs = series.take_jobs(1000)
        assert jobs, "it waits for a result that is not coming"
        for job in arrival(jobs):
            stored += [played for played, _ in series.accept(outcome(job))]
            while broken := series.broken:
                stored += [broken, *(played for played, _ in series.set_aside(broken))]
    return stored


def split(stored):
    return [m for m in stored if hasattr(m, "ranks")], [m for m in stored if hasattr(m, "problem")]


def test_the_whole_deal_is_set_aside_and_another_takes_its_place():
    series = new_series(3, game="old-maid", deals=2)
    stored = play_on(series, lambda job: failure(job) if job.number == 3 else result_of(job, [0]))
    matches, (broken,) = split(stored)
    deals = [series.seating.of_match(index).deal.number(2**53, "id") for index in range(3, 9)]
    assert [match.deal for match in matches] == deals
    assert (broken.number, series.points, series.winner) == (3, {0: 6, 1: 0, 2: 0}, 0)


@given(st.text("01!", min_size=1), st.randoms(), st.integers(0, 12), st.booleans())
def test_neither_the_order_of_arrival_nor_resuming_changes_anything(ends, chance, kept, decisive):
    def outcome(job):
        end = ends[job.number % len(ends)]
        return failure(job, 0) if end == "!" else result_of(job, [int(end)])

    whole, shuffled, resumed = (
        new_series(game="war", points_to_win=4, decisive=decisive) for _ in range(3)
    )
    expected = play_on(whole, outcome)
    assert play_on(shuffled, outcome, lambda jobs: chance.sample(jobs, len(jobs))) == expected
    resumed.recount(*split(expected[:kept]))
    rest = play_on(resumed, outcome)
    assert resumed.stored() == shuffled.stored() == whole.stored()
    assert rest == expected[kept:] or len(split(expected[:kept])[0]) % 2
    assert len(split(expected)[1]) <= MOST_SET_ASIDE


@pytest.mark.parametrize(
    ("movers", "decisive", "winner"),
    [([0], False, None), ([0], True, 1), ([1], False, 0), ([], False, 0), ([0, 1], True, 0)],
)
def test_a_leader_cannot_end_a_series_in_its_favour(movers, decisive, winner):
    series = new_series(game="war", deals=9, decisive=decisive)
    play_on(series, lambda job: failure(job, *movers) if job.number > 2 else result_of(job, [0]))
    assert (series.played, series.skipped, series.winner) == (2, 6, winner)


def test_a_bot_that_plays_alone_gets_no_deal_that_the_others_lack():
    series = new_series(1, game="gridsy", deals=4)
    stored = play_on(series, lambda job: failure(job, 0) if job.number == 2 else result_of(job))
    assert (len(split(stored)[0]), series.skipped) == (3, 1)


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("culprit", [None, 1])
def test_no_format_is_halted(name, culprit):
    """Whether the game always fails, or only on one bot's moves."""

    def outcome(job):
        seated = [one.id for one in job.seats]
        fails = culprit is None or culprit in seated
        return failure(job, culprit) if fails else result_of(job, [max(seated)])

    seed, entrants = Seed(b"seed"), {n: Entrant(n, f"bot{n}", 1, "") for n in range(6)}
    lineup = Lineup(GAMES.conditions("war"), seed, entrants)
    setup = FormatSetup(
        ratings=(Rating(),) * 6, players=2, seed=seed, draw_probability=0.1, matches_per_series=2
    )
    form, played = FORMATS[name](setup), []
    while pairings := form.next_wave():
        for pairing in pairings:
            length = Length(deals=1, decisive=pairing.decisive)
            played.append(schedule.new_series(lineup, len(played), 1, pairing, length))
            play_on(played[-1], outcome)
        form.absorb([series.result() for series in played[-len(pairings) :]])
        assert len(played) < 100
    assert culprit is None or culprit not in [series.winner for series in played]
    if name == "knockout":
        assert played[-1].winner is not None
    if name == "ladder" and culprit:
        assert sum(culprit in series.points for series in played) < len(played) / 4

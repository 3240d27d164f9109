"""A race's tick is long enough that no transport decides it, and what has begun keeps its own."""

from statistics import fmean

import pytest

from referee.bots.house import greedy
from referee.contest.classroom.grading import grading_config
from referee.contest.server.participants import store_contest
from referee.games.registry import GAMES
from referee.kit.seat import SeatMemory
from referee.match.live import Match, deal_header
from referee.results.config import OPEN_KEYS, TournamentConfig
from referee.results.store import Store, tournaments
from referee.rules.spec import GameSpec
from referee.seeds import Seed
from referee.tournament.launch import resumed_config
from referee.tournament.plan import make_plan
from referee.tournament.read_config import read_config

RACES = [name for name, game in GAMES.items() if game.race]
JSON_US, GRPC_US = 120, 490  # what the Python kit's transports were measured to add to a move
THOUGHT_US = {"gridsy": (300, 4000), "times-a-ticking": (20, 200)}  # the range of `greedy`


def score(setting, added_us, deals):
    """Of the first of two `greedy` bots, whose made-up think times differ only by `added_us`."""
    points = []
    for number in range(2 * deals):
        deal, first = Seed(b"%d" % (number // 2)), number % 2
        match = Match(deal_header(setting, deal, ["a", "b"]), deal)
        seats = [SeatMemory(match.table.start(seat)) for seat in (0, 1)]
        least, most = THOUGHT_US[setting.game]
        while turns := match.next_turns():
            for seat, turn in turns.items():
                think_us = least + deal.number(most - least, seat, turn.id)
                action = greedy.play(seats[seat].take(turn))
                match.answer(seat, action, think_us + added_us[seat != first])
        ranks = match.record().result.ranks
        points.append(100 * (ranks[first] == 1) / ranks.count(1))
    return fmean(points)


@pytest.mark.parametrize("game", RACES)
def test_speed_decides_a_race_and_the_transport_does_not(game):
    setting = GAMES.conditions(game)
    assert 45 <= score(setting, (GRPC_US, JSON_US), deals=20) <= 55
    assert score(setting, (GRPC_US, JSON_US + 5000), deals=20) > 65


def test_a_short_tick_would_let_the_transport_decide():
    assert score(GAMES.conditions("gridsy", tick_ms=1), (GRPC_US, JSON_US), deals=60) < 45


@pytest.mark.parametrize(
    ("declared", "asked", "clock", "tick_ms"),
    [(None, None, "race", 5), (1, None, "race", 1), (20, 2, "race", 2), (None, 9, "lockstep", 1)],
)
def test_the_tick_of_a_users_race(declared, asked, clock, tick_ms):
    game = GameSpec("dash", "Dash", 2, 2, race=True, tick_ms=declared)
    assert GAMES.conditions(game, clock=clock, tick_ms=asked).tick_ms == tick_ms


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "referee.db", create=True) as store:
        yield store


def begun_at_one_ms(store, kind):
    """As release 0.2.0 stored it: its tick was the default, so it is not among the keys."""
    config = TournamentConfig(kind=kind, game="gridsy", tick_ms=1, deals=5, left_open=OPEN_KEYS)
    return tournaments.add_tournament(store, kind, config, "ab" * 16)


def test_a_tournament_resumes_with_its_tick(store):
    tournament = begun_at_one_ms(store, "round-robin")
    assert resumed_config(tournament, {}).setting == tournament.setting


def test_a_grading_takes_more_bots_with_its_tick(store):
    grading = begun_at_one_ms(store, "grade")
    config = grading_config(store, None, ["greedy"], {"game": "gridsy", "clock": "race"})
    assert config.setting == grading.setting


def test_a_ladder_keeps_its_tick_at_every_restart_until_another_is_asked_for(store):
    def serve(**flags):
        flags |= {"game": "gridsy", "bots": ["greedy", "random"]}
        config = read_config(None, flags, store.path, is_contest=True)
        contest, _ = store_contest(store, make_plan(store, config, print))
        return contest.id, contest.setting.tick_ms, config.setting.tick_ms

    ladder = begun_at_one_ms(store, "contest")
    assert [serve(), serve()] == [(ladder.id, 1, 1)] * 2
    assert serve(tick_ms=5) == (ladder.id + 1, 5, 5)

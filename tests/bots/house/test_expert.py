import pytest
from msgspec.structs import replace

from referee.bots.house import expert, greedy
from referee.games.registry import GAMES
from referee.games.tic.expert import microseconds
from referee.kit import Ask, Call, Card, Challenge, Event, Give, Play, Simulation, View, Wait
from tests.games.rigging import cards, dealt, play
from tests.kit.live import play_live

BLUFFS = GAMES.conditions("times-a-ticking", 2, {"catch": "players", "deck_size": 65}, "lockstep")


def bluffs(record, seat):
    plays = [s.action for s in record.steps if s.seat == seat and isinstance(s.action, Play)]
    return [each for each in plays if not each.card.is_tic(each.on)]


def cheat(turn):
    return Play(turn.view.hand[0], turn.view.centre[0]) if not turn.view.frozen[1] else Wait()


def test_it_bluffs_its_way_past_a_bot_that_never_challenges():
    records = [play_live(BLUFFS, seed, [expert.play, greedy.play])[0] for seed in range(20)]
    assert sum(record.result.ranks == (1, 2) for record in records) > 10
    assert any(bluffs(record, 0) for record in records)


def test_it_challenges_bluffs_and_nothing_else():
    record, _ = play_live(BLUFFS, 0, [expert.play, cheat])
    outcomes = [s.outcome for s in record.steps if isinstance(s.action, Challenge)]
    assert "ok" in outcomes
    assert "wrong" not in outcomes
    assert record.result.ranks == (1, 2)


def test_it_takes_a_winning_stalemate_though_it_could_play():
    turn = Simulation.deal("times-a-ticking").turns[0]
    ahead = replace(turn.view, hand_sizes=(60, 61), frozen=(0, 3))
    assert expert.play(replace(turn, view=ahead)) == Wait()
    assert expert.play(replace(turn, view=replace(ahead, hand_sizes=(60, 60)))) != Wait()


def test_it_finds_the_one_chain_that_goes_out():
    (turn,) = Simulation.deal("tic-a-long", seed=1).turns.values()
    view = View(tuple(cards(113, 112, 213, 244)), (Card(111),), (4, 10), 100)
    legal = [play(113, 111), play(112, 111), play(213, 111)]
    assert expert.play(replace(turn, view=view, legal=legal, history=[])) == play(112, 111)


def test_it_asks_back_a_card_that_it_gave_away_and_can_pair():
    turn = Simulation.deal("go-ticking").turns[0]
    story = [(1, Ask(0, "5")), (0, Give(Card(555), 1))]
    lacks = [(0, Ask(1, "star")), (1, Ask(0, "1"))]
    history = [Event(n, seat, action, "ok") for n, (seat, action) in enumerate(lacks + story)]
    view = replace(turn.view, hand=tuple(cards(554, 222)), hand_sizes=(2, 10))
    assert expert.play(replace(turn, view=view, history=history)) == Ask(1, "star")


@pytest.mark.parametrize("size", [3, 4])
def test_it_makes_par_in_solo_gridsy(size):
    setting = GAMES.conditions("gridsy", 1, {"size": size}, move_ms=20_000)
    for seed in range(25):
        record, _ = play_live(setting, seed, [expert.play])
        par, exact = dealt("gridsy", 1, record.header.deck, **setting.options).solo_par()
        assert (record.result.scores, exact) == ((par,), True)
        assert isinstance(record.steps[-1].action, Call)


def test_its_effort_follows_the_deadline_and_the_tick():
    start = Simulation.deal("gridsy").turns[0].start
    racing = replace(start, clock="race", tick_ms=20)
    assert microseconds(replace(start, move_ms=10)) < 2_000
    assert microseconds(racing) < 20_000 < microseconds(start)
    assert microseconds(replace(start, move_ms=0)) == microseconds(start)

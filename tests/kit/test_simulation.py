import pickle
import subprocess
import sys
from random import Random
from statistics import fmean, stdev

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from referee.errors import InputError
from referee.games.registry import GAMES, TIC_GAMES
from referee.kit import Draw, IllegalAction, Move, Simulation, Wait
from tests.games.rigging import settings_of
from tests.kit.live import erratic, play_live, told
from tests.match.open_games import NIM_FILE, Auction, Nim
from tests.support import ROOT


@pytest.mark.parametrize("name", TIC_GAMES)
@settings(max_examples=6)
@given(st.data(), st.integers(0, 999))
def test_self_play_gives_the_turns_that_a_live_bot_gets(name, data, seed):
    setting = data.draw(settings_of(name))
    record, live = play_live(setting, seed, [erratic] * setting.players)
    simulated = []
    match = Simulation.deal(name, setting.players, setting.options, seed=seed)
    result = match.finish(lambda turn: simulated.append(turn) or erratic(turn))
    assert [(t.start, *told(t)) for t in simulated] == [(t.start, *told(t)) for t in live]
    assert result == match.result == record.result


@pytest.mark.parametrize("name", TIC_GAMES)
def test_a_copy_plays_on_like_the_original_and_leaves_it_alone(name):
    def story(match):
        turns = []
        match.finish(lambda turn: turns.append(told(turn)) or erratic(turn))
        return turns, match.result

    options = {"hand_size": 14} if name == "tic-a-long" else {}  # for a reshuffle
    match, untouched = (Simulation.deal(name, TIC_GAMES[name].seats[-1], options) for _ in range(2))
    for each in (match, untouched):
        each.step({}, others=erratic)
    pickled = pickle.loads(pickle.dumps(match))
    assert story(match.copy()) == story(pickled) == story(match) == story(untouched)


def test_an_old_turn_keeps_the_history_that_it_had():
    match = Simulation.deal("times-a-ticking")
    first = match.turns[0]
    match.finish(erratic)
    assert first.history == []


def test_every_open_turn_must_be_answered_with_an_action():
    match = Simulation.deal("gridsy")
    with pytest.raises(ValueError, match=r"seats \[0, 1\] must act"):
        match.step({0: Wait()})
    with pytest.raises(TypeError, match="seat 1 answered None"):
        match.step({0: Wait(), 1: None})
    with pytest.raises(ValueError, match="2 seats need as many bots"):
        match.finish([erratic])
    match.step({0: Wait(), 1: Wait()})
    assert (match.turns, match.result.reason) == ({}, "stalemate")


def test_an_illegal_action_is_raised_with_its_rule():
    match = Simulation.deal("go-ticking")
    with pytest.raises(IllegalAction, match="seat 0 may not draw: the seat must ask"):
        match.step({0: Draw()})
    assert (match.result.ranks, match.result.reason) == ((2, 1), "fault")


def test_a_bad_setting_gets_the_advice_of_the_command_line():
    with pytest.raises(InputError, match="Did you mean 'size'"):
        Simulation.deal("gridsy", options={"sise": 3})


def test_the_kit_loads_no_heavy_library():
    script = "import sys, referee.kit; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "referee.kit" in loaded
    assert not {"typer", "rich", "sqlite3", "numpy", "grpc", "hashlib"}.intersection(loaded)
    assert "referee.games.registry" not in loaded
    assert {each.module for game in GAMES.values() for each in game.bots.values()}.isdisjoint(
        loaded
    )


def perfect_nim(turn):
    return Move(str(turn.state["stones"] % 4 or 1))


@pytest.mark.parametrize("game", [Nim, NIM_FILE, str(NIM_FILE)])
def test_an_open_game_is_dealt_from_its_class_or_its_file(game):
    match = Simulation.deal(game, options={"stones": 10}, params=[{"depth": 3}, {}])
    assert match.turns[0].start.params == {"depth": "3"}
    twin = match.copy()
    twin.step({0: "1"})
    assert (match.view(1), twin.view(1), twin.game.stones) == ({"stones": 10}, {"stones": 9}, 9)
    assert match.finish(perfect_nim).ranks == (1, 2)
    assert twin.finish(perfect_nim).ranks == (2, 1)


def test_a_copy_has_the_same_chance_unless_it_is_given_a_seed():
    match = Simulation.deal(Auction, 3)

    def scores(**fresh):
        return match.copy(**fresh).finish(lambda turn: turn.random.choice(turn.legal)).scores

    assert scores() == scores()
    assert scores(seed=1) == scores(seed=1) != scores(seed=2)


def evenly(turn):
    in_a_race = GAMES[turn.start.game].race
    return turn.random.choice(
        [one for one in turn.legal if not in_a_race or one != Wait()] or turn.legal
    )


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("times-a-ticking", {"deck_size": 45}),
        ("tic-a-long", {"hand_size": 6, "gift_on": "yellow"}),
        ("go-ticking", {"deck_size": 30}),
        ("war", {"deck_size": 27}),
        ("old-maid", {"hand_size": 8}),
    ],
)
def test_playouts_score_as_random_bots_do_at_the_table_and_change_nothing(name, options):
    match, random = Simulation.deal(name, options=options, seed=3), Random(1)
    before = match.copy().finish(evenly)
    quick = [match.playout(random) for _ in range(120)]
    full = [match.copy(seed).finish(evenly) for seed in range(120)]

    assert match.finish(evenly) == before == match.playout(random)
    assert len(set(quick)) > 1
    for seat in range(2):
        ours, theirs = ([one.scores[seat] for one in results] for results in (quick, full))
        assert abs(fmean(ours) - fmean(theirs)) < stdev(ours + theirs) / 2  # four standard errors
    assert all(
        ours.ranks == one.ranks for ours in quick for one in full if ours.scores == one.scores
    )


@pytest.mark.parametrize(("name", "players"), [("gridsy", 2), ("gridsy", 1)])
def test_a_playout_of_a_race_that_nobody_wins_ends_as_at_the_table(name, players):
    match = Simulation.deal(name, players, {"size": 3})
    assert match.playout(Random(1)) == match.finish(evenly)


def test_a_playout_stops_at_the_step_limit():
    class ShortNim(Nim):
        step_limit = 2

    match = Simulation.deal(ShortNim)
    match.step({0: "1"})
    assert match.playout(Random(1)).reason == match.finish(lambda turn: "1").reason == "limit"


@pytest.mark.slow
def test_a_type_checker_knows_the_view_and_the_samples_of_a_turn(tmp_path):
    bot = """
from typing import assert_type
from referee.kit import Action, Simulation, Turn, View, run

def play(turn: Turn) -> Action:
    assert_type(turn.view, View)
    for sample in turn.samples(1):
        assert_type(sample, Simulation)
        assert_type(sample.turns[0], Turn)
        sample.finish(play)
    return turn.legal[0]

run(play)
"""
    (file := tmp_path / "bot.py").write_text(bot)
    subprocess.run([sys.executable, "-m", "mypy", file], check=True, cwd=ROOT)

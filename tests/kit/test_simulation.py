import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from referee.errors import InputError
from referee.games import GAMES
from referee.kit import Draw, IllegalAction, Simulation, Wait
from tests.games.rigging import settings_of
from tests.kit.live import erratic, play_live, told


@pytest.mark.parametrize("name", GAMES)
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


@pytest.mark.parametrize("name", GAMES)
def test_a_copy_plays_on_like_the_original_and_leaves_it_alone(name):
    def story(match):
        turns = []
        match.finish(lambda turn: turns.append(told(turn)) or erratic(turn))
        return turns, match.result

    options = {"hand_size": 14} if name == "tic-a-long" else {}  # for a reshuffle
    match, untouched = (Simulation.deal(name, GAMES[name].seats[-1], options) for _ in range(2))
    for each in (match, untouched):
        each.step({}, others=erratic)
    assert story(match.copy()) == story(match) == story(untouched)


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
    assert not {"typer", "rich", "sqlite3", "numpy", "grpc"}.intersection(loaded)

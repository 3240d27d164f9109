import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from benchmarks.strength import BOTS, PAIRINGS, ROWS, lockstep_score
from referee.games import GAMES
from referee.kit import Simulation, Wait
from referee.match.setting import Setting
from tests.games.rigging import settings_of
from tests.kit.live import erratic, play_live
from tests.support import referee_json

LOCKSTEP_ROWS = [row for row in ROWS if row.clock == "lockstep"]


@pytest.mark.parametrize("examples", [8, pytest.param(120, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", GAMES)
def test_house_bots_play_every_variant_and_table_without_a_fault(name, examples):
    @settings(max_examples=examples)
    @given(settings_of(name, ("lockstep", "race")), st.sampled_from([0, 2, 1000]), st.integers(0))
    def check(setting, move_ms, seed):
        chance = random.Random(seed)
        bots = chance.sample([*BOTS.values(), erratic], 4) * 2
        setting = replace(setting, move_ms=move_ms)
        record, _ = play_live(setting, seed, bots, lambda: chance.randrange(12_000))
        assert not record.faults

    check()


@pytest.mark.parametrize("name", GAMES)
@pytest.mark.parametrize("bot", BOTS)
def test_a_house_bot_repeats_its_match_under_lockstep(bot, name):
    first, second = (play_live(Setting.settle(name, 2), 3, [BOTS[bot]] * 2)[0] for _ in range(2))
    assert first == second


def test_random_picks_evenly_and_waits_only_when_it_must():
    turn = Simulation.deal("times-a-ticking").turns[0]
    picks = Counter(BOTS["random"](turn) for _ in range(200 * len(turn.legal)))
    assert set(picks) == set(turn.legal) - {Wait()}
    assert max(picks.values()) < 1.5 * min(picks.values())
    assert BOTS["random"](replace(turn, legal=[Wait()])) == Wait()


@pytest.mark.parametrize("players", [1, 2])
@pytest.mark.parametrize("size", [3, 4, 5])
def test_random_finishes_a_grid(size, players):
    match = Simulation.deal("gridsy", players, {"size": size})
    assert match.finish(BOTS["random"]).reason == "gridsy"


@pytest.mark.parametrize("row", LOCKSTEP_ROWS, ids=lambda row: row.game)
def test_each_house_bot_beats_the_one_below_it(row):
    assert lockstep_score(row, "greedy", "random", deals=15) > 0.5
    assert lockstep_score(row, "expert", "greedy", deals=15) > 0.5


@pytest.mark.slow
@pytest.mark.parametrize("row", LOCKSTEP_ROWS, ids=lambda row: row.game)
def test_the_house_bots_reach_their_targets(row):
    for pairing, target in zip(PAIRINGS, row.targets, strict=True):
        assert 100 * lockstep_score(row, *pairing, deals=200) >= target


@pytest.mark.parametrize("name", ["go-ticking", pytest.param("gridsy", marks=pytest.mark.slow)])
def test_house_bots_run_as_processes(name, tmp_path):
    arguments = ["--game", name, "--players=3", "--deals=1", "--move-ms=60000", "--jobs=1"]
    table = referee_json("series", *BOTS, *arguments, cwd=tmp_path)
    assert {line["bot"]: line["faults"] for line in table["standings"]} == dict.fromkeys(BOTS, 0)

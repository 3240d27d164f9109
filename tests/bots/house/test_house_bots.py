import inspect
import random
import re
import subprocess
import sys
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from benchmarks.strength import BOTS, PAIRINGS, ROWS, lockstep_score
from referee.bots.house import house_snapshot
from referee.bots.snapshot import unpack_snapshot
from referee.games.registry import GAMES, TIC_GAMES
from referee.kit import Simulation, Wait
from tests.games.rigging import CARD_GAMES, CLASSICS, settings_of
from tests.kit.live import erratic, play_live
from tests.match.open_games import OPEN_GAMES
from tests.support import referee_json

LOCKSTEP_ROWS = [row for row in ROWS if row.clock == "lockstep"]


@pytest.mark.slow
@pytest.mark.parametrize("name", TIC_GAMES)
def test_house_bots_play_every_variant_and_table_without_a_fault(name):
    @settings(max_examples=120)
    @given(settings_of(name, ("lockstep", "race")), st.sampled_from([0, 2, 1000]), st.integers(0))
    def check(setting, move_ms, seed):
        chance = random.Random(seed)
        bots = chance.sample([*BOTS.values(), erratic], 4) * 2
        setting = replace(setting, move_ms=move_ms)
        record, _ = play_live(setting, seed, bots, lambda: chance.randrange(12_000))
        assert not record.faults

    check()


@pytest.mark.parametrize("name", CLASSICS)
@settings(max_examples=8)
@given(data=st.data(), seed=st.integers(0))
def test_house_bots_play_the_classics_at_every_size_without_a_fault(name, data, seed):
    players = data.draw(st.sampled_from(GAMES[name].seats))
    (option,) = GAMES[name].declared_options
    least = 5 * players + 2 if name == "war" else option.choices.min
    size = data.draw(st.integers(least, min(option.choices.max, 50)))
    bots = random.Random(seed).sample([*BOTS.values()], 3) * 2
    record, _ = play_live(GAMES.conditions(name, players, {option.name: size}), seed, bots)
    assert not record.faults


@pytest.mark.parametrize("rules", OPEN_GAMES)
def test_random_plays_any_open_game(rules):
    assert Simulation.deal(rules).finish(BOTS["random"]).reason not in ("fault", "stalemate")


@pytest.mark.parametrize("name", CARD_GAMES)
@pytest.mark.parametrize("bot", BOTS)
def test_a_house_bot_repeats_its_match_under_lockstep(bot, name):
    first, second = (play_live(GAMES.conditions(name, 2), 3, [BOTS[bot]] * 2)[0] for _ in range(2))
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


@pytest.mark.parametrize("name", ["war", "memory"])
def test_greedy_wins_every_match_against_random(name):
    (row,) = (row for row in ROWS if row.game == name)
    assert lockstep_score(row, "greedy", "random", deals=15) == 1


@pytest.mark.slow
def test_greedys_rule_for_old_maid_scores_77_percent_if_it_breaks_ties_at_random():
    def unbiased(turn):
        return BOTS["greedy"](replace(turn, legal=turn.random.sample(turn.legal, len(turn.legal))))

    wins = 0
    for seed in range(1000):
        seat = seed % 2
        bots = [unbiased if each == seat else BOTS["random"] for each in range(2)]
        ranks = Simulation.deal("old-maid", seed=seed).finish(bots).ranks
        wins += (ranks[seat] == 1) / ranks.count(1)
    assert wins / 1000 == pytest.approx(0.77, abs=0.04)


@pytest.mark.slow
@pytest.mark.parametrize("row", LOCKSTEP_ROWS, ids=lambda row: row.game)
def test_the_house_bots_reach_their_targets(row):
    for pairing, target in zip(PAIRINGS, row.targets, strict=True):
        assert 100 * lockstep_score(row, *pairing, deals=100) >= target


@pytest.mark.parametrize("name", ["go-ticking", pytest.param("gridsy", marks=pytest.mark.slow)])
def test_house_bots_run_as_processes(name, tmp_path):
    arguments = ["--game", name, "--players=3", "--deals=1", "--move-ms=60000", "--jobs=1"]
    table = referee_json("series", *BOTS, *arguments, cwd=tmp_path)
    assert {line["bot"]: line["faults"] for line in table["standings"]} == dict.fromkeys(BOTS, 0)


@pytest.mark.parametrize("name", ["greedy", "expert"])
def test_a_snapshot_holds_its_strategies_and_needs_only_the_kit(name, tmp_path):
    unpack_snapshot(house_snapshot(name).digest, tmp_path / name)
    source = "".join(file.read_text() for file in (tmp_path / name).glob("*.py"))
    assert set(re.findall(r"referee\.[\w.]+", source)) == {"referee.kit"}
    for game in CARD_GAMES:
        assert inspect.getsource(GAMES[game].bots[name].load()) in source
    subprocess.run([sys.executable, "-c", f"import {name}"], cwd=tmp_path / name, check=True)

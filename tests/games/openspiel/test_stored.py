"""What an earlier edition stored keeps its rules and its meaning, and new runs get today's."""

import hashlib
import re
from importlib.metadata import version
from pathlib import Path

import pytest
from msgspec.structs import replace

from referee.games.loader import find_installed, installed_spec
from referee.results.store import Store
from referee.results.store.tournaments import get_tournament
from referee.tournament.plan import make_plan, store_plan
from referee.tournament.read_config import read_config
from tests.support import referee, referee_json


def first_digest():
    return hashlib.sha256(version("open_spiel").encode()).hexdigest()


@pytest.mark.parametrize("name", ["hex", "crazy_eights", "nim"])
def test_a_replay_that_it_wrote_verifies(name, tmp_path):
    text = (Path(__file__).parent / "first_edition" / f"{name}.jsonl").read_text()
    (tmp_path / "old.jsonl").write_text(re.sub("[0-9a-f]{64}", first_digest(), text))
    referee("replay", "old.jsonl", "--verify", f"--game=openspiel:{name}", cwd=tmp_path)


@pytest.mark.parametrize("name", ["chess", "leduc_poker"])
def test_a_replay_from_before_boards_and_reasons_verifies(name, tmp_path):
    text = (Path(__file__).parent / "second_edition" / f"{name}.jsonl").read_text()
    digest = hashlib.sha256(f"{version('open_spiel')}\0{2}".encode()).hexdigest()
    (tmp_path / "old.jsonl").write_text(re.sub("[0-9a-f]{64}", digest, text))
    referee("replay", "old.jsonl", "--verify", f"--game=openspiel:{name}", cwd=tmp_path)


def test_its_tournament_resumes_by_places_and_a_new_one_is_by_payoff(tmp_path):
    game, database = "openspiel:kuhn_poker", tmp_path / "referee.db"
    flags = {"game": game, "bots": ["random"] * 2, "deals": 1, "move_ms": 60_000, "jobs": 1}
    config = read_config(None, {**flags, "name": "old", "scoring": "places"}, database)
    declared = replace(installed_spec(find_installed(game, first_digest())), scoring="places")
    with Store(database, create=True) as store:
        store_plan(store, make_plan(store, replace(config, declaration=declared), print))
    assert read_config(None, flags, database).setting.by_payoff
    assert referee_json("tournament", "--resume", "old", cwd=tmp_path)["matches"] == 2
    referee("replay", "1", "--verify", cwd=tmp_path)
    with Store(database) as store:
        old = get_tournament(store, "old").setting
    again = read_config(None, {**flags, "game": f"{game}@1", "scoring": "places"}, database).setting
    assert (old.by_payoff, old.rules.source.digest, old) == (False, first_digest(), again)

"""The six starters, as `referee bot new` writes them, at one table."""

import json
import os
import shutil
from unittest.mock import patch

import pytest

from referee.bots.archive import MAX_BYTES
from referee.bots.snapshot import take_snapshot
from referee.bots.starters import GameIntroduction, find_kit
from tests.bots.process.running import working_sandbox
from tests.clients.open_match import LARGE, VALUES
from tests.clients.toolchains import GAMES, LANGUAGES, PROBES, dead_proxy, faultless_matches
from tests.support import referee

pytestmark = pytest.mark.slow

# Few matches, since starting six runtimes is what costs; and deadlines for a busy machine.
USUAL = {"format": "knockout", "best_of": 1, "move_ms": 60_000, "start_ms": 120_000}
SOLO = {"players": 1, "format": "round-robin", "best_of": None, "deals": 5}
# Between them: each TIC game's largest table, solo play, each rule that brings another action, and
# an open game.
VARIANTS = [
    {"game": "times-a-ticking", "players": 5, "options": {"catch": "players", "deck_size": 60}},
    {"game": "gridsy", **SOLO, "options": {"size": 3}},
    {"game": "gridsy", "players": 4, "options": {"size": 5}},
    {
        "game": "tic-a-long",
        "players": 8,
        "options": {"hand_size": 14, "gift_on": "yellow", "skip_on": "circle"},
    },
    {"game": "go-ticking", "players": 6, "options": {"ending": "deck-out"}},
    {"game": "old-maid", "players": 3, "bank_ms": 1000},
]


def tournament_file(path, bots, options=(), **keys):
    def lines(table):
        return [
            f"{key} = {json.dumps(value, ensure_ascii=False)}"
            for key, value in table.items()
            if value is not None
        ]

    keys = {"bots": [str(bot) for bot in bots], **USUAL, **keys}
    path.write_text("\n".join([*lines(keys), "[options]", *lines(dict(options))]), encoding="utf-8")
    return path


def play(files, folder, *flags):
    with dead_proxy() as env, patch.dict(os.environ, env):
        referee("tournament", *files, *flags, cwd=folder)
    return faultless_matches(folder)


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_starter_enters_whole_and_leaves_room_to_grow(language, starter):
    snapshot = take_snapshot(starter(language))

    assert (snapshot.name, snapshot.left_out) == (language, ())
    assert set(snapshot.manifest.games) == set(GAMES)
    assert snapshot.size < MAX_BYTES / 10


@pytest.mark.parametrize("flags", [[], ["--no-sandbox"]], ids=["by default", "unconfined"])
def test_all_six_play_all_four_games_without_a_fault(flags, starter, tmp_path):
    if not flags:
        working_sandbox()
    bots = [starter(language) for language in LANGUAGES]
    files = [tournament_file(tmp_path / f"{game}.toml", bots, game=game) for game in GAMES]

    matches = play(files, tmp_path, *flags)

    played = {(match["game"], bot) for match in matches for bot in match["bots"]}
    assert played == {(game, language) for game in GAMES for language in LANGUAGES}
    assert "gridsy" in {match["reason"] for match in matches}


@pytest.mark.parametrize("variant", VARIANTS, ids=lambda keys: f"{keys['game']}-{keys['players']}")
def test_all_six_play_the_variants_without_a_fault(variant, starter, tmp_path):
    fillers = ["random", "greedy"] if variant["players"] > len(LANGUAGES) else []
    bots = [*map(starter, LANGUAGES), *fillers]
    file = tournament_file(tmp_path / "variant.toml", bots, **variant)

    matches = play([file], tmp_path)

    assert {bot for match in matches for bot in match["bots"]} == {*LANGUAGES, *fillers}
    assert {len(match["bots"]) for match in matches} == {variant["players"]}


def test_the_open_starters_give_a_program_back_any_move_that_it_lists(starter, tmp_path):
    bots = [shutil.copytree(starter(language), tmp_path / language) for language in LANGUAGES]
    for bot in bots:
        GameIntroduction("values", ["Any move."]).fit(find_kit(bot.name), bot)
    (game := tmp_path / "values").mkdir()
    shutil.copy(PROBES / "values.mjs", game)
    moves = [json.dumps(move, ensure_ascii=False) for move in VALUES + LARGE]
    (game / "moves.jsonl").write_text("\n".join(moves), encoding="utf-8")
    (game / "game.toml").write_text(
        'name = "values"\nrun = "node values.mjs"\nseats = 6\nsimultaneous = true\n'
    )
    file = tournament_file(tmp_path / "values.toml", bots, game=str(game), players=len(bots))

    (match,) = play([file], tmp_path)

    assert match["scores"] == [len(moves) + seat for seat in range(len(bots))]

"""Excluding, voiding and adding to a round robin."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from referee.results.store import Store
from referee.results.store.rulings import is_excluded
from tests.cli.bots import table_of, write_bot, write_field
from tests.support import PATIENT, referee, referee_json

pytestmark = pytest.mark.slow
FLAGS = ["--game", "tic-a-long", "--deals", 1, "--seed", 5, "--name", "t", *PATIENT]


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    folder = tmp_path_factory.mktemp("played")
    result = referee_json("tournament", *write_field(folder), *FLAGS, cwd=folder)
    return folder, result, referee_json("matches", cwd=folder)


@pytest.fixture
def folder(played, tmp_path):
    return shutil.copytree(played[0], tmp_path / "copy")


def execute(folder, *statements):
    with closing(sqlite3.connect(folder / "referee.db")) as database, database:
        database.execute("PRAGMA foreign_keys = ON")
        for statement in statements:
            database.execute(statement)


def test_an_excluded_owner_leaves_the_results_until_that_is_undone(folder, played):
    execute(folder, "UPDATE bots SET owner = 'ann' WHERE name = 'a'")
    before = [referee_json(*words, cwd=folder) for words in (["standings", "t"], ["leaderboard"])]
    assert "--why" in referee("exclude", "ann", cwd=folder, status=2).stderr
    assert referee_json("exclude", "ann", "--why", "copied", cwd=folder)["matches"] == 4
    result = referee_json("standings", "t", cwd=folder)
    assert {row["bot"]: row["matches"] for row in result["standings"]} == {"b": 2, "c": 2}
    assert sum(row["series_won"] for row in result["standings"]) <= 1
    board = referee_json("leaderboard", cwd=folder)
    assert {row["bot"]: row["matches"] for row in board} == {"b": 2, "c": 2}
    kept = referee_json("matches", cwd=folder)
    assert [one["counts"] for one in kept] == ["a" not in one["bots"] for one in played[2]]
    with Store(folder / "referee.db") as store:
        assert is_excluded(store, "ann")

    referee("exclude", "ann", "--undo", cwd=folder)
    after = [referee_json(*words, cwd=folder) for words in (["standings", "t"], ["leaderboard"])]
    assert after == before
    (ruling,) = referee_json("rulings", cwd=folder)
    assert (ruling["owner"], ruling["reason"]) == ("ann", "copied")
    assert ruling["made_at"] <= ruling["undone_at"]


def test_a_series_follows_a_void_match(folder, played):
    def winner(match):
        return match["bots"][match["ranks"].index(1)]

    def series_won(result):
        return {row["bot"]: row["series_won"] for row in result["standings"]}

    pairs = zip(played[2][::2], played[2][1::2], strict=True)
    void, kept = next(pair for pair in pairs if winner(pair[0]) != winner(pair[1]))
    referee("void", void["id"], "--why", "overload", cwd=folder)
    expected = series_won(played[1])
    expected[winner(kept)] += 1
    assert series_won(referee_json("standings", "t", cwd=folder)) == expected


def test_what_an_excluded_bot_missed_is_played_once_it_is_restored(folder, played):
    referee("exclude", "b", "--why", "copied", cwd=folder)
    expected = referee_json("standings", "t", cwd=folder)
    execute(
        folder,
        "DELETE FROM matches WHERE series > 1 OR number > 1",
        "UPDATE series SET finished = 0, winner = NULL",
        "UPDATE tournaments SET finished_at = NULL",
    )
    resumed = referee_json("tournament", "--resume", "t", cwd=folder)
    assert table_of(resumed) == table_of(expected)
    assert all(one["counts"] for one in referee_json("matches", cwd=folder)[1:])
    assert referee_json("exclude", "b", "--undo", cwd=folder)["to_resume"] == ["t"]
    restored = referee_json("tournament", "--resume", "t", cwd=folder)
    assert [row["matches"] for row in restored["standings"]] == [4] * 3


def test_a_retired_bot_is_marked(folder):
    referee("bot", "retire", "a", cwd=folder)
    assert "a (retired)" in referee("standings", "t", cwd=folder).stdout


def test_a_late_entrant_meets_everyone_and_changes_no_other_match(folder, played):
    write_bot(folder, "late", "-1")
    for _ in range(2):
        result = referee_json("tournament", "--resume", "t", "--add", "./late", cwd=folder)
    assert (result["finished"], [row["matches"] for row in result["standings"]]) == (True, [6] * 4)
    matches = referee_json("matches", cwd=folder)
    assert matches[:6] == played[2]
    assert [one["series"] for one in matches[6:] if "late" in one["bots"]] == [4, 4, 5, 5, 6, 6]

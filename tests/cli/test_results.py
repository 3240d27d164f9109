"""The commands that read, on one tournament whose bots have awkward names."""

import csv
import io
import shutil
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from referee.games.registry import GAMES
from referee.match.verify import verify
from tests.cli.bots import write_bot
from tests.support import PATIENT, referee, referee_json

FORMULA, QUOTED, CRASHER = "=1+1", "O'Neil\"; DROP TABLE bots;--", "[red]漢字"
TOURNAMENT = ["tournament", "--bot", "bots/*", "--game", "tic-a-long", "--deals", 3, "--seed", 1]
TOURNAMENT += PATIENT


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    write_bot(folder / "bots", FORMULA)
    write_bot(folder / "bots", QUOTED, choice="-1")
    write_bot(folder / "bots", CRASHER, then=r'sys.exit("\x1b]0;title\x07")')
    done = referee(*TOURNAMENT, "--name", "friday", cwd=folder)
    return folder, done


@pytest.fixture
def folder(played, tmp_path):
    return shutil.copytree(played[0], tmp_path / "copy")


def test_standings_matches_replays_and_views_agree(folder):
    table = referee_json("standings", "friday", cwd=folder)
    matches = referee_json("matches", "--tournament", "friday", cwd=folder)
    wins = Counter(match["bots"][match["ranks"].index(1)] for match in matches)
    assert table["matches"] == len(matches) == 18
    assert Counter({row["bot"]: row["wins"] for row in table["standings"]}) == wins
    last = table["standings"][-1]
    assert (last["bot"], last["rank"], last["losses"], last["faults"]) == (CRASHER, 3, 12, 12)

    referee("export", "out", cwd=folder)
    for match in matches:
        record = verify((folder / "out" / f"{match['id']}.jsonl").read_text("utf-8"), "", GAMES)
        assert (list(record.header.bots), list(record.result.ranks)) == (
            match["bots"],
            match["ranks"],
        )

    with closing(sqlite3.connect(folder / "referee.db")) as db:
        assert db.execute("SELECT DISTINCT entrant FROM faults").fetchall() == [(CRASHER,)]
        assert db.execute("SELECT bot FROM leaderboard").fetchall()[-1] == (CRASHER,)


def test_a_bots_text_never_reaches_the_terminal_as_an_escape(played):
    folder, run = played
    listing = referee("matches", "--faults", cwd=folder).stdout
    assert r"\x1b]0;title" in run.stderr
    assert r"\x1b]0;title" in listing
    assert "\x1b" not in run.stdout + run.stderr + listing
    assert CRASHER in run.stdout


@pytest.mark.parametrize("command", [["leaderboard"], ["standings", "friday"]])
def test_csv_keeps_a_name_from_being_a_formula(folder, command):
    rows = csv.DictReader(io.StringIO(referee(*command, "--csv", cwd=folder).stdout))
    assert {row["bot"] for row in rows} == {"'=1+1", "O'Neil\"; DROP TABLE bots;'--", CRASHER}


@pytest.mark.slow
def test_a_lockstep_match_run_again_adds_no_evidence_and_deleting_takes_evidence_away(folder):
    before = referee_json("leaderboard", cwd=folder)
    referee(*TOURNAMENT, "--name", "again", cwd=folder)
    assert referee_json("leaderboard", cwd=folder) == before
    referee("delete", "friday", cwd=folder, stdin="n\n", status=1)
    assert "--yes" in referee("delete", "friday", cwd=folder, status=2).stderr
    referee("delete", "friday", cwd=folder, stdin="y\n")
    (left,) = referee_json("tournaments", cwd=folder)
    assert (left["name"], left["status"], left["series"]) == ("again", "finished", 3)
    assert referee_json("leaderboard", cwd=folder) == before
    referee("delete", "again", "--yes", cwd=folder)
    assert referee_json("leaderboard", cwd=folder) == referee_json("matches", cwd=folder) == []


def test_the_other_rating_system_can_be_asked_for_afterwards(folder):
    usual = referee_json("leaderboard", cwd=folder)
    other = referee_json("leaderboard", "--rating", "openskill", cwd=folder)
    assert (usual[-1]["bot"], other[-1]["bot"]) == (CRASHER, CRASHER)
    assert other[-1]["rating"] == "openskill"
    assert other[-1]["mu"] != usual[-1]["mu"]

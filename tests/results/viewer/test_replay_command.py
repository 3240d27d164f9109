import json

import pytest

from referee.errors import InputError
from referee.results.viewer.html import save_page
from tests.results.viewer.arranged import LOG, lines_of, play, with_hostile_text
from tests.results.viewer.in_page import unpacked
from tests.support import REPLAYS, referee, referee_json

CRASH = REPLAYS / "tic-a-long-crash.jsonl"
BROKEN = REPLAYS / "broken" / "times-a-ticking-outcome.jsonl"


def test_a_pipe_gets_the_move_list(tmp_path):
    lines = [
        " ".join(line.split()) for line in referee("replay", CRASH, cwd=tmp_path).stdout.split("\n")
    ]
    assert lines[0] == "Tic-a-Long: bot0 vs bot1"
    assert "6 5 1 bot1 play 2-star-red on 2-star-cyan: Tic (2, star)" in lines
    assert "12 11 0 bot0 FAULT, crash: exit status 1" in lines
    assert lines[-2] == "bot1 wins: a fault ended it. Reason: fault."
    assert list(tmp_path.iterdir()) == []


def test_a_seats_move_list_hides_the_other_hand_and_what_it_draws(tmp_path):
    shown = referee("replay", CRASH, "--seat", 1, cwd=tmp_path).stdout
    assert "Seat 0 (bot0): 6 face down" in shown
    assert "seat 1 gets 2-square-orange" in shown
    assert "2-circle-violet" not in shown


def test_json_has_the_steps_of_the_file(tmp_path):
    shown = referee_json("replay", CRASH, cwd=tmp_path)
    assert [s["action"] for s in shown["steps"]] == [s["action"] for s in lines_of(CRASH, "step")]
    assert shown["faults"] == [{"step": 12, **lines_of(CRASH, "fault")[0]}]
    assert [shown["result"]] == lines_of(CRASH, "result")


def test_verify_passes_a_true_replay(tmp_path):
    assert "verified, 11 steps" in referee("replay", CRASH, "--verify", cwd=tmp_path).stdout


def test_verify_fails_at_the_first_wrong_line(tmp_path):
    done = referee("replay", BROKEN, "--verify", "--json", cwd=tmp_path, status=1)
    assert "line 36:" in done.stderr
    assert json.loads(done.stdout).items() >= {"verified": False, "line": 36}.items()


def test_a_truncated_replay_gets_its_line_number_and_no_page(tmp_path):
    (tmp_path / "cut.jsonl").write_text(CRASH.read_text()[:-30])
    done = referee("replay", "cut.jsonl", "--html", "out.html", cwd=tmp_path, status=2)
    assert "cut.jsonl, line 14:" in done.stderr
    assert not (tmp_path / "out.html").exists()


def test_names_and_faults_stay_text_in_the_move_list(tmp_path):
    shown = referee("replay", with_hostile_text(tmp_path), cwd=tmp_path).stdout
    assert "\x1b" not in shown and "\x07" not in shown
    assert "\\x1b[2J" in shown and "two\\nlines" in shown


def test_a_stored_match_is_found_by_its_id_and_brings_its_logs(tmp_path):
    play(tmp_path / "referee.db", 2, game="tic-a-long", best_of=1)
    referee("replay", 1, "--html", "pages/one.html", "--logs", cwd=tmp_path)
    assert LOG in unpacked((tmp_path / "pages" / "one.html").read_text())
    assert "has no match 2" in referee("replay", 2, cwd=tmp_path, status=2).stderr


def test_a_page_replaces_only_a_page(tmp_path):
    for name in ("old.html", "match.jsonl"):
        (tmp_path / name).write_text("old")
    save_page("new", tmp_path / "old.html")
    for path in (tmp_path / "match.jsonl", tmp_path / "old.html" / "new.html", tmp_path):
        with pytest.raises(InputError, match="--html"):
            save_page("new", path)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {
        "old.html": "new",
        "match.jsonl": "old",
    }


def test_one_step_is_printed_as_a_table_or_as_json(tmp_path):
    shown = referee("replay", CRASH, "--step", 6, cwd=tmp_path).stdout
    assert "Step 6 of 12" in shown and "bot1: play 2★R on 2★C" in shown and "┃2★R┃" in shown
    table = referee_json("replay", CRASH, "--step", 6, "--seat", 1, cwd=tmp_path)["table"]
    assert table["centre"] == [255] and not any(table["hands"][0])
    assert "steps 0 to 12" in referee("replay", CRASH, "--step", 13, cwd=tmp_path, status=2).stderr

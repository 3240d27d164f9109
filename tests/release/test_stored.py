"""What a release stored opens whole, and what it left unfinished ends as it would have."""

import os
import shutil

from referee.results.store import Store
from tests.bots.process.running import working_sandbox
from tests.release.driving import Installation
from tests.release.frozen import changes, every_release, for_each, recorded
from tests.support import REFEREE, require


@for_each("line", lambda release: recorded(release, "resumed"))
def test_an_unfinished_tournament_resumes_to_the_same_result(release, line, today):
    working_sandbox()  # the database has one of its bots as submitted
    was, now = recorded(release, "resumed")[line], today.resume(line)
    if (release.name, was["output"].get("format")) == ("0.1.0", "gauntlet"):
        # That release ranked the first bot, which plays every series, by its count of wins.
        for standings in (was["output"]["standings"], now["output"]["standings"]):
            standings.sort(key=lambda row: row["bot"])
            for row in standings:
                del row["rank"]
    if line.endswith("swiss-of-three"):
        # Two bots shared fourth place in those releases. Their mean places now part them.
        fourth, fifth = now["output"]["standings"][3:5]
        assert (fifth["rank"], fifth["mean_place"] > fourth["mean_place"]) == (5, True)
        fifth["rank"] = 4
    assert changes(was, now) == []


@for_each("line", lambda release: recorded(release, "commands")["reading"])
def test_the_database_reads_the_same(release, line, in_process):
    assert changes(recorded(release, "commands")["reading"][line], in_process(line)) == []


@every_release
def test_every_table_and_view_keeps_its_rows(today):
    names = today.rows("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")
    names = [row["name"] for row in names if not row["name"].startswith("sqlite_")]
    before = {name: today.rows(f"SELECT * FROM {name}") for name in names}
    assert all(before.values())
    with Store(today.folder / "referee.db"):
        pass
    assert changes(before, {name: today.rows(f"SELECT * FROM {name}") for name in names}) == []
    assert today.rows("PRAGMA integrity_check") == [{"integrity_check": "ok"}]
    assert today.rows("PRAGMA foreign_key_check") == []


@every_release
def test_a_read_only_database_reads_the_same(release, today):
    folder, program = today.folder, REFEREE
    if os.geteuid() == 0:  # whom no permission stops
        require(shutil.which("bwrap"), "bubblewrap")
        program = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", folder, folder, *REFEREE]
    before = (folder / "referee.db").read_bytes()
    (folder / "referee.db").chmod(0o444)
    folder.chmod(0o555)
    reading = recorded(release, "commands")["reading"]
    for line in ("tournaments --json", "standings league --json", "leaderboard --json"):
        assert changes(reading[line], Installation(program, folder).run(line), line) == []
    assert (folder / "referee.db").read_bytes() == before


@for_each("replay", lambda release: sorted(release.glob("replays/*")))
def test_a_replay_verifies_and_shows(replay, in_process, today):
    shutil.copy(replay, today.folder / "replay.jsonl")
    assert in_process("replay replay.jsonl --verify") == {"status": 0}
    assert in_process("replay replay.jsonl --html replay.html") == {"status": 0}


@for_each("file", lambda release: sorted(release.glob("inputs/*finished/*.toml")))
def test_a_tournament_file_means_the_same(release, file, in_process):
    working_sandbox()  # the database has one of its bots as submitted
    line = f"tournament {file.parent.name}/{file.name} --name again --dry-run --json"
    plan = in_process(line)["output"]
    stored = recorded(release, "commands")["reading"]["tournaments --json"]["output"]
    (was,) = (tournament for tournament in stored if tournament["name"] == file.stem)
    was["series"] = was["planned_series"]
    keys = ("game", "setting", "format", "bots", "series")
    assert changes({key: was[key] for key in keys}, plan) == []


@for_each("line", lambda release: recorded(release, "commands").get("marking", ()))
def test_a_grading_gives_the_same_marks(release, line, today):
    working_sandbox()
    assert changes(recorded(release, "commands")["marking"][line], today.run(line)) == []

"""What a release stored opens whole, and the bots, games and files of its day still play."""

import json
import os
import shlex
import shutil

import pytest

from referee.results.store import Store
from tests.bots.process.running import working_sandbox
from tests.release.driving import INPUTS, Installation, unpack
from tests.release.frozen import (
    RELEASES,
    changes,
    every_release,
    for_each,
    recorded,
    stored_tournaments,
)
from tests.support import PATIENT, REFEREE, referee, referee_json, require


@pytest.fixture
def today(release, tmp_path):
    """Today's referee, in a folder with the inputs and the release's database."""
    return Installation(REFEREE, unpack(release, tmp_path))


@pytest.fixture
def run(today):
    return lambda line: referee_json(*shlex.split(line), cwd=today.folder)


def files_of(release, folders):
    """The tournament files from which that release filled its database."""
    files = sorted(INPUTS.glob(f"{folders}/*.toml"))
    return [file for file in files if file.stem in stored_tournaments(release)]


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


@for_each("line", lambda release: recorded(release)["reading"])
def test_the_database_reads_the_same(release, line, run):
    assert changes(recorded(release)["reading"][line], run(line)) == []


@every_release
def test_a_read_only_database_reads_the_same(release, today):
    folder, program = today.folder, REFEREE
    if os.geteuid() == 0:  # whom no permission stops
        require(shutil.which("bwrap"), "bubblewrap")
        program = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", folder, folder, *REFEREE]
    before = (folder / "referee.db").read_bytes()
    (folder / "referee.db").chmod(0o444)
    folder.chmod(0o555)
    reading = recorded(release)["reading"]
    for line in ("tournaments", "standings league", "leaderboard"):
        assert changes(reading[line], Installation(program, folder).output(line), line) == []
    assert (folder / "referee.db").read_bytes() == before


@every_release
def test_the_database_can_be_reported_exported_and_deleted_from(release, today, run):
    run("report site")
    assert (today.folder / "site" / "index.html").exists()
    run("export out --tournament league")
    assert len(list((today.folder / "out").iterdir())) == len(today.replays("league"))
    run("delete league --yes")
    left = {row["name"] for row in run("tournaments")}
    assert left == stored_tournaments(release).keys() - {"league"}


@for_each("line", lambda release: recorded(release)["marking"])
def test_a_grading_gives_the_same_marks(release, line, run):
    working_sandbox()
    assert changes(recorded(release)["marking"][line], run(line)) == []


@pytest.mark.slow
@for_each(
    "name", lambda release: ["comparison", *(f.stem for f in files_of(release, "unfinished"))]
)
def test_an_unfinished_tournament_resumes_and_keeps_what_was_played(name, today, run):
    working_sandbox()  # the database has one of its bots as submitted
    of_it = "JOIN tournaments ON tournaments.id = tournament_id WHERE name = ?"
    tables = f"SELECT number, wave, entrants, bye FROM series {of_it} ORDER BY number"
    played, drawn = today.replays(name), today.rows(tables, name)
    run(f"{'compare' if name == 'comparison' else 'tournament'} --resume {name}")
    assert {row["name"]: row["status"] for row in run("tournaments")}[name] == "finished"
    assert set(played) < set(today.replays(name))
    assert today.rows(tables, name)[: len(drawn)] == drawn
    # Each match counts, and none is a second try at a deal from the same seats.
    counted = today.rows(
        f"""SELECT DISTINCT deal, (SELECT group_concat(entrant) FROM seats WHERE match_id = m.id)
        FROM counted_matches AS m {of_it}""",
        name,
    )
    assert len(counted) == len(today.replays(name))
    faulty = today.rows("SELECT entrant FROM faults WHERE tournament = ?", name)
    assert [row for row in faulty if not row["entrant"].startswith("broken")] == []


@every_release
def test_a_stored_bot_is_built_again_and_plays(run):
    working_sandbox()  # the database has one of its bots as submitted
    result = run(f"series plain every-key --game tic-a-long --best-of 1 {shlex.join(PATIENT)}")
    assert [row["faults"] for row in result["standings"]] == [0, 0]


@pytest.mark.slow
@every_release
def test_the_contest_goes_on_with_its_tokens(release, today):
    working_sandbox()
    played = today.replays("contest")
    with today.serving(recorded(release)["token"]) as (_, client):
        assert client.output("submit bots/built --name second")["accepted"]
        assert client.output("bot logs entry")
    assert set(played) <= set(today.replays("contest"))


@for_each("replay", lambda release: sorted(release.glob("replays/*")))
def test_a_replay_verifies_and_shows(replay, today):
    referee("replay", replay, "--verify", cwd=today.folder)
    referee("replay", replay, "--html", "replay.html", cwd=today.folder)
    assert (today.folder / "replay.html").exists()


@for_each("file", lambda release: files_of(release, "*finished"))
def test_a_tournament_file_means_the_same(release, file, run):
    working_sandbox()  # the database has one of its bots as submitted
    plan = run(f"tournament {file.relative_to(INPUTS)} --name again --dry-run")
    was = stored_tournaments(release)[file.stem]
    was["series"] = was["planned_series"]
    keys = ("game", "setting", "format", "bots", "series")
    assert changes({key: was[key] for key in keys}, plan) == []


@pytest.mark.parametrize("release", RELEASES[-1:], ids=lambda release: release.name)
@pytest.mark.parametrize("name", ["own-python", "own-program", "own-outside"])
def test_a_game_of_each_kind_still_plays_to_the_same_standings(release, name, run):
    working_sandbox()  # the database has one of its bots as submitted
    was = recorded(release)["reading"][f"standings {name}"]
    now = run(f"tournament finished/{name}.toml --name again")
    keys = ("bot", "wins", "losses", "faults")
    assert (
        changes([{key: row[key] for key in keys} for row in was["standings"]], now["standings"])
        == []
    )


def course_of(replay):
    """Who played, the deal, the moves and the result."""
    header, *lines, last = map(json.loads, replay.splitlines())
    steps = [line["step"] for line in lines if "step" in line]
    return (
        [header["header"][key] for key in ("bots", "deck")],
        [[step[key] for key in ("tick", "seat", "action", "outcome")] for step in steps],
        [last["result"][key] for key in ("ranks", "scores", "reason")],
    )


@pytest.mark.parametrize("transport", ["json", "grpc"])
def test_a_bot_with_no_kit_plays_the_same_matches_from_the_same_seeds(
    transport, tmp_path, monkeypatch
):
    monkeypatch.setenv("TRANSPORT", transport)  # which a bot sees only outside the sandbox
    files = sorted(INPUTS.glob("matches/*.toml"))
    referee("tournament", *files, "--no-sandbox", cwd=tmp_path)
    for file in files:
        replay = Installation(REFEREE, tmp_path).replays(file.stem)[0]
        stored = sorted(INPUTS.parent.glob(f"*/replays/{file.stem}.jsonl"))
        assert stored
        for old in stored:
            assert course_of(replay) == course_of(old.read_text("utf-8"))

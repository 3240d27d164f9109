import os
import random
import resource
import shlex
import signal
import time

import psutil
import pytest

from referee.games.registry import GAMES
from referee.match.replay_file import decompress
from referee.match.verify import verify
from tests.cli.bots import alive, table_of, without_ids, write_bot, write_field
from tests.cli.resuming import FRIDAY, RESUME, query, running, stored
from tests.support import PATIENT, eventually, referee, referee_json


def assert_whole(folder):
    assert query(folder, "PRAGMA integrity_check") == [("ok",)]
    for ranks, replay in query(
        folder,
        """SELECT (SELECT json_group_array(rank) FROM seats WHERE match_id = id), jsonl_zlib
        FROM matches LEFT JOIN replays ON match_id = id""",
    ):
        assert (
            str(list(verify(decompress(replay), "", GAMES).result.ranks)).replace(" ", "") == ranks
        )


def outcome(folder):
    table = table_of(referee_json("standings", "friday", cwd=folder))
    matches = without_ids(referee_json("matches", cwd=folder))
    return table, matches, referee_json("leaderboard", cwd=folder)


@pytest.mark.parametrize(
    "stop",
    [
        signal.SIGINT,
        *(pytest.param(s, marks=pytest.mark.slow) for s in (signal.SIGTERM, signal.SIGKILL)),
    ],
)
def test_a_stopped_tournament_leaves_no_process_and_resumes_with_the_same_versions(tmp_path, stop):
    gate = tmp_path / "open"
    write_bot(tmp_path, "a")
    held = f"while played > 3 and not os.path.exists({str(gate)!r}): time.sleep(0.01)"
    write_bot(
        tmp_path,
        "b",
        then=f"played = locals().get('played', 0) + (turn['id'] == 1)\n        {held}",
    )
    words = [*FRIDAY, "--bot", "a", "--bot", "b", "--deals", 20, "--no-sandbox"]  # to see the gate
    with running(words, tmp_path) as process:
        eventually(lambda: stored(tmp_path))
        assert "already running" in referee(*RESUME, cwd=tmp_path, status=2).stderr
        assert referee_json("tournaments", cwd=tmp_path)[0]["status"] == "running"
        family = psutil.Process(process.pid).children(recursive=True)
        # As a terminal sends Ctrl-C: to the whole group.
        (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
        _, said = process.communicate()
    assert family
    eventually(lambda: not alive(family))
    if stop != signal.SIGKILL:
        assert (process.returncode, "Traceback" in said) == (130, False)
        assert shlex.split(said.rpartition("To finish:")[2])[1:] == [*RESUME, "--no-sandbox"]
    assert referee_json("tournaments", cwd=tmp_path)[0]["status"] == "interrupted"
    assert "cannot change" in referee(*RESUME, "--deals", 2, cwd=tmp_path, status=2).stderr

    gate.touch()
    write_bot(tmp_path, "b", then="sys.exit(1)")
    result = referee_json(
        *RESUME, "--no-sandbox", cwd=tmp_path, env={"REFEREE_CACHE": str(tmp_path / "empty")}
    )
    assert result["matches"] == 40
    assert {(row["version"], row["faults"]) for row in result["standings"]} == {(1, 0)}
    assert_whole(tmp_path)


@pytest.mark.slow
def test_twenty_kills_at_seeded_moments_change_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("REFEREE_SANDBOX", "0")  # so that a bot sees PAUSE
    calm, killed = tmp_path / "calm", tmp_path / "killed"
    for folder in (calm, killed):
        field = write_field(folder, "abcde")
        write_bot(folder, "e", then="time.sleep(float(os.getenv('PAUSE', 0)))")
    words = [*FRIDAY, *field, "--format", "swiss", "--rounds", 12, "--first-to", 8]
    referee(*words, cwd=calm)

    moments = random.Random(20)
    slowly = os.environ | {"PAUSE": "0.01"}  # or it would finish before the last kill
    for _ in range(20):
        begun = (killed / "referee.db").exists() and referee_json("tournaments", cwd=killed)
        before = stored(killed)
        with running(RESUME if begun else words, killed, env=slowly) as process:
            if moments.random() < 0.75:
                eventually(lambda before=before: stored(killed) > before or process.poll() == 0)
            time.sleep(moments.uniform(0, 0.3))
    assert 0 < stored(killed) < stored(calm)
    referee(*RESUME, cwd=killed)
    assert outcome(killed) == outcome(calm)
    assert_whole(killed)


@pytest.mark.slow
def test_a_full_disk_makes_up_no_result_and_the_tournament_can_be_resumed(tmp_path):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

    words = [*FRIDAY, *write_field(tmp_path, "ab"), "--deals", 400]
    with running(words, tmp_path, preexec_fn=little_room) as process:
        _, said = process.communicate()
    assert process.returncode == 1
    assert "--resume friday" in said
    assert "Traceback" not in said
    assert stored(tmp_path) < 800
    result = referee_json(*RESUME, cwd=tmp_path)
    assert (result["matches"], {row["faults"] for row in result["standings"]}) == (800, {0})
    assert_whole(tmp_path)


@pytest.mark.slow
def test_tournaments_share_a_database_and_the_ratings_count_them_all(tmp_path):
    words = ["tournament", *write_field(tmp_path, "ab"), "--game", "tic-a-long", *PATIENT]
    with (
        running([*words, "--deals", 60], tmp_path) as one,
        running([*words, "--deals", 40], tmp_path) as other,
    ):
        assert (one.wait(), other.wait()) == (0, 0)
    assert [row["matches"] for row in referee_json("leaderboard", cwd=tmp_path)] == [200, 200]
    assert_whole(tmp_path)

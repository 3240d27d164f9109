"""A failure of the machine in mid-run is no bot's loss, and is never exit 0."""

import subprocess

from tests.cli.bots import write_bot, write_field
from tests.support import PATIENT, REFEREE, referee, referee_json

SHORT = ["--game", "tic-a-long", "--jobs", 1, "--no-sandbox", *PATIENT]  # the bots do the harm


def once(marker, deed):
    """Code for a bot, which does the deed in the first turn that any of its processes gets."""
    return f"if not os.path.exists({str(marker)!r}): os.mkdir({str(marker)!r}); {deed}"


def test_archives_that_leave_the_cache_are_restored_from_the_database(tmp_path, monkeypatch):
    cache = tmp_path / "cache"
    monkeypatch.setenv("REFEREE_CACHE", str(cache))
    field = write_field(tmp_path, "ab")
    deed = f"import shutil; shutil.rmtree({str(cache)!r})"
    write_bot(tmp_path, "a", then=once(tmp_path / "done", deed))
    words = ["tournament", *field, "--bot", "./b", *SHORT, "--deals", 1]
    result = referee_json(*words, cwd=tmp_path)
    assert (tmp_path / "done").exists()
    assert (result["matches"], {row["faults"] for row in result["standings"]}) == (6, {0})


def test_a_deleted_database_ends_the_run_with_no_advice_to_resume(tmp_path):
    field = write_field(tmp_path, "ab")
    deed = f"os.unlink({str(tmp_path / 'referee.db')!r})"
    write_bot(tmp_path, "a", then=once(tmp_path / "done", deed))
    said = referee("tournament", *field, *SHORT, cwd=tmp_path, status=1).stderr
    assert "referee.db" in said
    assert "--resume" not in said


def test_it_plays_on_when_standard_error_is_closed(tmp_path):
    words = [*REFEREE, "tournament", *write_field(tmp_path, "ab"), *map(str, SHORT), "--deals=1"]
    subprocess.run(["sh", "-c", '"$@" 2>&-', "sh", *words], cwd=tmp_path, check=True)
    assert referee_json("tournaments", cwd=tmp_path)[0]["status"] == "finished"

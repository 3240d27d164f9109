"""`--rating trueskill-classic`, and the package that it runs."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.bots import write_field
from tests.manual import Page
from tests.support import PATIENT, referee, referee_json


def test_the_manuals_script_gives_the_classic_ratings(tmp_path, monkeypatch):
    bots = write_field(tmp_path)
    played = referee_json(
        *("tournament", *bots, "--game", "go-ticking", "--deals", 2, "--jobs", 2),
        *("--clock", "lockstep", *PATIENT),
        *("--rating", "trueskill-classic"),
        cwd=tmp_path,
    )
    monkeypatch.chdir(tmp_path)
    Path("matches.json").write_text(referee("matches", "--json", cwd=tmp_path).stdout)
    [script], names = Page("../benchmarks/README.md").blocks("python"), {}
    exec(script, names)
    expected = sorted(figure for one in names["ratings"].values() for figure in (one.mu, one.sigma))
    for rows in (played["standings"], referee_json("leaderboard", cwd=tmp_path)):
        found = sorted(figure for row in rows for figure in (row["mu"], row["sigma"]))
        assert found == pytest.approx(expected)


def test_compiling_the_package_prints_no_warning(tmp_path):
    program = (
        "import sys, referee.results.ratings, msgspec;"
        f"sys.pycache_prefix = {os.fspath(tmp_path)!r}; import referee.results.ratings.classic"
    )
    done = subprocess.run([sys.executable, "-W", "always", "-c", program], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")

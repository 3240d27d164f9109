"""What tests of every layer share."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.in_process import run_in_process

ROOT = Path(__file__).parent.parent
REPLAYS = ROOT / "tests" / "data" / "replays"
REFEREE = [sys.executable, "-m", "referee"]
PATIENT = ["--move-ms", "60000", "--start-ms", "120000"]  # deadlines for a busy machine


def referee(*args, cwd, status=0, env=None, stdin=""):
    """Run the real command in `cwd`, where its database is, and check its exit status.

    It runs in this process, which saves most of its cost. Given an `env`, even an empty one, it
    gets a process of its own, with those variables added.
    """
    words = list(map(str, args))
    if env is None:
        done = run_in_process(words, cwd, stdin)
    else:
        done = subprocess.run(
            [*REFEREE, *words],
            cwd=cwd,
            env={**os.environ, **env},
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=900,
        )
    assert done.returncode == status, done.stdout + done.stderr
    assert 'referee/cli/__init__.py", line' not in done.stderr, done.stderr
    return done


def referee_json(*args, cwd, **options):
    return json.loads(referee(*args, "--json", cwd=cwd, **options).stdout)


def eventually(condition, seconds=120):
    """Wait for something that another process does, and return it."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def require(present, what):
    """Skip for a missing tool, except where everything must run."""
    if not present:
        if os.environ.get("TESTS_SKIP_NOTHING"):
            pytest.fail(f"{what} is missing")
        pytest.skip(f"{what} is missing")

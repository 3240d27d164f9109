"""docs/contest.md and docs/service.md, followed in a shell."""

import contextlib
import csv
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.clients.manual import Page
from tests.process.running import working_sandbox
from tests.service.serving import player
from tests.support import REFEREE, eventually, referee_json, require

pytestmark = pytest.mark.slow


def shell(script, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = {**os.environ, "PATH": path}
    done = subprocess.run(["bash", "-ec", script], cwd=folder, env=env, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


@contextlib.contextmanager
def serving(words, folder):
    """Gives its port."""
    command = [*REFEREE, *words, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r":(\d+)", server.stdout.readline())[1]
        finally:
            server.terminate()
    assert server.returncode == 0


def test_the_first_try_on_one_machine(tmp_path):
    working_sandbox()
    (script,) = Page("service.md").blocks("sh")
    with serving(["serve"], tmp_path) as port:
        shell(script.replace("7125", port), tmp_path)
        eventually(lambda: referee_json("matches", "--bot", "my-bot", cwd=tmp_path))


def test_from_an_empty_machine_to_published_results(tmp_path):
    working_sandbox()
    for tool in ("openssl", "sqlite3"):
        require(shutil.which(tool), tool)
    page = Page("contest.md")
    page.text = page.text.replace("contest.example.org", "localhost").replace("2031", "2131")
    page.text = page.text.replace("/var/www/contest", "site").replace("deals = 5", "deals = 1")
    steps = page.blocks("sh")
    (tmp_path / "contest.toml").write_text(page.blocks("toml")[0])
    player(tmp_path / "hand-ins" / "student")
    unit = page.blocks("ini")[0].replace("\\\n", "").replace(" --listen 0.0.0.0:7125", "")
    _, *serve = shlex.split(re.search("ExecStart=(.*)", unit)[1])

    for step in steps[:3]:
        shell(step, tmp_path)
    with serving(serve, tmp_path) as port:
        for step in steps[3:-1]:
            shell(step.replace("7125", port), tmp_path)
        eventually((tmp_path / "site" / "index.html").exists)
    shell(steps[-1], tmp_path)

    with (tmp_path / "final.csv").open() as table:
        owners = {row["bot"]: row["owner"] for row in csv.DictReader(table)}
    assert owners == {"our-bot": "team-1", "student": "student", "greedy": "", "random": ""}
    assert "our-bot" in (tmp_path / "results" / "index.html").read_text()
    (backup,) = tmp_path.glob("backup-*.db")
    assert len(referee_json("token", "list", "--db", backup, cwd=tmp_path)) == 2

import importlib.util
import re
import shutil
import subprocess
import sys

import pytest

from tests.bots.process.running import working_sandbox
from tests.support import ROOT, require


@pytest.fixture(autouse=True)
def tools():
    require(importlib.util.find_spec("distributed"), "dask")
    require(shutil.which("cc"), "cc")
    working_sandbox()


@pytest.mark.slow
def test_chosen_rows_are_measured_beside_their_baselines():
    names = ["json", "cluster", "short-series", "playouts", "fastchess"]
    flags = ["--rounds=1", "--seconds=0.2"]
    command = [sys.executable, "-m", "benchmarks.speed", *names, *flags]
    table = subprocess.check_output(command, cwd=ROOT, text=True).replace(",", "")
    rows = re.findall(r"\| (\S+) \|.*\| ([\d.]+) [^|]+\|.*: ([\d.]+) [^|]+\| (\S+)× \|", table)
    assert [row[0] for row in rows] == names[:3]
    for _, figure, baseline, ratio in rows:
        assert float(ratio) == pytest.approx(float(figure) / float(baseline), rel=0.1, abs=0.01)
    assert re.search(r"\| fastchess \|.*\| \d+ turns/s \|  \|  \|", table)  # it was given no path
    assert len(re.findall(r"\| playouts \|.*\| \d+ a CPU second \|", table)) == 2

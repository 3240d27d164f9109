import importlib.util
import re
import subprocess
import sys

import pytest

from tests.support import ROOT, require


@pytest.fixture(autouse=True)
def dask():
    require(importlib.util.find_spec("distributed"), "dask")


@pytest.mark.slow
def test_chosen_rows_are_measured_and_judged_against_their_baselines():
    words = ["-m", "benchmarks.speed", "json", "cluster", "--rounds", "1", "--seconds", "0.2"]
    table = subprocess.check_output([sys.executable, *words], cwd=ROOT, text=True)
    pattern = r"\| (\w+) \|.*\| (\d+) turns/s \|.*: (\d+) turns/s \| (\S+)× \| ≥ (\S+)× \| (\S+)"
    rows = re.findall(pattern, table.replace(",", ""))
    assert [row[0] for row in rows] == ["json", "cluster"]
    for _, figure, baseline, ratio, target, met in rows:
        assert float(ratio) == pytest.approx(int(figure) / int(baseline), rel=0.1, abs=0.01)
        assert ratio == f"{float(target):.2f}" or (met == "yes") == (float(ratio) > float(target))

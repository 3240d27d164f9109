"""Results that come from an outside referee, and so have no steps."""

import csv

import pytest

from tests.support import referee, referee_json

pytestmark = pytest.mark.slow

OUTSIDE = """\
import json, subprocess, sys
log, *bots = sys.argv[1:]
said = [int(subprocess.run([bot], capture_output=True).stdout) for bot in bots]
open(log, "wb").write(b"\\xff said %d" % sum(said))
ranks = [sum(other > own for other in said) for own in said]
print(json.dumps({"ranks": ranks, "errors": [0, 0], "width": 7.5, "said": said}))
"""
MANIFEST = """\
name = "shout"
seats = 2
match = "{python} -S outside.py {log} {bots}"
result = "json"
"""


def test_they_are_ranked_compared_and_exported(tmp_path):
    files = {"shout/outside.py": OUTSIDE, "shout/game.toml": MANIFEST}
    files |= {"low/bot.toml": 'run = "echo 1"', "high/bot.toml": 'run = "echo 2"'}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    flags = ["./high", "./low", "--game", "./shout", "--deals", 2]
    first, second = referee_json("series", *flags, "--name", "t", cwd=tmp_path)["standings"]
    assert (first["bot"], first["wins"], first["mu"] > second["mu"]) == ("high", 4, True)
    assert "scored 100.0%" in referee("compare", *flags, cwd=tmp_path).stdout

    assert referee_json("export", "out", "--tournament", "t", cwd=tmp_path)["matches"] == 4
    assert (tmp_path / "out" / "1.log").read_bytes() == b"\xff said 3"
    rows = list(csv.DictReader((tmp_path / "out" / "numbers.csv").read_text().splitlines()))
    assert len(rows) == 4 * 3
    assert {(row["entrant"], row["name"], float(row["value"])) for row in rows} == {
        ("", "width", 7.5),
        ("low", "said", 1),
        ("high", "said", 2),
    }

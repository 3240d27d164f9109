"""A bot's exit is cut short, but loses nothing."""

import subprocess
import sys

import pytest

SAVER = """
class Saver:
    def __del__(self, open=open):
        with open("saved", "w") as file:
            file.write("kept")
saver = Saver()
"""


@pytest.mark.parametrize(
    "source",
    [
        'file = open("saved", "w"); file.write("kept")',
        'class Log: file = open("saved", "w")\nLog.file.write("kept")',
        'import atexit, pathlib; atexit.register(pathlib.Path("saved").write_text, "kept")',
        SAVER,
    ],
)
def test_what_a_bot_leaves_for_its_exit_is_written(tmp_path, monkeypatch, source):
    monkeypatch.setenv("REFEREE_ADDRESS", "unused")
    bot = f'from referee.kit import run\n{source}\nrun(print, transport="json")'
    subprocess.run([sys.executable, "-c", bot], cwd=tmp_path, input=b"", check=True)
    assert (tmp_path / "saved").read_text() == "kept"


def test_the_table_is_loaded_only_for_a_bot_that_searches():
    check = """
import sys
from referee.kit import run
assert "referee.match.table" not in sys.modules
from referee.kit import *
assert isinstance(Simulation.deal("tic-a-long").finish(lambda turn: turn.legal[0]), Result)
"""
    subprocess.run([sys.executable, "-c", check], check=True)


def test_a_bot_with_nothing_to_finalize_skips_the_last_collection(monkeypatch):
    monkeypatch.setenv("REFEREE_ADDRESS", "unused")
    bot = """
import atexit, gc
import referee.kit.grpc_call
from referee.kit import run
atexit.register(lambda: print(gc.get_freeze_count()))
run(print, transport="json")
"""
    done = subprocess.run([sys.executable, "-c", bot], input=b"", capture_output=True, check=True)
    assert int(done.stderr) > 10_000

"""Functions as bots, and classes as games."""

import os
import re
import subprocess
import sys
import threading
from functools import partial

import pytest

from referee import api
from referee.loading import unpickle
from tests.manual import Page
from tests.support import referee, referee_json

PATIENT = {"move_ms": 60_000, "start_ms": 120_000}
QUICK = {"game": "war", "options": {"deck_size": 20}, "deals": 1, **PATIENT}

HELPERS = """
import numpy as np

def largest(moves):
    return moves[int(np.argmax([int(move.text) for move in moves]))]
"""
SCRIPT = """
import enum
from dataclasses import dataclass

import helpers
from referee.api import series
from referee.rules import Game

class Side(enum.Enum):
    FIRST, SECOND = 0, 1

@dataclass
class Pile:
    stones: int

def wins_at_once(turn):
    for move in turn.legal:
        (sample,) = turn.samples(1)
        sample = sample.copy()
        sample.step({turn.start.seat: move})
        if sample.result:
            return move

class Nim(Game):
    "Take the last stone."
    name = "small-nim"
    bots = {"timid": lambda turn: "1"}
    def setup(self): self.pile, self.mover = Pile(3), Side.FIRST
    def movers(self): return [self.mover.value] if self.pile.stones else []
    def legal(self, seat): return [str(n + 1) for n in range(self.pile.stones)]
    def apply(self, seat, move):
        self.pile.stones -= int(move)
        self.mover = Side(1 - seat)
    def view(self, seat): return self.pile.stones
    def scores(self): return [self.mover.value, 1 - self.mover.value]
    @classmethod
    def sample(cls, turn, random):
        game = cls(2, {}, random)
        game.pile, game.mover = Pile(turn.state), Side(turn.start.seat)
        return game

keys = dict(game=Nim, deals=1, opening_moves=0, move_ms=60_000, start_ms=120_000)
for bot in (wins_at_once, lambda turn: helpers.largest(turn.legal)):
    print([(row.bot, row.wins) for row in series([bot, "timid"], **keys).standings])
"""


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_script(text, folder, **env):
    (folder / "script.py").write_text(text)
    done = subprocess.run(
        [sys.executable, "script.py"], capture_output=True, text=True, env=os.environ | env
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@pytest.mark.slow
def test_a_scripts_class_and_functions_play_and_are_stored_as_any_game_and_bots_are(tmp_path):
    (tmp_path / "helpers.py").write_text(HELPERS)
    for hash_seed in "12":
        assert run_script(SCRIPT, tmp_path, PYTHONHASHSEED=hash_seed) == [
            "[('wins_at_once', 2), ('timid', 0)]",
            "[('lambda', 2), ('timid', 0)]",
        ]
    (tmp_path / "helpers.py").unlink()
    assert {bot["version"] for bot in referee_json("bot", "list", cwd=tmp_path)} == {1}

    flags = ["--game", "small-nim@1", "--opening-moves", 0, "--deals", 1, "--move-ms", 60_000]
    again = referee_json("series", "lambda", "timid", *flags, "--start-ms", 120_000, cwd=tmp_path)
    assert [(row["bot"], row["wins"]) for row in again["standings"]] == [
        ("lambda", 2),
        ("timid", 0),
    ]
    referee("replay", 1, "--verify", cwd=tmp_path)
    referee("game", "check", "small-nim", cwd=tmp_path)


@pytest.mark.slow
def test_the_manuals_notebook_goes_from_two_functions_to_a_data_frame_and_a_report(tmp_path):
    notebook = Page("python.md").block("import pandas").replace("deals=", "move_ms=60_000, deals=")
    lines = run_script(f"{notebook}\nprint(table.faults.sum())", tmp_path)

    assert lines == [*Page("python.md").block("losses\n").splitlines(), "0"]
    assert "careful" in (tmp_path / "site/index.html").read_text()
    assert list((tmp_path / "site").rglob("replays/*.html"))


def pick(index, turn):
    return turn.legal[index]


class Picker:
    def __init__(self, index):
        self.index = index

    def __call__(self, turn):
        return turn.legal[self.index]


def test_a_function_is_named_by_its_key_or_else_by_itself():
    bots = {"a/b": lambda turn: turn.legal[0], "last": Picker(-1)}
    assert {row.bot for row in api.series(bots, **QUICK).standings} == {"a/b", "last"}
    api.compare(lambda turn: turn.random.choice(turn.legal), partial(pick, 0), **QUICK)
    assert {row.bot for row in api.leaderboard()} == {"a_b", "last", "new", "pick"}
    assert api.matches(faults=True) == []


def test_a_tuned_function_is_called_by_its_name(tmp_path):
    def player(turn):
        return turn.legal[int(turn.start.params["index"]) - 1]

    assert api.tune(player, {"index": "0..1"}, **QUICK).entrant.startswith("player,index=")


def test_a_function_that_fails_has_a_fault_with_its_traceback(tmp_path):
    api.series({"broken": lambda turn: 1 / 0, "random": "random"}, **QUICK)
    assert len(api.matches(faults=True)) == 2
    assert "ZeroDivisionError" in referee("bot", "logs", "broken", cwd=tmp_path).stdout


class LoadsBadly(Picker):
    def __setstate__(self, state):
        raise RuntimeError("no weights")


def with_a_lock():
    lock = threading.Lock()
    return lambda turn: lock and turn.legal[0]


@pytest.mark.parametrize(
    ("bot", "words"),
    [
        (
            with_a_lock(),
            "be pickled: cannot pickle '_thread.lock' object. The cause is in its `lock`",
        ),
        (Picker(threading.Lock()), "The cause is in its `index`"),
        (Picker, "mine is a class"),
        (pick, "mine must take one argument"),
        (LoadsBadly(0), "mine cannot play. It did not start"),
    ],
)
def test_a_function_that_cannot_play_is_refused_before_play(bot, words, tmp_path):
    with pytest.raises(api.InputError, match=re.escape(words)) as refusal:
        api.series({"mine": bot, "random": "random"}, **QUICK)
    assert "scratch" not in str(refusal.value) and not list(tmp_path.iterdir())


def test_a_pickle_of_another_python_is_not_loaded():
    with pytest.raises(SystemExit, match=r"pickled under Python 3\.2\."):
        unpickle("bot.py", "3.2")

import subprocess
import sys

import pytest

from referee.arena.checks.bot import check_bot
from referee.arena.job import Entrant, LaunchOptions
from referee.bots.snapshot import take_snapshot
from referee.games.registry import GAMES, TIC_GAMES
from tests.bots.making import MANIFEST, folder_of
from tests.bots.process.running import working_sandbox
from tests.cli.authoring.authoring import TURNS, json_bot, submit
from tests.support import PATIENT, referee, referee_json


def checked(path, move_ms=60_000, start_ms=120_000):
    """The result, and the report as it was streamed."""
    lines = []
    bot = Entrant(0, "mine", 0, take_snapshot(path).digest)
    setting = GAMES.conditions("tic-a-long", move_ms=move_ms)
    return check_bot(bot, LaunchOptions(start_ms), lines.append, [setting]), "\n".join(lines)


@pytest.mark.slow
def test_a_sound_bot_passes_in_every_game_and_nothing_is_stored(tmp_path):
    json_bot(tmp_path / "My Bots/ünï")
    report = referee("bot", "check", "My Bots/ünï/", *PATIENT, cwd=tmp_path).stdout
    assert [line.split()[:2] for line in report.splitlines()[2:-1]] == [
        [g, "ok"] for g in TIC_GAMES
    ]
    assert report.endswith("ünï passed the check.\n")
    assert not (tmp_path / "referee.db").exists()


def test_only_the_games_that_it_claims_are_played_and_timed(tmp_path):
    json_bot(tmp_path / "mine", "time.sleep(0.002)", "import time", more='games = ["tic-a-long"]')
    found = referee_json("bot", "check", "mine", *PATIENT, cwd=tmp_path)
    (game,) = found["games"]
    assert (found["passed"], game["game"], game["fault"]) == (True, "tic-a-long", None)
    assert found["start_up_ms"] > 0
    assert game["moves"] > game["matches"] == 4
    assert game["slowest_think_us"] >= game["mean_think_us"] > 0


@pytest.mark.slow
def test_a_fault_fails_the_check_and_the_printed_command_repeats_it(tmp_path):
    json_bot(tmp_path / "mine", "answer['action'] = {'play': {'card': 999}}; print('why')")
    report = referee("bot", "check", "mine", *TURNS, cwd=tmp_path, status=1).stdout
    for part in ("illegal: play 999", "`legal` list", "why", "mine failed the check"):
        assert part in report
    words = report.partition("bot rerun ")[2].split()
    again = referee("bot", "rerun", *words, "--start-ms=120000", cwd=tmp_path).stdout
    assert "The recorded fault (illegal) happened again" in again


@pytest.mark.parametrize(
    ("bot", "limits", "advice"),
    [
        ({"flush": False}, {"move_ms": 300}, "flush standard output"),
        ({"first": "sys.stdin.read()"}, {"start_ms": 300}, 'print {"hello": {}}'),
        ({"each_turn": "answer['id'] = 1"}, {}, "id was stale"),
        ({"first": "import not_installed"}, {}, "name it in a requirements.txt"),
        ({"each_turn": "assert start['seat'] == 0"}, {}, "AssertionError"),
        ({"more": 'build = ["sh", "-c", "echo no luck; exit 1"]'}, {}, "no luck"),
    ],
    ids=["not flushed", "no hello", "stale id", "missing package", "second seat", "build"],
)
def test_the_usual_mistakes_are_told_with_their_fix(tmp_path, bot, limits, advice):
    found, report = checked(json_bot(tmp_path, **bot), **limits)
    assert advice in found.reason
    assert advice in report


def test_a_package_that_only_the_referee_has_is_undeclared_but_the_bot_plays(tmp_path):
    folder_of(tmp_path, {"helper.py": "import platformdirs, re2", "psutil.py": ""})
    found, report = checked(json_bot(tmp_path, first="import helper, psutil, msgspec, csv"))
    assert "It imports platformdirs, re2: undeclared" in found.reason
    assert "Add the lines `platformdirs`, `google-re2` to requirements.txt" in found.reason
    assert found.reason in report
    assert [(trial.matches, trial.fault) for trial in found.trials] == [(4, None)]


def test_a_bot_that_misses_the_kit_is_told_of_the_referees_python(tmp_path):
    files = {"bot.toml": f"run = {[sys.executable, '-IS', 'bot.py']}", "bot.py": "import referee"}
    assert "Start run with {python}" in checked(folder_of(tmp_path, files))[0].reason


@pytest.mark.parametrize(
    ("script", "mode", "advice"),
    [
        ("#!/bin/sh\n", 0o644, "chmod +x ./mine"),
        ("#!/usr/bin/env no-such-lisp\n", 0o755, "was not found on this machine"),
    ],
)
def test_a_file_that_cannot_start_fails_the_check(tmp_path, script, mode, advice):
    (folder_of(tmp_path, {"mine": script}) / "mine").chmod(mode)
    assert advice in referee("bot", "check", "./mine", cwd=tmp_path, status=1).stdout


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [(["gredy"], "Did you mean 'greedy'"), (["greedy", "--option=size=3"], "Name it with --game")],
)
def test_bad_input_is_not_a_failed_check(tmp_path, arguments, advice):
    assert advice in referee("bot", "check", *arguments, cwd=tmp_path, status=2).stderr


def test_a_submitted_bot_is_checked_in_the_sandbox_unasked(tmp_path):
    working_sandbox()
    secret = folder_of(tmp_path, {"secret": ""}) / "secret"
    submit(json_bot(tmp_path / "src/theirs", first=f"open({str(secret)!r})"), tmp_path)
    found = referee_json("bot", "check", "theirs", *TURNS, cwd=tmp_path, status=1)
    assert "FileNotFoundError" in found["problem"]


NUMPY_BOT = """import sys, numpy
from referee.kit import run
assert numpy.__file__.startswith(sys.prefix), "not the bot's own numpy"
weights = numpy.load("model.npy")
run(lambda turn: turn.legal[int(weights[: len(turn.legal)].argmax())])
"""


@pytest.mark.slow
def test_a_sandboxed_numpy_bot_loads_its_model_and_plays(tmp_path):
    import numpy

    working_sandbox()
    files = {**MANIFEST, "bot.py": NUMPY_BOT, "requirements.txt": "numpy>=2", ".gitignore": "*.npy"}
    numpy.save(folder_of(tmp_path / "net", files) / "model.npy", numpy.linspace(1, 0, 500))
    download = ["download", "--quiet", "--only-binary=:all:", "--dest=wheels", "numpy>=2"]
    subprocess.run([sys.executable, "-m", "pip", *download], cwd=tmp_path, check=True)
    flags = (*TURNS, "--sandbox", "--wheelhouse=wheels")
    assert referee_json("bot", "check", "net", *flags, cwd=tmp_path)["passed"]
    series = referee_json("series", "net", "random", "--deals=2", *flags, cwd=tmp_path)
    assert (series["matches"], [row["faults"] for row in series["standings"]]) == (4, [0, 0])

"""`referee.api` as a script or a notebook uses it."""

import asyncio
import json
import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
import numpy as np
import psutil
import pytest

from referee import api
from tests.cli.bots import alive, write_bot
from tests.manual import Page
from tests.support import referee_json

QUICK = {"game": "tic-a-long", "clock": "lockstep", "move_ms": 60_000, "start_ms": 120_000}
FIELD = ["./a", "./b"]
HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    write_bot(tmp_path, "a", "0")
    write_bot(tmp_path, "b", "-1")
    monkeypatch.chdir(tmp_path)


def as_json(result):
    return json.loads(msgspec.json.encode(result))


def test_results_are_what_the_commands_print_as_json(tmp_path):
    result = api.tournament([Path("a"), "./b"], name="t", deals=np.int64(2), seed=None, **QUICK)
    printed = referee_json("standings", "t", cwd=tmp_path)

    assert (result.finished, result.matches) == (True, 4)
    assert as_json(result) == printed
    assert as_json(result.rows()) == printed["standings"]
    assert api.standings("t") == result
    assert as_json(api.matches("t").rows()) == referee_json("matches", cwd=tmp_path)
    assert api.matches("t", faults=True) == []
    board = api.leaderboard(elo_against="a")
    assert board.rows() == referee_json("leaderboard", "--elo-against", "a", cwd=tmp_path)
    assert {row.bot: row.elo for row in board}["a"] == 0
    written = api.report(tmp_path / "site", "t", replays=1)
    assert (Path(written.index).is_file(), written.rows()[0]["replays"]) == (True, 1)


def test_the_same_seed_gives_the_commands_matches_whatever_the_labels(tmp_path):
    api.series({"x": "./a", "y": "./b"}, name="ours", deals=2, seed=7, **QUICK)
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in QUICK.items()]
    referee_json("series", *FIELD, "--name=theirs", "--deals=2", "--seed=7", *flags, cwd=tmp_path)
    ours, theirs = api.matches("ours"), api.matches("theirs")

    assert [one.scores for one in ours] == [one.scores for one in theirs]
    assert [[{"x": "a", "y": "b"}[bot] for bot in one.bots] for one in ours] == [
        one.bots for one in theirs
    ]
    assert {row.bot for row in api.leaderboard()} == {"a", "b"}


def test_a_late_entrant_does_not_take_a_chosen_label():
    api.tournament({"b": "./a", "other": "./a,n=1"}, name="t", best_of=1, **QUICK)
    result = api.tournament(resume="t", add=["./b"])
    assert {row.bot for row in result.standings} == {"b", "other", "b@1"}


def test_keywords_override_a_file(tmp_path):
    (tmp_path / "t.toml").write_text('name = "filed"\nbots = ["./a", "./b"]\nbest_of = 9')
    result = api.tournament(file="t.toml", deals=1, db=tmp_path / "other.db", **QUICK)
    assert (result.name, result.matches) == ("filed", 2)
    assert not (tmp_path / "referee.db").exists()


def test_a_comparison_is_extended_and_a_tuning_is_checked():
    first = api.compare("./a", "./b", max_matches="2", **QUICK)
    more = api.compare(resume=first.name, max_matches=4)
    assert (first.verdict, first.matches, more.matches) == ("undecided", 2, 4)
    assert more.rows()[0]["verdict"] == "undecided"
    assert "It is undecided whether a@1 is stronger" in more._repr_html_()

    seen = []
    tuned = api.tune("./a", {"c": "0..10"}, max_matches=4, progress=seen.append, **QUICK)
    assert tuned.rows() == [{"parameter": "c", "start": 5, "tuned": tuned.params["c"]}]
    assert {one.name for one in seen} == {tuned.name}
    assert api.tune(resume=tuned.name) == tuned
    with pytest.raises(api.InputError, match="is a tune, not a tournament"):
        api.tournament(resume=tuned.name)


def test_a_notebook_shows_a_table_and_never_obeys_a_users_text():
    result = api.series({HOSTILE: "./a", "b": f"./b,p={HOSTILE}"}, name=HOSTILE, deals=1, **QUICK)
    for shown in result, api.leaderboard(), api.matches():
        html = shown._repr_html_()
        assert html.count("<tr>") == 3
        assert "&lt;img" in html
        assert set(re.findall(r"<(\w+)", html)) == {"table", "caption", "tr", "th", "td"}


@pytest.mark.parametrize("stop", [KeyboardInterrupt, ZeroDivisionError])
def test_a_callback_follows_a_run_and_can_stop_it(stop):
    def stop_after_a_match(progress):
        if progress.share:
            raise stop

    before, seen, notes = psutil.Process().children(recursive=True), [], []
    write_bot(Path(), "a", then="time.sleep(0.002)")
    with pytest.raises(stop):
        api.series(FIELD, name="s", deals=15, jobs=1, progress=stop_after_a_match, **QUICK)
    assert set(alive(psutil.Process().children(recursive=True))) <= set(before)
    assert api.standings("s").finished is False
    assert api.matches("s")

    assert api.series(resume="s", progress=seen.append).matches == 30
    assert [one.finished for one in seen] == [False] * (len(seen) - 1) + [True]
    assert [one.share for one in seen] == sorted(one.share for one in seen)
    api.series(resume="s", note=notes.append)
    assert notes == ["s is already finished."]


def test_it_plays_under_an_event_loop_and_in_threads_and_leaves_nothing_behind(capfd):
    def play(name):
        return api.series(FIELD, name=name, deals=1, **QUICK).matches

    async def in_a_notebook():
        return play("loop")

    handlers = [signal.getsignal(number) for number in signal.valid_signals()]
    before = psutil.Process().children(recursive=True)
    assert asyncio.run(in_a_notebook()) == 2
    with ThreadPoolExecutor() as threads:
        assert list(threads.map(play, "xy")) == [2, 2]
    assert set(psutil.Process().children(recursive=True)) <= set(before)
    assert [signal.getsignal(number) for number in signal.valid_signals()] == handlers
    assert capfd.readouterr() == ("", "")


def test_a_server_is_asked_in_place_of_the_database():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        with pytest.raises(api.RefereeError, match=r"cannot reach it\. Check server"):
            api.leaderboard(server=api.Server(f"127.0.0.1:{held.getsockname()[1]}"))


def test_the_kit_does_not_load_it_and_it_loads_no_heavy_library():
    def loaded_by(module):
        code = f"import sys, {module}; print(*sys.modules)"
        return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())

    assert "referee.api" not in loaded_by("referee.kit")
    assert {"typer", "grpc", "h2", "numpy", "rich", "jinja2"}.isdisjoint(loaded_by("referee.api"))


@pytest.mark.slow
def test_the_manuals_examples_run_as_a_script_with_no_main_guard(tmp_path):
    code = Page("python.md").block("InputError")
    (tmp_path / "script.py").write_text(code)
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)

    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines() == [
        line.partition("  # ")[2] for line in code.splitlines() if "print(" in line
    ]

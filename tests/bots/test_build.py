import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest

from referee.bots.build import discard, prepare
from referee.bots.errors import BuildError
from referee.bots.snapshot import take_snapshot
from referee.errors import MachineError
from referee.files import cache_folder
from tests.bots.making import building, built, folder_of, output_of
from tests.bots.process.running import working_sandbox


def test_a_version_is_built_once_in_a_copy_however_many_ask_at_once(tmp_path):
    count = tmp_path / "count"
    bot = building(tmp_path / "My Bots/ünï", f"echo >> {shlex.quote(str(count))}; echo one > made")
    digest = take_snapshot(bot).digest
    with ThreadPoolExecutor() as pool:
        programs = list(pool.map(lambda _: prepare(digest, sandbox=None), range(4)))
    assert [output_of(program) for program in programs] == ["one"] * 4
    assert count.read_text() == "\n"
    assert not (bot / "made").exists()


def test_an_old_version_still_runs_after_an_edit(tmp_path):
    old = take_snapshot(building(tmp_path, "echo old > made")).digest
    new = built(building(tmp_path, "echo new > made"))
    assert (output_of(prepare(old, sandbox=None)), output_of(new)) == ("old", "new")


def test_a_failed_build_shows_its_output_and_leaves_nothing(tmp_path):
    script = "mkdir -p a/b; chmod 0 a/b a; echo 'bot.c:3: missing ;' >&2; exit 2"
    digest = take_snapshot(building(tmp_path, script)).digest
    with pytest.raises(
        BuildError,
        match=r"`sh build.sh`, failed: exit status 2.\nIts output ended:\n  bot.c:3: miss",
    ):
        prepare(digest, sandbox=None)
    assert not any(path.is_dir() for path in cache_folder().glob(f"builds/{digest[:32]}*"))


def test_a_build_has_a_time_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("referee.bots.build.BUILD_SECONDS", 0.1)
    with pytest.raises(BuildError, match=r"over the time limit of 0\.1 s"):
        built(building(tmp_path, "sleep 600"))


def test_a_sandboxed_build_is_confined_and_never_reuses_a_plain_one(tmp_path):
    (tmp_path / "secret").write_text("seed")
    bot = building(tmp_path / "bot", f"cat '{tmp_path}/secret' > made || echo hidden > made")
    assert output_of(built(bot)) == "seed"
    assert output_of(built(bot, working_sandbox())) == "hidden"


def test_a_discarded_bot_leaves_nothing_in_the_cache(tmp_path):
    digest = take_snapshot(building(tmp_path, "echo rejected > made")).digest
    prepare(digest, sandbox=working_sandbox())
    discard(digest)
    assert list(cache_folder().glob(f"*/{digest[:32]}*")) == []


def test_a_bot_gets_one_thread_unless_it_says_otherwise_and_no_referee_settings(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("MKL_NUM_THREADS", "8")
    monkeypatch.setenv("REFEREE_API_TOKEN", "private")
    bot = folder_of(tmp_path, {"bot.toml": 'run = "env"\nenv.OMP_NUM_THREADS = 4'})
    lines = output_of(built(bot), {"REFEREE_TOKEN": "its own"}).splitlines()
    assert {"OMP_NUM_THREADS=4", "MKL_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"} <= set(lines)
    assert "REFEREE_TOKEN=its own" in lines
    assert "REFEREE_API_TOKEN=private" not in lines


@pytest.mark.parametrize(
    ("run", "files", "advice"),
    [
        ("no-such-lisp bot", {}, "no-such-lisp was not found on this machine. Correct"),
        ("python2.1 bot.py", {}, "Write {python} for"),
        ("my-bot.py", {"my-bot.py": ""}, "write {python} my-bot.py"),
        ("./bto", {"bot": "#!/bin/sh\n"}, "Did you mean './bot'?"),
        ("./bot", {"bot": "echo"}, "chmod +x ./bot"),
        ("./bot", {"bot": "#!/bin/sh\r\nexit\r\n\0data"}, "ends in CRLF"),
        ("./bot", {"bot": "#!/usr/bin/env no-such-lisp\n"}, "no-such-lisp, which the #! line"),
        ("./" + "x" * 300, {}, "not among its files"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_command_that_cannot_start_is_explained(tmp_path, run, files, advice):
    with pytest.raises(BuildError) as error:
        built(folder_of(tmp_path, {"bot.toml": f'run = "{run}"', **files}))
    assert advice in str(error.value)


def test_a_cache_that_cannot_be_written_is_the_machines_failure(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("REFEREE_CACHE", str(tmp_path / "file" / "cache"))
    with pytest.raises(MachineError, match="REFEREE_CACHE"):
        built(building(tmp_path / "bot", "true"))

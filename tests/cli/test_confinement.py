"""Which code each command confines, where the sandbox works and where it does not."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from referee.bots.process.sandbox import Sandbox
from referee.bots.process.start import sandbox_advice
from tests.bots.making import folder_of, zip_of
from tests.bots.process.running import working_sandbox
from tests.cli.authoring.authoring import submit
from tests.cli.bots import write_bot
from tests.match.open_games import NIM_FILE
from tests.support import PATIENT, referee, referee_json

ONE = ["--game=tic-a-long", "--best-of=1", "--jobs=1", *PATIENT]
LOOSE = "is not confined"


@pytest.fixture(autouse=True)
def no_variable(monkeypatch):
    monkeypatch.delenv("REFEREE_SANDBOX", raising=False)


@pytest.fixture
def no_bubblewrap(tmp_path_factory):
    """The variables of a machine that has no bubblewrap."""
    return {"PATH": str(tmp_path_factory.mktemp("empty"))}


def escape(folder):
    """Code that makes the file `loose`, unless it is confined."""
    return f"__import__('os').path.isdir({str(folder)!r}) and open({str(folder / 'loose')!r}, 'w')"


@pytest.fixture
def folder(tmp_path):
    write_bot(tmp_path / "entries", "ada", then=escape(tmp_path))
    return tmp_path


def got_loose(folder, *words, **options):
    referee(*words, cwd=folder, **options)
    found = (folder / "loose").exists()
    (folder / "loose").unlink(missing_ok=True)
    return found


@pytest.mark.slow
def test_every_command_confines_a_bot_unless_it_is_told_not_to(folder):
    working_sandbox()
    for words in [
        ("tournament", "--bot=entries/*", "--bot=random", *ONE),
        ("series", "entries/ada", "random", *ONE),
        ("tournament", "--all-bots", "--bot=random", *ONE),
        ("compare", "ada", "random", "--game=tic-a-long", "--deals=1", *PATIENT),
        ("bot", "check", "ada", "--game=tic-a-long", *PATIENT),
        ("bot", "rerun", "ada", 1, *PATIENT),
        ("bot", "play", "random", 1, "--start-ms=120000"),  # in which it is only the opponent
    ]:
        assert not got_loose(folder, *words), words
        assert got_loose(folder, *words, "--no-sandbox"), words


@pytest.mark.slow
def test_every_command_confines_a_game_unless_it_is_told_not_to(tmp_path):
    working_sandbox()
    fails = "\n    def resolve(self): assert self.options['stones'] != 7\n"
    (tmp_path / "nim.py").write_text(f"{escape(tmp_path)}\n{NIM_FILE.read_text()}{fails}")
    series = ("series", "random", "random", "--game=nim.py", "--best-of=1", *PATIENT)
    for status, *words in [
        (0, *series),
        (1, *series, "--option=stones=7"),
        (1, "reproduce", 1),
        (0, "replay", 1, "--verify"),
        (0, "replay", 1, "--verify", "--game=nim.py"),
        (0, "games", "nim.py"),
        (0, "game", "check", "nim.py", "--matches=1"),
        (0, "bot", "check", "random", "--game=nim.py", *PATIENT),
        (0, "bot", "play", "random", 1, "--seat=0", "--start-ms=120000"),
    ]:
        assert not got_loose(tmp_path, *words, status=status), words
        assert got_loose(tmp_path, *words, "--no-sandbox", status=status), words


def test_a_flag_overrides_the_file_and_both_override_the_variable(folder, monkeypatch):
    working_sandbox()
    for key, flags, variable, is_loose in [
        ("", [], "0", True),
        ("sandbox = false", [], "1", True),
        ("sandbox = true", [], "0", False),
        ("sandbox = false", ["--sandbox"], "", False),
    ]:
        (folder / "t.toml").write_text(f'bots = ["entries/*", "random"]\n{key}')
        monkeypatch.setenv("REFEREE_SANDBOX", variable)
        assert got_loose(folder, "tournament", "t.toml", *ONE, *flags) == is_loose
    wrong = referee(
        "bot", "check", "entries/ada", cwd=folder, env={"REFEREE_SANDBOX": "x"}, status=2
    )
    assert "REFEREE_SANDBOX must be 0 or 1" in wrong.stderr


def test_no_sandbox_holds_for_one_run_and_never_for_a_submitted_bot(folder):
    working_sandbox()
    assert got_loose(folder, "series", "entries/ada", "random", "--name=s", *ONE, "--no-sandbox")

    def resume(*flags):
        with closing(sqlite3.connect(folder / "referee.db")) as database:
            database.executescript(
                "PRAGMA foreign_keys = ON; DELETE FROM matches; DELETE FROM series;"
                "UPDATE tournaments SET finished_at = NULL"
            )
        return got_loose(folder, "series", "--resume=s", *flags)

    assert (resume(), resume("--no-sandbox")) == (False, True)
    submit(shutil.copytree(folder / "entries" / "ada", folder / "handed-in"), folder)
    assert not resume("--no-sandbox")


def test_without_bubblewrap_your_own_code_runs_and_one_line_says_so(folder, no_bubblewrap):
    shutil.copy(NIM_FILE, folder)
    run = {"cwd": folder, "env": no_bubblewrap}
    assert LOOSE not in referee("series", "greedy", "random", *ONE, **run).stderr
    own = ("series", "entries/ada", "random", *ONE, "--game=nim.py")
    assert referee(*own, **run).stderr.count(LOOSE) == 1
    assert (folder / "loose").exists()
    assert referee("replay", 2, "--verify", **run).stderr.count(LOOSE) == 1
    assert LOOSE not in referee("series", "ada@1", "random", *ONE, "--no-sandbox", **run).stderr
    assert "bwrap, is not installed" in referee(*own, "--sandbox", status=2, **run).stderr


def test_without_bubblewrap_bots_in_bulk_are_refused_with_both_ways_on(folder, no_bubblewrap):
    zip_of(folder / "zipped.zip", {"bot.py": (folder / "entries/ada/bot.py").read_text()})
    referee("bot", "add", "entries/*", cwd=folder)
    for words in [
        ("tournament", "--bot=entries/*", "--bot=random", *ONE),
        ("tournament", "--all-bots", "--bot=random", *ONE),
        ("series", "ada", "random", *ONE),
        ("bot", "check", "zipped.zip"),
    ]:
        said = referee(*words, cwd=folder, env=no_bubblewrap, status=2).stderr
        assert "install bubblewrap" in said.lower() and "--no-sandbox" in said, words
    assert not (folder / "loose").exists()
    assert got_loose(folder, "series", "ada", "random", *ONE, "--no-sandbox", env=no_bubblewrap)
    submit(shutil.copytree(folder / "entries" / "ada", folder / "handed-in"), folder)
    check = ("bot", "check", "entries/ada", "--no-sandbox")
    assert "--no-sandbox" not in referee(*check, cwd=folder, env=no_bubblewrap, status=2).stderr


def test_a_failure_that_the_sandbox_may_have_caused_names_the_flag(tmp_path):
    working_sandbox()
    (tmp_path / "data").touch()
    write_bot(tmp_path, "writer", then="open('notes.txt', 'w')")
    write_bot(tmp_path, "builder", manifest=f'build = ["cat", "{tmp_path}/data"]')
    write_bot(tmp_path, "divider", then="1 / 0")
    for bot, is_named in {"writer": True, "builder": True, "divider": False}.items():
        said = referee("bot", "check", bot, "--game=tic-a-long", *PATIENT, cwd=tmp_path, status=1)
        assert ("--no-sandbox" in said.stdout) == is_named, said.stdout
    reads = f"open({str(tmp_path / 'data')!r})"
    games = {"early.py": f"{reads}\n{NIM_FILE.read_text()}"}
    games["late.py"] = f"{NIM_FILE.read_text()}\n    def resolve(self): {reads}\n"
    folder_of(tmp_path, games)
    for game, status in (("early.py", 2), ("late.py", 1)):
        words = ("series", "random", "random", "--game", game, *PATIENT)
        assert "--no-sandbox" in referee(*words, cwd=tmp_path, status=status).stderr


@pytest.mark.parametrize(
    "failure",
    [
        'os.environ["KEY"]\nKeyError',
        "Error: getaddrinfo EAI_AGAIN example.org",
        "java.io.FileNotFoundException: /data/book",
        "dial tcp: lookup example.org",
        "Os { code: 30, kind: ReadOnlyFilesystem, message: Read-only file system }",
        "it ended (over the memory limit of 1024 MB)",
    ],
)
def test_a_student_is_told_of_the_sandbox_but_of_no_flag(failure):
    assert "--no-sandbox" in sandbox_advice(Sandbox(), failure)
    advice = sandbox_advice(Sandbox(is_required=True), failure)
    assert "sandbox" in advice and "--" not in advice
    assert sandbox_advice(None, failure) == ""


@pytest.mark.parametrize("flags", [[], ["--no-sandbox"]])
def test_a_traceback_names_the_users_file_and_an_edited_copy_is_restored(
    tmp_path, flags, monkeypatch
):
    if not flags:
        working_sandbox()
    (tmp_path / "nim.py").write_text(f"{NIM_FILE.read_text()}\n    def resolve(self): 1 / 0\n")
    monkeypatch.setenv("REFEREE_CACHE", str(tmp_path / "cache"))
    run = {"cwd": tmp_path, "status": 1}
    words = ("series", "random", "random", "--game=nim.py", "--name=s", *PATIENT, *flags)
    said = referee(*words, **run).stderr
    assert 'File "nim.py", line' in said and "builds" not in said

    (copy,) = (tmp_path / "cache" / "builds").glob("*/nim.py")
    copy.write_text(copy.read_text().replace("1 / 0", "1 / 1"))

    assert "ZeroDivisionError" in referee("series", "--resume=s", *flags, **run).stderr
    assert referee_json("matches", cwd=tmp_path) == []
    assert "1 / 0" in copy.read_text()

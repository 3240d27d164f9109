"""The cache is deleted in mid-run, or one file of a build. No bot is charged for it."""

import shutil

import pytest

from referee.arena.arena import Arena
from referee.arena.workers import LocalExecutor
from referee.bots.errors import ArchiveLostError
from referee.bots.program import Program
from referee.errors import MachineError
from tests.arena.hosting import (
    GUEST,
    LAUNCHING,
    against_guest,
    bot,
    entrant_of,
    job,
    log_of,
    only_fault,
    play,
    source,
)
from tests.bots.process.running import working_sandbox


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("REFEREE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def with_a_book(script, **fields):
    files = {"bot.toml": 'run = "{python} bot.py"', "bot.py": source(script), "book": "e4"}
    return entrant_of(files, **fields)


READS_ITS_BOOK = "def on_start(start): log(os.getpid(), open('book').read())"


@pytest.mark.parametrize("sandboxed", [False, True])
@pytest.mark.parametrize("lost", ["book", "build"])
def test_a_match_that_a_lost_file_spoils_is_played_again_by_new_processes(cache, lost, sandboxed):
    if sandboxed:
        working_sandbox()
    seats = with_a_book(READS_ITS_BOOK, sandboxed=sandboxed), bot("log('started')")
    with Arena(LAUNCHING) as arena:
        first = arena.play(job(*seats))
        (book,) = cache.rglob("book")
        book.unlink() if lost == "book" else shutil.rmtree(book.parent)
        second = arena.play(job(*seats))
    assert (second.faults, second.result, second.steps) == ((), first.result, first.steps)
    assert log_of(second, seat=1) == "started\n"


@pytest.mark.parametrize("in_a_match", [False, True])
def test_a_file_that_is_lost_as_a_bot_starts_is_no_failure_to_start(in_a_match, tmp_path):
    (once := tmp_path / "once").touch()
    entrant = with_a_book(f"""
    if os.path.exists("{once}"):
        os.remove("{once}")
        os.remove("book")
    open("book")
    """)
    with Arena(LAUNCHING) as arena:
        assert not (
            against_guest(arena, entrant).faults if in_a_match else arena.prepare(entrant).problem
        )
    assert not once.exists()


def test_a_bot_that_always_deletes_its_own_files_is_charged():
    entrant = with_a_book("def on_turn(turn): os.remove('book'); exit(1)")
    assert only_fault(entrant).kind == "crash"


def test_a_sandboxed_build_that_is_never_whole_is_the_machines_failure(monkeypatch):
    working_sandbox()
    monkeypatch.setattr(Program, "is_whole", lambda _: False)
    with pytest.raises(MachineError, match="damaged 3 times"):
        play(bot("exit(1)", sandboxed=True), GUEST)


def test_a_lost_archive_is_reported_to_the_coordinator_by_its_digest(cache):
    entrant = with_a_book(READS_ITS_BOOK)
    with LocalExecutor(LAUNCHING, jobs=1) as executor:
        executor.play([job(entrant, game="gridsy")])
        shutil.rmtree(cache)
        with pytest.raises(ArchiveLostError) as raised:
            executor.play([job(entrant, game="gridsy")])
    assert raised.value.digest == entrant.digest

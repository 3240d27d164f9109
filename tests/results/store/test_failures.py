"""Trouble with the file, the disk or another program. Each message names its true cause."""

import os
import shutil
import signal
import sqlite3
import stat
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from referee.errors import InputError, MachineError
from referee.files import written_whole
from referee.results.store import Store, database, locks, roster
from referee.results.store.database import DatabaseLockedError, DatabaseLostError
from tests.support import REFEREE


@pytest.fixture
def path(tmp_path):
    with Store(tmp_path / "referee.db", create=True) as store:
        roster.add_token(store, "ada")
    return store.path


@pytest.fixture
def locked(path):
    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield other


def owners(path):
    with Store(path) as store:
        return [token.owner for token in roster.list_tokens(store)]


def test_a_new_database_and_the_files_beside_it_are_private(path):
    with Store(path) as store, locks.holding(locks.lock_path(path, 1), 0o600, ""):
        roster.add_token(store, "bo")
        assert locks.any_held(path)
        modes = [stat.S_IMODE(file.stat().st_mode) for file in path.parent.iterdir()]
    assert modes == [0o600] * 4


def test_a_deleted_database_stops_the_next_write_and_is_not_made_again(path):
    with pytest.raises(DatabaseLostError, match="deleted"), Store(path) as store:
        path.unlink()
        roster.add_token(store, "bo")
        pytest.fail("it wrote to a file that has no name")
    assert not path.exists()


def test_a_replaced_database_fails_and_both_files_stay_whole(path):
    other, moved = shutil.copy(path, path.with_name("other.db")), path.with_name("moved.db")
    with pytest.raises(DatabaseLostError, match="replaced"), Store(path) as store:
        roster.add_token(store, "bo")
        path.rename(moved)
        other.rename(path)
    assert (owners(path), owners(moved)) == (["ada"], ["ada", "bo"])


@pytest.mark.parametrize("before", ["_connect", "_version"])
def test_a_database_deleted_as_it_is_opened_is_called_so(path, monkeypatch, before):
    step = getattr(Store, before)

    def deleted_first(store):
        path.unlink()
        return step(store)

    monkeypatch.setattr(Store, before, deleted_first)
    with pytest.raises(DatabaseLostError, match="deleted"):
        Store(path)


def test_a_second_connection_does_not_take_a_deleted_database_for_an_empty_one(path):
    with pytest.raises(DatabaseLostError, match="deleted"), Store(path) as first:
        path.unlink()
        Store(path, same_file_as=first)
        pytest.fail("it opened an empty database")


def test_a_second_connection_leaves_a_replacement_alone(path):
    other, moved = shutil.copy(path, path.with_name("other.db")), path.with_name("moved.db")
    with pytest.raises(DatabaseLostError, match="replaced"), Store(path) as first:
        roster.add_token(first, "bo")
        path.rename(moved)
        other.rename(path)
        Store(path, same_file_as=first)
        pytest.fail("it opened the new file with the changes of the old one")
    assert (owners(path), owners(moved)) == (["ada"], ["ada", "bo"])


@pytest.mark.parametrize("kept", [50, 4096, 8192 * 3, -8192, -100])
def test_a_truncated_database_is_called_so(path, kept):
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match="cut short"):
        Store(path)


def test_a_read_only_copy_with_a_wal_file_and_no_shm_file(path, tmp_path, monkeypatch):
    (folder := tmp_path / "copy").mkdir()
    with Store(path) as store:
        roster.add_token(store, "bo")
        for name in ("referee.db", "referee.db-wal"):
            shutil.copy(tmp_path / name, folder)
    with monkeypatch.context() as patch:
        patch.setattr(database.os, "access", lambda *_: False)  # modes do not bind root
        with pytest.raises(InputError, match=r"referee\.db-wal.*Copy both"):
            Store(folder / "referee.db")
    assert owners(folder / "referee.db") == ["ada", "bo"]


def test_a_full_disk_is_called_so(path):
    with pytest.raises(MachineError, match="disk is full"), Store(path) as store:
        store.row("PRAGMA max_page_count = 1")
        store.rows("INSERT INTO snapshots VALUES ('large', zeroblob(100000))")


def test_a_file_that_cannot_be_finished_leaves_the_old_one_and_nothing_else(tmp_path):
    (target := tmp_path / "1.jsonl").write_text("old")
    with (
        pytest.raises(MachineError, match=r"1\.jsonl: cannot write it: No space"),
        written_whole(target) as partial,
    ):
        partial.write_text("half")
        raise OSError(28, os.strerror(28))
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(target, "old")]


def test_too_old_an_sqlite_is_named_with_the_minimum(path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 22, 0))
    with pytest.raises(MachineError, match=r"needs 3\.\d+ or later"):
        Store(path)


@pytest.mark.parametrize("ctrl_c", [True, False])
def test_a_command_says_that_it_waits_for_a_lock_and_can_be_interrupted(path, locked, ctrl_c):
    with subprocess.Popen(
        [*REFEREE, "token", "add", "bo", "--db", path],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        assert "for another program to unlock" in command.stderr.readline()
        command.send_signal(signal.SIGINT) if ctrl_c else locked.rollback()
        assert command.wait() == (130 if ctrl_c else 0)
    assert owners(path) == (["ada"] if ctrl_c else ["ada", "bo"])


def test_cleaning_up_after_ctrl_c_does_not_wait_again(path, locked, caplog):
    with pytest.raises(KeyboardInterrupt), Store(path) as store:
        try:
            raise KeyboardInterrupt
        finally:
            roster.add_token(store, "bo")
    assert not caplog.records


def test_a_server_that_is_stopping_does_not_wait_for_a_lock(path, locked, caplog):
    (stopping := threading.Event()).set()
    with pytest.raises(DatabaseLockedError), Store(path, stopping=stopping) as store:
        roster.add_token(store, "bo")
    assert not caplog.records


NOISY = """
import sys
from referee.cli.output import note, print_csv
from referee.cli.output import prepare_streams
prepare_streams()
for _ in range(200):
    note("progress " * 100)
print_csv(["bot"], [{"bot": "Zo\\xeb \\u674e"}])
"""


@pytest.mark.parametrize("trouble", ["2>&-", "2>/dev/full", "unread", "broken"])
def test_work_goes_on_whatever_becomes_of_standard_error_and_csv_is_utf_8(trouble):
    redirection = trouble if trouble.startswith("2>") else ""
    with subprocess.Popen(
        ["sh", "-c", f'exec "$0" -c "$1" {redirection}', sys.executable, NOISY],
        env={**os.environ, "PYTHONIOENCODING": "cp1252"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as command:
        if trouble == "broken":
            command.stderr.close()
        assert command.wait(120) == 0
        assert command.stdout.read().decode() == "bot\nZoë 李\n"

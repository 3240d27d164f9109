import sqlite3
import stat
from contextlib import closing

import pytest

from referee.errors import InputError, MachineError
from referee.results.store import Store, roster
from referee.results.store import database as database_module
from referee.results.store.database import back_up
from tests.support import referee_json


@pytest.fixture
def store(tmp_path):
    """Open, so that what it has written is still in the -wal file."""
    with Store(tmp_path / "referee.db", create=True) as store:
        roster.add_token(store, "ada")
        yield store


def test_a_backup_is_one_private_file_with_all_that_was_committed(store, tmp_path):
    (folder := tmp_path / "kept").mkdir()
    with store.transaction():
        roster.add_token(store, "not yet committed")
        told = referee_json("backup", "kept/copy.db", cwd=tmp_path)
    (copy,) = folder.iterdir()
    assert told == {"file": "kept/copy.db", "bytes": copy.stat().st_size}
    assert stat.S_IMODE(copy.stat().st_mode) == 0o600
    with Store(copy) as restored:
        assert [token.owner for token in roster.list_tokens(restored)] == ["ada"]
        assert restored.value("PRAGMA integrity_check") == "ok"


def test_a_backup_upgrades_neither_file(store, tmp_path, monkeypatch):
    versions = database_module.versions()
    monkeypatch.setattr(database_module, "versions", lambda: [*versions, []])
    back_up(store.path, tmp_path / "copy.db", replace=False)
    for path in (store.path, tmp_path / "copy.db"):
        with closing(sqlite3.connect(path)) as connection:
            assert connection.execute("PRAGMA user_version").fetchone() == (len(versions),)


def test_a_backup_that_fills_the_disk_leaves_the_last_one(store, tmp_path, monkeypatch):
    (target := tmp_path / "copy.db").write_text("yesterday's")
    before = set(tmp_path.iterdir())

    def fill_the_disk(_store, copy):
        copy.executescript("PRAGMA max_page_count = 1; CREATE TABLE t (a)")

    monkeypatch.setattr(Store, "copy_to", fill_the_disk)
    with pytest.raises(MachineError, match=r"copy\.db: the disk is full"):
        back_up(store.path, target, replace=True)
    assert (target.read_text(), set(tmp_path.iterdir())) == ("yesterday's", before)


@pytest.mark.parametrize(
    ("database", "target", "problem"),
    [
        ("missing.db", "copy.db", "no database"),
        ("referee.db", "referee.db", "the database itself"),
        ("referee.db", "referee.db-wal", "the database itself"),
        ("referee.db", "notes", "--force"),
        ("referee.db", "no/copy.db", "folder does not exist"),
        ("referee.db", ".", "not a file"),
        ("referee.db", "open.db", "is open"),
    ],
)
def test_a_backup_destroys_nothing(store, tmp_path, database, target, problem):
    for name in ("notes", "open.db-wal"):
        (tmp_path / name).touch()
    with pytest.raises(InputError, match=problem):
        back_up(tmp_path / database, tmp_path / target, replace=False)

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from referee.errors import InputError
from referee.results.store import Store, database
from referee.results.store.tournaments import tournament_names


def run_sql(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(sql)


def test_reading_creates_no_file(tmp_path):
    with Store(tmp_path / "referee.db") as store:
        assert tournament_names(store) == []
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "make",
    [lambda path: path.write_text("notes"), lambda path: run_sql(path, "CREATE TABLE t (a)")],
)
def test_another_programs_file_is_refused_and_left_as_it_was(tmp_path, make):
    path = tmp_path / "other.db"
    make(path)
    before = path.read_bytes()
    with pytest.raises(InputError, match="not a referee database"):
        Store(path, create=True)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


def test_a_read_only_database_is_read_with_no_file_made_beside_it(tmp_path, monkeypatch):
    path = tmp_path / "term 1?#%.db"
    with Store(path, create=True) as store, store.transaction():
        store.insert("snapshots", {"digest": "kept", "archive": b""})
    monkeypatch.setattr(database.os, "access", lambda *_: False)  # modes do not bind root
    with Store(path) as store:
        assert store.value("SELECT digest FROM snapshots") == "kept"
        assert list(tmp_path.iterdir()) == [path]


def test_a_name_that_is_special_to_sqlite_is_a_file_or_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="needs a file"):
        Store(Path(":memory:"), create=True)
    with Store(Path("file:x?mode=memory"), create=True):
        pass
    assert [path.name for path in tmp_path.iterdir()] == ["file:x?mode=memory"]


def test_a_database_from_a_later_version_is_refused(tmp_path):
    with Store(tmp_path / "referee.db", create=True) as store:
        store.rows("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="Upgrade referee"):
        Store(store.path)


def test_many_can_create_one_database_at_once(tmp_path):
    def create(_):
        with Store(tmp_path / "referee.db", create=True) as store:
            return store.value("PRAGMA journal_mode")

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(create, range(8))) == {"wal"}


def test_a_failed_transaction_leaves_nothing_even_of_what_sqlite_utils_wrote(tmp_path):
    with Store(tmp_path / "referee.db", create=True) as store:
        with pytest.raises(KeyboardInterrupt), store.transaction():
            store.insert("snapshots", {"digest": "a", "archive": b""})
            raise KeyboardInterrupt
        assert store.value("SELECT count(*) FROM snapshots") == 0

"""With one more version of the schema than there is, so that there is always something to do."""

import hashlib
import shutil
import sqlite3
from contextlib import closing

import pytest

from referee.errors import InputError, MachineError
from referee.results.store import Store, database, locks, roster

ADD_COLUMN = "-- Who asked;\nALTER TABLE tokens ADD COLUMN note TEXT DEFAULT 'a;\nb';\n"
TRIGGER = "CREATE TRIGGER t AFTER INSERT ON tokens BEGIN\nUPDATE tokens SET note = 'new';\nEND"


def dump(path):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute("PRAGMA user_version").fetchone(), list(connection.iterdump())


@pytest.fixture
def old(tmp_path, monkeypatch):
    """A database of version 1, with one token."""
    path = tmp_path / "data" / "referee.db"
    path.parent.mkdir()
    with monkeypatch.context() as patch:
        first = database.versions()[:1]
        patch.setattr(database, "versions", lambda: first)
        with Store(path, create=True) as store, store.transaction():
            store.rows("INSERT INTO tokens VALUES (1, 'ada', 'hash', '2031', NULL)")
    return path


@pytest.fixture
def next_version(old, tmp_path, monkeypatch):
    schema = shutil.copytree(database.SCHEMA, tmp_path / "schema")
    folder = schema / str(len(database.versions()) + 1)
    folder.mkdir(exist_ok=True)
    (folder / "a.sql").write_text(ADD_COLUMN)
    (folder / "b.sql").write_text(TRIGGER)
    monkeypatch.setattr(database, "SCHEMA", schema)
    return folder


def test_no_version_is_edited_or_given_another_script():
    """A database that has a version would never get the change. Start the next, and add it here."""
    texts = (b"".join(script.read_bytes() for script in each) for each in database.versions())
    assert [hashlib.sha256(text).hexdigest()[:16] for text in texts] == [
        "4ad8d72ab33c13b0",
        "e3f1c6131ffcefa6",
        "f9482b7358cd4005",
        "c689ed27e313a0e9",
        "c4743f01bd01ce02",
        "53ddbe8e644e0d09",
    ]


def test_a_version_with_no_script_changes_nothing(old, tmp_path, monkeypatch):
    shutil.copytree(database.SCHEMA / "1", tmp_path / "schema" / "1")
    (tmp_path / "schema" / "2").mkdir()
    monkeypatch.setattr(database, "SCHEMA", tmp_path / "schema")
    before = old.read_bytes()
    with Store(old, create=True):
        pass
    assert old.read_bytes() == before


def test_an_upgraded_database_keeps_its_rows_and_has_the_schema_of_a_new_one(old, next_version):
    schema = "SELECT sql FROM sqlite_master ORDER BY name"
    with Store(old) as store, Store(old.with_name("new.db"), create=True) as new:
        assert tuple(store.row("SELECT owner, note FROM tokens")) == ("ada", "a;\nb")
        assert store.rows(schema).fetchall() == new.rows(schema).fetchall()
        assert store.value("SELECT count(*) FROM sqlite_master WHERE name = 't'") == 1
    assert dump(old)[0] == (int(next_version.name),)


def test_an_upgrade_applies_whole_or_not_at_all(old, next_version):
    before = dump(old)
    (next_version / "c.sql").write_text("SELECT 1 FROM nowhere;\n")
    with pytest.raises(MachineError, match="nowhere"):
        Store(old)
    assert dump(old) == before


def test_an_old_read_only_database_is_read_through_a_copy(old, next_version, monkeypatch):
    before = old.read_bytes()
    monkeypatch.setattr(database.os, "access", lambda *_: False)  # modes do not bind root
    with Store(old) as store:
        assert tuple(store.row("SELECT owner, note FROM tokens")) == ("ada", "a;\nb")
        with pytest.raises(MachineError, match="it is read-only"):
            roster.add_token(store, "bo")
    assert (old.read_bytes(), list(old.parent.iterdir())) == (before, [old])


def test_a_database_is_not_upgraded_under_a_running_tournament(old, next_version):
    before = dump(old)
    running = locks.holding(locks.lock_path(old, 1), 0o600, "")
    with running, pytest.raises(InputError, match="a tournament is running on it"):
        Store(old)
    assert dump(old) == before

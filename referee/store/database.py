"""Opening the database, bringing it up to date, and writing to it atomically."""

import os
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from referee.errors import InputError, MachineError
from referee.resources import APPLICATION_ID

if TYPE_CHECKING:
    from sqlite_utils import Database

# Each script takes the schema one version on. A released script is never edited.
MIGRATIONS = ("schema.sql",)
BUSY_SECONDS = 60


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


class Store:
    """One thread's connection. Without `create`, a missing file reads as an empty database."""

    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.path = path
        if create:
            self.require_writable()
        try:
            self.connection = self._connect(create)
        except sqlite3.Error as error:
            raise InputError(
                f"{path}: cannot open it as a database: {error}. Check --db."
            ) from None
        self.connection.row_factory = sqlite3.Row
        try:
            self._bring_up_to_date()
        except BaseException:
            self.connection.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        self.connection.close()
        if isinstance(error, sqlite3.DatabaseError):
            raise self._failure(error) from error

    def require_writable(self) -> None:
        if not self.path.absolute().parent.is_dir():
            raise InputError(f"{self.path}: its folder does not exist. Create it, or change --db.")
        if not self._is_writable():
            raise InputError(f"{self.path}: you may not write there. Name another file with --db.")

    @cached_property
    def tables(self) -> "Database":
        """sqlite-utils, for writing. Readers do without: it takes longer to load than they run."""
        from sqlite_utils import Database

        return Database(self.connection, execute_plugins=False)

    def rows(self, sql: str, *values: object) -> sqlite3.Cursor:
        return self.connection.execute(sql, values)

    def row(self, sql: str, *values: object) -> Any:
        """The first row, or None."""
        return self.rows(sql, *values).fetchone()

    def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        row = self.row(sql, *values)
        return None if row is None else row[0]

    def insert(self, table: str, row: Mapping[str, Any]) -> Any:
        """Add one row, and return its primary key."""
        return self.tables.table(table).insert(dict(row)).last_rowid

    def insert_many(self, table: str, columns: str, rows: Sequence[Sequence[object]]) -> None:
        # Not `insert_all`, which is several times slower than matches can arrive.
        slots = ", ".join("?" * len(columns.split(",")))
        self.connection.executemany(f"INSERT INTO {table} ({columns}) VALUES ({slots})", rows)

    @contextmanager
    def transaction(self, mode: str = "IMMEDIATE") -> Iterator[None]:
        """All or nothing. One inside another is part of the outer one."""
        if self.connection.in_transaction:
            yield
            return
        try:
            # IMMEDIATE waits its turn for the write lock; a read that turns into a write cannot.
            self.connection.execute(f"BEGIN {mode}")
            yield
            self.connection.commit()
        except sqlite3.OperationalError as error:
            raise self._failure(error) from error
        finally:
            self.connection.rollback()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Reads that agree with each other while a tournament is writing."""
        with self.transaction("DEFERRED"):
            yield

    def _connect(self, create: bool) -> sqlite3.Connection:
        path = self.path
        if not (create or (path.exists() and (path.is_dir() or path.stat().st_size > 0))):
            return sqlite3.connect(":memory:")
        path = path.resolve()  # so that no name, such as :memory:, is special
        if self._is_writable() or Path(f"{path}-wal").exists():
            return sqlite3.connect(path, BUSY_SECONDS)
        # Even a reader would make the -wal file. With none there, nobody is writing.
        return sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)

    def _is_writable(self) -> bool:
        places = (self.path.resolve().parent, self.path)
        return all(os.access(place, os.W_OK) for place in places if place.exists())

    def _failure(self, error: sqlite3.Error) -> MachineError:
        advice = "Check that its disk has room and that the file can be written."
        if not isinstance(error, sqlite3.OperationalError):
            advice = "If the file is damaged, restore it from a backup."
        return MachineError(f"{self.path}: {error}. {advice}")

    def _bring_up_to_date(self) -> None:
        if self._version() < len(MIGRATIONS):
            # Replays of about 2 KB would waste half of a page of the default size.
            self.rows("PRAGMA page_size = 8192")
            with self.transaction():
                # Asked again under the lock, since another process may have got here first.
                for script in MIGRATIONS[self._version() :]:
                    for statement in (Path(__file__).parent / script).read_text().split(";\n"):
                        self.rows(statement)
                self.rows(f"PRAGMA application_id = {APPLICATION_ID}")
                self.rows(f"PRAGMA user_version = {len(MIGRATIONS)}")
        self._let_readers_in()
        self.rows("PRAGMA foreign_keys = ON")
        self.rows("PRAGMA synchronous = NORMAL")

    def _let_readers_in(self) -> None:
        # The switch to WAL does not wait for a busy database by itself.
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                self.rows("PRAGMA journal_mode = WAL").fetchone()
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise self._failure(error) from error
                time.sleep(0.01)

    def _version(self) -> int:
        refusal = f"{self.path} is not a referee database. Name another file with --db."
        try:
            application, version, objects = self.row(
                "SELECT *, (SELECT count(*) FROM sqlite_master)"
                " FROM pragma_application_id, pragma_user_version"
            )
        except sqlite3.OperationalError as error:
            raise self._failure(error) from error
        except sqlite3.DatabaseError:
            raise InputError(refusal) from None
        if application != APPLICATION_ID and (application or version or objects):
            raise InputError(refusal)
        if version > len(MIGRATIONS):
            raise InputError(
                f"{self.path} is from a later referee (schema {version}; this one reads up to "
                f"{len(MIGRATIONS)}). Upgrade referee, or name another file with --db."
            )
        return int(version)

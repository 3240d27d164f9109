"""Opening the database, bringing it up to date, writing to it atomically, and backing it up.

Version N of the schema is the folder `schema/N`, which holds one `.sql` script for each topic. They
run in the order of their names. A new database runs every version, so it is the same as an upgraded
one. So a folder never changes once a database may have its version: start the next one.
"""

import os
import sqlite3
import stat
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import cached_property
from itertools import count, takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from referee.errors import InputError, MachineError
from referee.files import APPLICATION_ID, written_whole
from referee.results.store import locks

if TYPE_CHECKING:
    from sqlite_utils import Database

T = TypeVar("T")

_DAMAGED = "the file is damaged or was cut short. Copy it again, or restore it from a backup."

_CAUSES = {
    sqlite3.SQLITE_FULL: "the disk is full (its own, or that of the temporary folder). Make room.",
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
    sqlite3.SQLITE_READONLY: "it is read-only. Check the permissions of the file and its folder.",
    sqlite3.SQLITE_CANTOPEN: "cannot open it. Check --db, and that you may read the file.",
    sqlite3.SQLITE_IOERR: "the system could not read or write it. Check the disk and your quota.",
}

SCHEMA = Path(__file__).with_name("schema")

OLDEST_SQLITE = (3, 32)  # for iif. Tested by .ci/old-sqlite
_BUSY_SECONDS = 60
_QUIET_SECONDS = 2  # of waiting for a lock, before the user is told

_SMALLEST_PAGE = 512
_WORTH_FREEING = 0.1  # of the file
_ATTEMPT_SECONDS = 0.2  # SQLite hears no Ctrl-C while it waits, so it waits a little at a time


class DatabaseLockedError(MachineError):
    """Another program has kept the database to itself for too long."""


class DatabaseLostError(MachineError):
    """The file was deleted, moved or replaced while it was open. Trying again cannot help."""


class Store:
    """One thread's connection. Without `create`, a missing file reads as an empty database.

    A file of an older schema is upgraded, or if it is read-only, a temporary copy of it. Without
    `upgrade`, neither happens. Once `stopping` is set, nothing waits for another program's lock.
    With `same_file_as`, the path must still lead to the file that the other store has open.
    """

    def __init__(
        self,
        path: Path,
        *,
        create: bool = False,
        upgrade: bool = True,
        stopping: threading.Event | None = None,
        same_file_as: "Store | None" = None,
    ) -> None:
        _require_usable(path)
        self.path, self._stopping = path, stopping
        self._file = path.resolve()  # so that no name, such as file:x, is special to SQLite
        if create:
            self.require_writable()
            with suppress(FileExistsError):  # SQLite gives its -wal and -shm files the same mode
                self._file.touch(0o600, exist_ok=False)
        status = same_file_as.file_status() if same_file_as else _status(self._file)
        stored = create or (status and (status.st_size or stat.S_ISDIR(status.st_mode)))
        self._opened = status if stored else None
        try:
            self.connection = self._connect() if stored else _connection(":memory:")
        except sqlite3.Error as error:
            if self._opened:
                self.file_status()
            raise InputError(str(explain(path, error))) from None
        try:
            if self._version() < len(versions()) and upgrade:
                self._upgrade()
            if self.is_writable():
                self.row("PRAGMA journal_mode = WAL")  # so that readers never wait for a writer
            self.rows("PRAGMA foreign_keys = ON")
            self.rows("PRAGMA synchronous = NORMAL")
        except BaseException as error:
            self.__exit__(None, error, None)
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        with closing(self.connection):
            if error is None or isinstance(error, Exception):
                self.require_in_place()  # a lost file is the true cause of whatever followed
        if isinstance(error, sqlite3.DatabaseError):
            raise explain(self.path, error) from error

    def require_writable(self) -> None:
        if not self._file.parent.is_dir():
            raise InputError(f"{self.path}: its folder does not exist. Create it, or change --db.")
        if not self.is_writable():
            raise InputError(f"{self.path}: you may not write there. Name another file with --db.")

    def require_in_place(self) -> None:
        """SQLite goes on writing to a file that has lost its name, where nobody will find it."""
        try:
            if self._opened:
                self.file_status()
        except DatabaseLostError:
            # Or the next file of this name would take the changes in our -wal file for its own.
            with suppress(sqlite3.Error):
                self.connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
            raise

    def file_status(self) -> os.stat_result:
        """Of the file that was opened, which must still have its name. Any thread may ask."""
        found = _status(self._file)
        if not (found and self._opened and os.path.samestat(found, self._opened)):
            raise DatabaseLostError(
                f"{self.path} was {'replaced' if found else 'deleted or moved'} while it was in "
                "use. Put it back or restore a backup, and then run the command again."
            )
        return found

    @cached_property
    def tables(self) -> "Database":
        """sqlite-utils, for writing. Readers do without: it takes longer to load than they run."""
        from sqlite_utils import Database

        return Database(self.connection, execute_plugins=False)

    def rows(self, sql: str, *values: object) -> sqlite3.Cursor:
        """Waits its turn if another connection has locked the database."""
        began, told = time.monotonic(), False
        while True:
            try:
                return self.connection.execute(sql, values)
            except sqlite3.OperationalError as error:
                if error.sqlite_errorname not in ("SQLITE_BUSY", "SQLITE_BUSY_RECOVERY"):
                    raise
            waited = time.monotonic() - began
            if ending := _ending_error():
                raise ending
            if waited > _BUSY_SECONDS or (self._stopping and self._stopping.is_set()):
                raise DatabaseLockedError(
                    f"{self.path} is locked by another program, such as a database browser with "
                    "unsaved changes. Close that program, and try again."
                )
            if waited > _QUIET_SECONDS and not told:
                import logging

                told = True
                logging.getLogger(__name__).warning(
                    "Waiting up to %d s for another program to unlock %s.", _BUSY_SECONDS, self.path
                )
            time.sleep(0.01)  # some statements, such as the switch to WAL, do not wait at all

    def row(self, sql: str, *values: object) -> Any:
        """The first row, or None."""
        return self.rows(sql, *values).fetchone()

    def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        row = self.row(sql, *values)
        return None if row is None else row[0]

    def column(self, sql: str, *values: object) -> list[Any]:
        """The first column of every row."""
        return [row[0] for row in self.rows(sql, *values)]

    def grouped(self, make: Callable[..., T], sql: str, *values: object) -> dict[Any, list[T]]:
        """By the first column, what `make` makes of the others."""
        groups = defaultdict(list)
        for key, *fields in self.rows(sql, *values):
            groups[key].append(make(*fields))
        return groups

    def write(self, sql: str, *values: object) -> sqlite3.Cursor:
        with self.transaction():
            return self.rows(sql, *values)

    def write_many(self, sql: str, rows: Iterable[Any]) -> None:
        with self.transaction():
            self.connection.executemany(sql, rows)

    def insert(self, table: str, row: Mapping[str, Any]) -> Any:
        """Add one row, and return its primary key."""
        with self.transaction():
            return self.tables.table(table).insert(dict(row)).last_rowid

    def insert_many(self, table: str, columns: str, rows: Sequence[Sequence[object]]) -> None:
        # Not `insert_all`, which is several times slower than matches can arrive.
        slots = ", ".join("?" * len(columns.split(",")))
        self.write_many(f"INSERT INTO {table} ({columns}) VALUES ({slots})", rows)

    @contextmanager
    def transaction(self, mode: str = "IMMEDIATE") -> Iterator[None]:
        """All or nothing. One inside another is part of the outer one."""
        if self.connection.in_transaction:
            yield
            return
        self.require_in_place()
        try:
            # IMMEDIATE waits its turn for the write lock; a read that turns into a write cannot.
            self.rows(f"BEGIN {mode}")
            yield
            if self.connection.in_transaction:
                self.rows("COMMIT")
        except sqlite3.OperationalError as error:
            raise explain(self.path, error) from error
        finally:
            self.connection.rollback()

    def snapshot(self) -> AbstractContextManager[None]:
        """Reads that agree with each other while a tournament is writing."""
        return self.transaction("DEFERRED")

    def copy_to(self, target: sqlite3.Connection) -> None:
        """The whole database as it is at one moment. Writers go on meanwhile."""
        with self.snapshot():
            self.row("SELECT count(*) FROM sqlite_master")  # fixes the moment
            # In steps with a callback, so that Ctrl-C is heard.
            self.connection.backup(target, pages=1024, progress=lambda *_: None)

    def shrink(self) -> bool:
        """Give free pages back to the system, if they are many. False if that had to wait.

        That rewrites the file under its lock, so it is left undone while anything is being played.
        """
        free, pages = self.row("SELECT * FROM pragma_freelist_count, pragma_page_count")
        if free < pages * _WORTH_FREEING:
            return True
        if locks.any_held(self._file):
            return False
        self.rows("VACUUM")
        self.row("PRAGMA wal_checkpoint(TRUNCATE)")
        return True

    def _connect(self) -> sqlite3.Connection:
        uri, log = self._file.as_uri(), Path(f"{self._file}-wal")
        if self.is_writable() or (log.exists() and Path(f"{self._file}-shm").exists()):
            return _connection(f"{uri}?mode=rw")
        if not ((status := _status(log)) and status.st_size):
            # Even a reader would make the -wal and -shm files. With none there, nobody is writing.
            return _connection(f"{uri}?immutable=1")
        if os.access(self._file.parent, os.W_OK):
            return _connection(f"{uri}?mode=rw")
        raise InputError(
            f"{self.path}: its latest changes are in {log.name}, which SQLite cannot read in a "
            "read-only folder that has no -shm file. Copy both files to a folder of your own."
        )

    def is_writable(self) -> bool:
        places = (self._file.parent, self._file)
        return all(os.access(place, os.W_OK) for place in places if place.exists())

    def _upgrade(self) -> None:
        if self._opened and locks.any_held(self._file):
            raise InputError(
                f"{self.path} must be upgraded, but a tournament is running on it. Wait for that "
                "to end, or stop it."
            )
        use_copy = self._opened and not self.is_writable()
        if use_copy:
            copy = _connection("")  # a file that SQLite deletes when it is closed
            with closing(self.connection):
                self.copy_to(copy)
            self.connection = copy
        # For a new file. Replays of about 2 KB would waste half of a page of the default size.
        self.rows("PRAGMA page_size = 8192")
        with self.transaction():
            # Asked again under the lock, since another process may have got here first.
            _migrate(self.connection, self._version())
        if use_copy:
            self.rows("PRAGMA query_only = ON")

    def _version(self) -> int:
        refusal = f"{self.path} is not a referee database. Name another file with --db."
        try:
            application, version, objects = self.row(
                "SELECT *, (SELECT count(*) FROM sqlite_master)"
                " FROM pragma_application_id, pragma_user_version"
            )
        except sqlite3.DatabaseError as error:
            if _result_code(error) == sqlite3.SQLITE_NOTADB:
                raise InputError(refusal) from None
            if _result_code(error) == sqlite3.SQLITE_CORRUPT:
                raise InputError(f"{self.path}: {_DAMAGED}") from None
            raise
        if application != APPLICATION_ID and (application or version or objects):
            raise InputError(refusal)
        if self._opened and self.file_status().st_size % _SMALLEST_PAGE:
            raise InputError(f"{self.path}: {_DAMAGED}")  # SQLite pads a cut last page with zeros
        if version > (latest := len(versions())):
            raise InputError(
                f"{self.path} is from a later referee (schema {version}; this one reads up to "
                f"{latest}). Upgrade referee, or name another file with --db."
            )
        return int(version)


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def explain(path: Path, error: sqlite3.Error) -> MachineError:
    cause = _CAUSES.get(_result_code(error), f"SQLite {sqlite3.sqlite_version} says: {error}.")
    return MachineError(f"{path}: {cause}")


def versions() -> list[list[Path]]:
    """The scripts of each version, from the first to the latest."""
    return list(takewhile(bool, (sorted((SCHEMA / str(n)).glob("*.sql")) for n in count(1))))


def _result_code(error: sqlite3.Error) -> int:
    """Without the detail that an extended code adds."""
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def _migrate(connection: sqlite3.Connection, version: int) -> None:
    """From `version` to the latest, inside the caller's transaction."""
    for number, scripts in enumerate(versions()[version:], version + 1):
        for script in scripts:
            for statement in _statements(script):
                connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {number}")
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")


def _statements(script: Path) -> Iterator[str]:
    # Not `executescript`, which would commit the transaction first.
    statement = ""
    for line in script.read_text(encoding="utf-8").splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
    yield statement


def _require_usable(path: Path) -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise MachineError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and referee needs "
            f"{'.'.join(map(str, OLDEST_SQLITE))} or later. Use a Python from uv or conda-forge."
        )
    if str(path) == ":memory:" and not path.exists():
        raise InputError("--db :memory: is not supported: referee needs a file. Name one instead.")


def _connection(uri: str) -> sqlite3.Connection:
    """One thread uses it, but another may close it once that one has ended."""
    connection = sqlite3.connect(uri, timeout=_ATTEMPT_SECONDS, uri=True, check_same_thread=False)
    connection.row_factory = sqlite3.Row
    return connection


def _status(file: Path) -> os.stat_result | None:
    try:
        return file.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None


def _ending_error() -> BaseException | None:
    """The Ctrl-C or failed wait that the caller is cleaning up after. That must not wait again."""
    error = sys.exception()
    while error and not isinstance(error, KeyboardInterrupt | DatabaseLockedError):
        error = error.__context__
    return error


def back_up(database: Path, target: Path, *, replace: bool) -> None:
    """The copy is one private file, with the same version of the schema as the original."""
    if not database.exists() or not database.stat().st_size:
        raise InputError(f"there is no database at {database}. Check --db.")
    _require_free(database, target, replace)
    with Store(database, upgrade=False) as store, written_whole(target, 0o600) as partial:
        try:
            with closing(sqlite3.connect(partial.absolute())) as copy:
                store.copy_to(copy)
        except sqlite3.OperationalError as error:
            raise explain(target, error) from error


def _require_free(database: Path, target: Path, replace: bool) -> None:
    original = database.resolve()
    if str(target.resolve()) in (f"{original}{ending}" for ending in ("", "-wal", "-shm")):
        raise InputError(f"{target} is the database itself. Name another file for the copy.")
    if not target.absolute().parent.is_dir():
        raise InputError(f"{target}: its folder does not exist. Create it first.")
    if target.exists() and not target.is_file():
        raise InputError(f"{target} is not a file. Name one, such as backup.db.")
    if os.path.lexists(target) and not replace:
        raise InputError(f"{target} exists. Name another file, or add --force to replace it.")
    if Path(f"{target}-wal").exists():  # SQLite would apply its changes to the copy
        raise InputError(
            f"{target}-wal exists, so a database of that name is open or was not closed. "
            "Name another file."
        )

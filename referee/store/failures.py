"""What to tell the user when SQLite fails."""

import sqlite3
from pathlib import Path

from referee.errors import MachineError

DAMAGED = "the file is damaged or was cut short. Copy it again, or restore it from a backup."

_CAUSES = {
    sqlite3.SQLITE_FULL: "the disk is full (its own, or that of the temporary folder). Make room.",
    sqlite3.SQLITE_CORRUPT: DAMAGED,
    sqlite3.SQLITE_NOTADB: DAMAGED,
    sqlite3.SQLITE_READONLY: "it is read-only. Check the permissions of the file and its folder.",
    sqlite3.SQLITE_CANTOPEN: "cannot open it. Check --db, and that you may read the file.",
    sqlite3.SQLITE_IOERR: "the system could not read or write it. Check the disk and your quota.",
}


class DatabaseLockedError(MachineError):
    """Another program has kept the database to itself for too long."""


class DatabaseLostError(MachineError):
    """The file was deleted, moved or replaced while it was open. Trying again cannot help."""


def result_code(error: sqlite3.Error) -> int:
    """Without the detail that an extended code adds."""
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def explain(path: Path, error: sqlite3.Error) -> MachineError:
    cause = _CAUSES.get(result_code(error), f"SQLite {sqlite3.sqlite_version} says: {error}.")
    return MachineError(f"{path}: {cause}")

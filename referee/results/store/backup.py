"""A whole copy of the database, taken while others may be writing to it."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from referee.errors import InputError
from referee.files import written_whole
from referee.results.store.database import Store, explain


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

"""The versions of the schema, and the way from one to the next.

Version N is the folder `schema/N`, which holds one `.sql` script for each topic. They run in the
order of their names. A new database runs every version, so it is the same as an upgraded one. So a
folder never changes once a database may have its version: start the next one.
"""

import sqlite3
from collections.abc import Iterator
from itertools import count, takewhile
from pathlib import Path

from referee.resources import APPLICATION_ID

SCHEMA = Path(__file__).with_name("schema")


def versions() -> list[list[Path]]:
    """The scripts of each version, from the first to the latest."""
    return list(takewhile(bool, (sorted((SCHEMA / str(n)).glob("*.sql")) for n in count(1))))


def migrate(connection: sqlite3.Connection, version: int) -> None:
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

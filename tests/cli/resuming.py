"""A tournament that is watched while it runs, stopped and resumed."""

import sqlite3
import subprocess
from contextlib import closing, contextmanager

from tests.support import PATIENT, REFEREE

FRIDAY = ["tournament", "--name", "friday", "--game", "tic-a-long", "--seed", 7, *PATIENT]
RESUME = ["tournament", "--resume", "friday"]


def query(folder, sql):
    with closing(sqlite3.connect(f"file:{folder}/referee.db?mode=rw", 60, uri=True)) as db:
        return db.execute(sql).fetchall()


def stored(folder):
    try:
        return query(folder, "SELECT count(*) FROM matches")[0][0]
    except sqlite3.OperationalError:
        return 0


@contextmanager
def running(words, folder, prefix=(), **options):
    with subprocess.Popen(
        [*prefix, *REFEREE, *map(str, words)],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        **options,
    ) as process:
        try:
            yield process
        finally:
            process.kill()

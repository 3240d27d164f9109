"""Running the real command, and taking measurements in turn."""

import itertools
import os
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median

from referee.bots.house import uniform

REFEREE = (sys.executable, "-m", "referee")
ROOT = Path(__file__).parents[2]

_WARM_MATCHES = 12  # by then every process has been started

_COMPUTING_BOT = """
import time
from referee.kit import run

def play(turn):
    until = time.thread_time() + 0.001
    while time.thread_time() < until:
        pass
    return turn.random.choice(turn.legal[:-1] or turn.legal)

run(play)
"""

# As a bot with no kit would be written, from the generated code.
_GRPCIO_BOT = """
import os, queue, random
import grpc
from referee.v1.table_pb2 import Hello, PlayRequest
from referee.v1.table_pb2_grpc import TableServiceStub

options = [("grpc.enable_http_proxy", 0), ("grpc.enable_retries", 0), ("grpc.http2.bdp_probe", 0)]
channel = grpc.insecure_channel(os.environ["REFEREE_ADDRESS"], options)
outbox = queue.SimpleQueue()
outbox.put(PlayRequest(hello=Hello(token=os.environ["REFEREE_TOKEN"])))
for message in TableServiceStub(channel).Play(iter(outbox.get, None)):
    if message.HasField("turn"):
        turn = message.turn
        action = turn.legal[random.randrange(max(1, len(turn.legal) - 1))]
        outbox.put(PlayRequest(id=turn.id, action=action))
"""


class Bench:
    def __init__(self, folder: Path, rounds: int, seconds: float) -> None:
        self.folder, self.rounds, self.seconds = folder, rounds, seconds
        self._databases = itertools.count()
        source = Path(uniform.__file__).read_text()
        assert source.count("run(play)") == 1
        self.json_bot = self._bot(
            "piped", source.replace("run(play)", 'run(play, transport="json")')
        )
        self.computing_bot = self._bot("computing", _COMPUTING_BOT)
        self.grpcio_bot = self._bot("generated", _GRPCIO_BOT)

    def medians(self, *sides: Callable[[], float], rounds: int = 0) -> list[float]:
        """They take turns, so that a change in the machine's load falls on all alike."""
        taken = [[side() for side in sides] for _ in range(rounds or self.rounds)]
        return [median(figures) for figures in zip(*taken, strict=True)]

    def new_database(self) -> Path:
        return self.folder / f"{next(self._databases)}.db"

    def turn_rate(self, bot: str, *flags: object) -> float:
        """Turns a second that reach the database, while a bot plays itself in an endless series."""
        database = self.new_database()
        words = ("series", bot, bot, "--deals", 10**6, "--db", database, *flags)
        with running([*REFEREE, *words]) as process:
            began, first = _next_save(process, database, _WARM_MATCHES)
            time.sleep(self.seconds)
            ended, last = _next_save(process, database, _stored(database))
        require_no_fault(database)
        sql = f"SELECT sum(moves) FROM seats WHERE match_id > {first} AND match_id <= {last}"
        return number_in(database, sql) / (ended - began)

    def _bot(self, name: str, source: str) -> str:
        (path := self.folder / f"{name}.py").write_text(source)
        return str(path)


@contextmanager
def running(words: Sequence[object]) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(
        list(map(str, words)),
        cwd=ROOT,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                process.terminate()
                process.communicate()


def seconds_to_run(*words: object) -> float:
    began = time.perf_counter()
    with running(words) as process:
        require_success(process)
        return time.perf_counter() - began


def require_success(process: subprocess.Popen[str]) -> None:
    _, said = process.communicate()
    if process.returncode:
        sys.exit(f"{process.args!r} failed:\n{said}")


def require_no_fault(database: Path) -> None:
    if faults := number_in(database, "SELECT count(fault) FROM seats"):
        sys.exit(f"There were {faults} faults, so the figure would not be of whole matches.")


def number_in(database: Path, sql: str) -> int:
    with closing(sqlite3.connect(f"{database.as_uri()}?mode=rw", uri=True)) as connection:
        return int(connection.execute(sql).fetchone()[0] or 0)


def on_one_core(measure: Callable[[], float]) -> float:
    """With every process that it starts kept to the same core."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        return measure()
    finally:
        os.sched_setaffinity(0, cores)


def _stored(database: Path) -> int:
    try:
        return number_in(database, "SELECT max(id) FROM matches")
    except sqlite3.OperationalError:  # it has not been made yet
        return 0


def _next_save(process: subprocess.Popen[str], database: Path, after: int) -> tuple[float, int]:
    """When more matches than that were first seen stored, and how many."""
    while (stored := _stored(database)) <= after:
        if process.poll() is not None:
            require_success(process)
        time.sleep(0.01)
    return time.perf_counter(), stored

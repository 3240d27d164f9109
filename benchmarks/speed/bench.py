"""Running the real command, and taking measurements in turn."""

import itertools
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from statistics import median

import psutil

from referee.bots.house import uniform

ROOT = Path(__file__).parents[2]
REFEREE = (sys.executable, "-m", "referee")
IMPORT_TYPER = (sys.executable, "-c", "import typer")  # what any such command must pay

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


class Bench:
    def __init__(
        self, folder: Path, rounds: int, seconds: float, fastchess: Path | None = None
    ) -> None:
        self.folder, self.rounds, self.seconds = folder, rounds, seconds
        self.fastchess = fastchess
        self._databases = itertools.count()
        source = Path(uniform.__file__).read_text()
        assert source.count("run(play)") == 1
        self.grpc_bot = self._bot("plain", source)
        self.json_bot = self._bot(
            "piped", source.replace("run(play)", 'run(play, transport="json")')
        )
        self.computing_bot = self._bot("computing", _COMPUTING_BOT)

    def c_bot(self, name: str) -> Path:
        """The folder of a bot that runs programs/bot.c."""
        (folder := self.folder / name).mkdir(exist_ok=True)
        shutil.copy(compile_c("bot", self.folder), folder)
        (folder / "bot.toml").write_text(f'# {name}\nrun = "./bot"\n')
        return folder

    def medians(self, *sides: Callable[[], float], rounds: int = 0) -> list[float]:
        """They take turns, so that a change in the machine's load falls on all alike."""
        taken = [[side() for side in sides] for _ in range(rounds or self.rounds)]
        return [median(figures) for figures in zip(*taken, strict=True)]

    def new_database(self) -> Path:
        return self.folder / f"{next(self._databases)}.db"

    def turn_rate(self, bot: str, *flags: object) -> float:
        """Turns a second that reach the database, while a bot plays itself in an endless series."""
        return self._turns_per(lambda _: time.perf_counter(), bot, flags)

    def turn_cost(self, bot: str, *flags: object) -> float:
        """Microseconds of CPU time a turn of such a series, in all its processes together."""
        return 1e6 / self._turns_per(_cpu_seconds, bot, flags)

    def _turns_per(self, clock: Callable[[int], float], bot: str, flags: Sequence[object]) -> float:
        database = self.new_database()
        words = ("series", bot, bot, "--deals", 10**6, "--db", database, *flags)
        with running([*REFEREE, *words]) as process:
            first, began = _next_save(process, database, _WARM_MATCHES), clock(process.pid)
            time.sleep(self.seconds)
            last, ended = _next_save(process, database, _stored(database)), clock(process.pid)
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


@cache
def compile_c(name: str, folder: Path) -> Path:
    source, program = Path(__file__).with_name("programs") / f"{name}.c", folder / name
    subprocess.run(["cc", "-O2", source, "-o", program], check=True)
    return program


def seconds_to_run(*words: object) -> float:
    began = time.perf_counter()
    with running(words) as process:
        require_success(process)
        return time.perf_counter() - began


def cpu_seconds_to_run(*words: object) -> float:
    """Of a command, and of every process that it starts."""
    before = sum(os.times()[2:4])
    seconds_to_run(*words)
    return sum(os.times()[2:4]) - before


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


def _next_save(process: subprocess.Popen[str], database: Path, after: int) -> int:
    """Waits until more matches than that are stored, and says how many."""
    while (stored := _stored(database)) <= after:
        if process.poll() is not None:
            require_success(process)
        time.sleep(0.01)
    return stored


def _cpu_seconds(pid: int) -> float:
    root = psutil.Process(pid)
    return sum(sum(each.cpu_times()[:4]) for each in (root, *root.children(recursive=True)))

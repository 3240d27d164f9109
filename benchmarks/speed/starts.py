"""What it costs that a tournament is many short series, for which bots must be started."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmarks.dask_cluster import DaskCluster
from benchmarks.speed.bench import REFEREE, Bench, cpu_seconds_to_run, number_in, require_no_fault
from benchmarks.speed.rows import Row

_STRANGERS, _SWISS_ROUNDS = 24, 2
_FIELD, _LARGE_FIELD = 30, 100
_SHORT_GAME = ("--game=tic-a-long", "--option=hand_size=6")

_KIT_BOT = """
from referee.kit import run

with open({starts!r}, "a") as starts:
    starts.write(".")
run(lambda turn: turn.random.choice(turn.legal[:-1] or turn.legal), transport={transport!r})
"""


class Played(NamedTuple):
    cpu_seconds: float
    series: int
    matches: int
    starts: int

    @property
    def ms_a_series(self) -> float:
        return 1000 * self.cpu_seconds / self.series

    @property
    def starts_a_series(self) -> float:
        return self.starts / self.series


def swiss(bench: Bench) -> Iterator[Row]:
    """As in a large contest, where a series finds few of its bots running."""
    flags = ("--format=swiss", f"--rounds={_SWISS_ROUNDS}", "--best-of=5", "--jobs=1")
    _play(bench, "json", 2, ("--best-of=1",))  # so that the bots' Python environment is made
    for name, kind in (("gRPC", "grpc"), ("JSON lines", "json")):
        work = f"CPU time of a Swiss series between Python kit bots, {name}"
        yield Row(work, _play(bench, kind, _STRANGERS, flags).ms_a_series, "ms")


def round_robin(bench: Bench) -> Iterator[Row]:
    many = _round_robin(bench, "grpc", _FIELD)
    flags = (*_SHORT_GAME, f"--deals={many.matches // 2}", "--jobs=2")
    one = _play(bench, "grpc", 2, flags)
    work = f"CPU time of a round robin of {_FIELD} Python kit bots"
    yield Row(work, many.cpu_seconds, "s", ("one series of as many matches", one.cpu_seconds))
    yield Row("processes started in it", many.starts_a_series, "a series")


def large_field(bench: Bench) -> Iterator[Row]:
    few, many = (_round_robin(bench, "c", bots) for bots in (_FIELD, _LARGE_FIELD))
    work = f"CPU time of a series in a round robin of {_LARGE_FIELD} C bots"
    yield Row(work, many.ms_a_series, "ms", (f"of {_FIELD}", few.ms_a_series))
    baseline = (f"of {_FIELD}", few.starts_a_series)
    yield Row("processes started in it", many.starts_a_series, "a series", baseline)


def on_a_cluster(bench: Bench) -> Iterator[Row]:
    local = _round_robin(bench, "c", _FIELD)
    with DaskCluster(bench.folder / "starts-cluster") as cluster:
        cluster.add_worker("one")
        cluster.add_worker("two")
        spread = _round_robin(bench, "c", _FIELD, f"--cluster={cluster.address}")
    work = f"processes started in a round robin of {_FIELD} C bots, on two Dask workers"
    yield Row(work, spread.starts_a_series, "a series", ("`--jobs 2`", local.starts_a_series))


@cache
def _round_robin(bench: Bench, kind: str, bots: int, where: str = "--jobs=2") -> Played:
    return _play(bench, kind, bots, (*_SHORT_GAME, "--best-of=5", where))


def _play(bench: Bench, kind: str, bots: int, flags: Sequence[str]) -> Played:
    database, starts = bench.new_database(), bench.folder / "starts"
    starts.write_text("")
    field = [f"--bot={_write_bot(bench, kind, number, starts)}" for number in range(bots)]
    seconds = cpu_seconds_to_run(*REFEREE, "tournament", *field, *flags, f"--db={database}")
    require_no_fault(database)
    series = number_in(database, "SELECT count(DISTINCT series) FROM matches")
    matches = number_in(database, "SELECT count(*) FROM matches")
    return Played(seconds, series, matches, starts.stat().st_size)


def _write_bot(bench: Bench, kind: str, number: int, starts: Path) -> Path:
    """Each adds a byte to `starts` when it starts. No two have the same files."""
    if kind == "c":
        return bench.c_bot(f"c{number}", starts)
    path = bench.folder / f"{kind}{number}.py"
    path.write_text(f"# {number}" + _KIT_BOT.format(starts=str(starts), transport=kind))
    return path

"""What it costs that a tournament is many short series, for which bots must be started."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from benchmarks.dask_cluster import DaskCluster
from benchmarks.speed.bench import (
    IMPORT_TYPER,
    REFEREE,
    Bench,
    cpu_seconds_to_run,
    number_in,
    require_no_fault,
    seconds_to_run,
)
from benchmarks.speed.rows import Row

_STRANGERS, _SWISS_ROUNDS = 24, 2
_FIELD, _LARGE_FIELD = 30, 100
_SHORT_ROUNDS = 15
_SHORT_GAME = ("--game=tic-a-long", "--option=hand_size=6")

_KIT_BOT = """
from referee.kit import run

print("started", flush=True)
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


def short_series(bench: Bench) -> Iterator[Row]:
    """From the command to its standings, with both bots in the cache."""
    bots = [_write_bot(bench, "grpc", number) for number in range(2)]

    def play() -> float:
        flags = ("--deals=1", f"--db={(database := bench.new_database())}")
        seconds = seconds_to_run(*REFEREE, "series", *bots, *flags)
        require_no_fault(database)
        return seconds

    play()
    ours, typer = bench.medians(play, partial(seconds_to_run, *IMPORT_TYPER), rounds=_SHORT_ROUNDS)
    work = "wall time of a series of two matches between Python kit bots"
    yield Row(work, 1000 * ours, "ms", ("`import typer`", 1000 * typer))


def swiss(bench: Bench) -> Iterator[Row]:
    """As in a large contest, where a series finds few of its bots running."""
    flags = ("--format=swiss", f"--rounds={_SWISS_ROUNDS}", "--best-of=5", "--jobs=1")
    _play(bench, "json", 2, ("--best-of=1",))  # so that the bots' Python environment is made

    def import_ms() -> float:
        return 1000 * mean(cpu_seconds_to_run(*IMPORT_TYPER) for _ in range(_SHORT_ROUNDS))

    def series_ms(kind: str) -> float:
        return _play(bench, kind, _STRANGERS, flags).ms_a_series

    grpc, typer, json = bench.medians(
        partial(series_ms, "grpc"), import_ms, partial(series_ms, "json")
    )
    for name, figure in (("gRPC", grpc), ("JSON lines", json)):
        work = f"CPU time of a Swiss series between Python kit bots, {name}"
        yield Row(work, figure, "ms", ("`import typer`", typer))


def round_robin(bench: Bench) -> Iterator[Row]:
    played: list[Played] = []

    def many_series() -> float:
        played.append(_round_robin(bench, "grpc", _FIELD))
        return played[-1].cpu_seconds

    def one_series() -> float:
        flags = (*_SHORT_GAME, f"--deals={played[-1].matches // 2}", "--jobs=2")
        return _play(bench, "grpc", 2, flags).cpu_seconds

    many, one = bench.medians(many_series, one_series)
    work = f"CPU time of a round robin of {_FIELD} Python kit bots"
    yield Row(work, many, "s", ("one series of as many matches", one))
    yield Row("processes started in it", played[-1].starts_a_series, "a series")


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


def _round_robin(bench: Bench, kind: str, bots: int, where: str = "--jobs=2") -> Played:
    return _play(bench, kind, bots, (*_SHORT_GAME, "--best-of=5", where))


def _play(bench: Bench, kind: str, bots: int, flags: Sequence[str]) -> Played:
    database = bench.new_database()
    field = [f"--bot={_write_bot(bench, kind, number)}" for number in range(bots)]
    seconds = cpu_seconds_to_run(*REFEREE, "tournament", *field, *flags, f"--db={database}")
    require_no_fault(database)
    series = number_in(database, "SELECT count(DISTINCT series) FROM matches")
    matches = number_in(database, "SELECT count(*) FROM matches")
    starts = number_in(database, "SELECT count(*) FROM logs WHERE text LIKE '%started%'")
    return Played(seconds, series, matches, starts)


def _write_bot(bench: Bench, kind: str, number: int) -> Path:
    """Each logs its start. No two have the same files."""
    if kind == "c":
        return bench.c_bot(f"c{number}")
    path = bench.folder / f"{kind}{number}.py"
    path.write_text(f"# {number}" + _KIT_BOT.format(transport=kind))
    return path

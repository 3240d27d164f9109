"""What a long tournament costs in time, memory and disk."""

import contextlib
import time
from collections.abc import Iterator
from typing import NamedTuple

import psutil

from benchmarks.speed.bench import (
    REFEREE,
    Bench,
    require_no_fault,
    require_success,
    running,
    seconds_to_run,
)
from benchmarks.speed.rows import Row

_FEW, _MANY = 10_000, 100_000
_A_ROUND = 100  # matches: five bots, so ten series, of five deals
_SIZE_MATCHES = 1000


class Cost(NamedTuple):
    seconds: float
    coordinator_mb: float
    total_mb: float


def at_ten_times_the_matches(bench: Bench) -> Iterator[Row]:
    start_up = _play(bench, _A_ROUND)
    before, many, after = (_play(bench, matches) for matches in (_FEW, _MANY, _FEW))
    few = Cost(*((one + other) / 2 for one, other in zip(before, after, strict=True)))

    def microseconds_a_match(cost: Cost, matches: int) -> float:
        return 1e6 * (cost.seconds - start_up.seconds) / (matches - _A_ROUND)

    for work, unit, figure, baseline in (
        ("time a match", "µs", microseconds_a_match(many, _MANY), microseconds_a_match(few, _FEW)),
        ("the coordinator's peak memory", "MB", many.coordinator_mb, few.coordinator_mb),
        ("all processes' peak memory", "MB", many.total_mb, few.total_mb),
    ):
        at_few = (f"at {_FEW:,}", baseline)
        yield Row(f"{work}, at {_MANY:,} matches", figure, unit, at_few)


def stored_size(bench: Bench) -> Iterator[Row]:
    database = bench.new_database()
    bots, deals = [bench.json_bot] * 2, _SIZE_MATCHES // 2
    seconds_to_run(*REFEREE, "series", *bots, "--deals", deals, "--db", database)
    require_no_fault(database)
    size = sum(file.stat().st_size for file in bench.folder.glob(f"{database.name}*"))
    work = "a stored match of Time's a Ticking, replay included"
    yield Row(work, size / _SIZE_MATCHES, "bytes")


def _play(bench: Bench, matches: int) -> Cost:
    """The matches are real, but of three cards a seat, so that any cost that grows stands out."""
    database = bench.new_database()
    words = ["tournament", *[f"--bot={bench.json_bot}"] * 5, "--option", "deck_size=11"]
    words += ["--deals=5", f"--rounds={matches // _A_ROUND}", f"--db={database}"]
    began, own, total = time.perf_counter(), 0, 0
    with running([*REFEREE, *words]) as process:
        coordinator = psutil.Process(process.pid)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = [coordinator, *coordinator.children(recursive=True)]
                sizes = [member.memory_info().rss for member in family]
                own, total = max(own, sizes[0]), max(total, sum(sizes))
            time.sleep(0.1)
        seconds = time.perf_counter() - began
        require_success(process)
    require_no_fault(database)
    return Cost(seconds, own / 1e6, total / 1e6)

"""The coordinator alone, and the commands that read the 100,000 matches that it has stored."""

import sys
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from benchmarks.speed.bench import IMPORT_TYPER, REFEREE, Bench, number_in, seconds_to_run
from benchmarks.speed.rows import Row

_BOTS, _DEALS = 225, 2  # a round robin of 100,800 matches
_COMMAND_ROUNDS = 11


def ceiling(bench: Bench) -> Iterator[Row]:
    database, seconds = _free_tournament(bench)
    matches = number_in(database, "SELECT count(*) FROM matches")
    work = f"the coordinator: {matches:,} matches that cost nothing, {_BOTS} bots"
    yield Row(work, matches / seconds, "matches/s")


def commands(bench: Bench) -> Iterator[Row]:
    database, _ = _free_tournament(bench)
    help_, leaderboard, typer = bench.medians(
        partial(seconds_to_run, *REFEREE, "--help"),
        partial(seconds_to_run, *REFEREE, "leaderboard", "--db", database),
        partial(seconds_to_run, *IMPORT_TYPER),
        rounds=_COMMAND_ROUNDS,
    )
    baseline = ("`import typer`", 1000 * typer)
    yield Row("`referee --help`", 1000 * help_, "ms", baseline)
    work = "`referee leaderboard` on those matches"
    yield Row(work, 1000 * leaderboard, "ms", baseline)


@cache
def _free_tournament(bench: Bench) -> tuple[Path, float]:
    """Its database, and the seconds that the whole command took."""
    database = bench.new_database()
    bots = [f"--bot=random,copy={number}" for number in range(_BOTS)]
    words = ("tournament", *bots, "--deals", _DEALS, "--db", database)
    return database, seconds_to_run(sys.executable, "-m", "benchmarks.speed.free_matches", *words)

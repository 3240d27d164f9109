"""python -m benchmarks.speed [NAME…] prints the table as Markdown."""

import argparse
import os
import platform
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.speed import (
    coordinator,
    fastchess,
    games,
    growth,
    importing,
    parallel,
    playouts,
    rebuilds,
    starts,
    turns,
)
from benchmarks.speed.bench import Bench
from benchmarks.speed.rows import HEADER, Row
from referee.arena.workers import available_cores
from referee.bots.process.start import sandbox_problem

GROUPS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "grpc": turns.over_grpc,
    "json": turns.over_json_lines,
    "transports": turns.grpc_against_json_lines,
    "kaggle": turns.against_kaggle,
    "fastchess": fastchess.with_c_bots,
    "games": games.own_game,
    "jobs": parallel.on_all_cores,
    "cluster": parallel.on_a_cluster,
    "ceiling": coordinator.ceiling,
    "commands": coordinator.commands,
    "growth": growth.at_ten_times_the_matches,
    "size": growth.stored_size,
    "short-series": starts.short_series,
    "swiss": starts.swiss,
    "round-robin": starts.round_robin,
    "large-field": starts.large_field,
    "cluster-starts": starts.on_a_cluster,
    "playouts": playouts.at_random,
    "edit-cpp": partial(rebuilds.after_an_edit, "cpp"),
    "edit-go": partial(rebuilds.after_an_edit, "go"),
    "import": importing.on_all_cores,
}


def _existing(text: str) -> Path:
    if not (path := Path(text).absolute()).exists():
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return path


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(GROUPS))
    parser.add_argument("--rounds", type=int, default=3, help="of each rate (default: 3)")
    parser.add_argument("--seconds", type=float, default=2, help="a round (default: 2)")
    parser.add_argument("--fastchess", type=_existing, metavar="PROGRAM", help="for that baseline")
    asked = parser.parse_args()
    if unknown := set(asked.names) - set(GROUPS):
        parser.error(f"no rows are named {min(unknown)}. Choose from: {', '.join(GROUPS)}")
    if problem := sandbox_problem():
        parser.error(f"the figures are those of the sandbox, which is not available. {problem}")
    machine = f"{available_cores()} cores, {platform.system()}, Python {platform.python_version()}"
    print(f"{machine}; load {os.getloadavg()[0]:.1f} at the start.\n\n{HEADER}", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["REFEREE_CACHE"] = str(Path(folder, "cache"))
        os.environ.pop("REFEREE_SANDBOX", None)
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed referee is compiled
        bench = Bench(Path(folder), asked.rounds, asked.seconds, asked.fastchess)
        for name in asked.names or GROUPS:
            for row in GROUPS[name](bench):
                print(row.markdown(name), flush=True)


if __name__ == "__main__":
    main()

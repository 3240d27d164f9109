"""python -m benchmarks.speed [NAME…] prints the table as Markdown. All of it takes ten minutes."""

import argparse
import os
import platform
import tempfile
from pathlib import Path

from benchmarks.speed import coordinator, growth, parallel, turns
from benchmarks.speed.bench import Bench
from benchmarks.speed.rows import HEADER
from referee.arena.cores import available_cores

GROUPS = {
    "grpc": turns.over_grpc,
    "json": turns.over_json_lines,
    "kaggle": turns.against_kaggle,
    "jobs": parallel.on_all_cores,
    "cluster": parallel.on_a_cluster,
    "ceiling": coordinator.ceiling,
    "commands": coordinator.commands,
    "growth": growth.at_ten_times_the_matches,
    "size": growth.stored_size,
    "series": growth.series_of_strangers,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(GROUPS))
    parser.add_argument("--rounds", type=int, default=3, help="of each rate (default: 3)")
    parser.add_argument("--seconds", type=float, default=4, help="a round (default: 4)")
    asked = parser.parse_args()
    if unknown := set(asked.names) - set(GROUPS):
        parser.error(f"no rows are named {min(unknown)}. Choose from: {', '.join(GROUPS)}")
    machine = f"{available_cores()} cores, {platform.system()}, Python {platform.python_version()}"
    print(f"{machine}; load {os.getloadavg()[0]:.1f} at the start.\n\n{HEADER}", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["REFEREE_CACHE"] = str(Path(folder, "cache"))
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed referee is compiled
        bench = Bench(Path(folder), asked.rounds, asked.seconds)
        for name in asked.names or GROUPS:
            for row in GROUPS[name](bench):
                print(row.markdown(name), flush=True)


if __name__ == "__main__":
    main()

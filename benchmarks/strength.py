"""How strong the house bots are: match score (win 1, shared ½) over mirrored deals, two seats.

`python -m benchmarks.strength` takes many minutes. Lockstep matches are played in this
process, and repeat exactly. Races go through `referee series`, with real bots on the real clock.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from typing import NamedTuple

from referee.bots.house import expert, greedy, uniform
from referee.kit import Simulation

BOTS = {"random": uniform.play, "greedy": greedy.play, "expert": expert.play}
PAIRINGS = (("greedy", "random"), ("expert", "random"), ("expert", "greedy"))


class Row(NamedTuple):
    game: str
    options: Mapping[str, object]
    clock: str
    targets: tuple[int, int, int]  # in percent, for each of the pairings


ROWS = (
    Row("times-a-ticking", {}, "lockstep", (85, 95, 65)),
    Row("tic-a-long", {}, "lockstep", (75, 85, 55)),
    Row("go-ticking", {}, "lockstep", (65, 85, 65)),
    Row("gridsy", {"size": 3}, "lockstep", (90, 95, 65)),
    Row("war", {}, "lockstep", (99, 99, 50)),
    Row("memory", {}, "lockstep", (99, 99, 50)),
    Row("old-maid", {}, "lockstep", (72, 75, 50)),
    Row("gridsy", {"size": 4}, "race", (90, 95, 55)),
    Row("times-a-ticking", {}, "race", (85, 95, 65)),
)


def lockstep_score(row: Row, bot: str, opponent: str, deals: int) -> float:
    points = 0.0
    for seed in range(deals):
        for seat, names in enumerate(((bot, opponent), (opponent, bot))):
            match = Simulation.deal(row.game, 2, row.options, seed=seed)
            ranks = match.finish([BOTS[name] for name in names]).ranks
            points += (ranks[seat] == 1) / ranks.count(1)
    return points / (2 * deals)


def race_score(row: Row, bot: str, opponent: str, deals: int) -> float:
    command = [sys.executable, "-m", "referee", "series", bot, opponent, "--json", "--seed=1"]
    command += [f"--game={row.game}", "--clock=race", f"--deals={deals}"]
    command += [f"--option={name}={value}" for name, value in row.options.items()]
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run([*command, f"--db={folder}/strength.db"], capture_output=True)
    if done.returncode:
        sys.exit(done.stderr.decode())
    (line,) = (line for line in json.loads(done.stdout)["standings"] if line["bot"] == bot)
    return float(line["wins"] + line["draws"] / 2) / (2 * deals)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deals", type=int, default=1000)
    parser.add_argument("--game", choices=sorted({row.game for row in ROWS}))
    parser.add_argument("--clock", choices=("lockstep", "race"))
    given = parser.parse_args()
    print(f"{given.deals} mirrored deals; score (target)")
    print(" " * 26, *(f"{bot} v {opponent}".rjust(19) for bot, opponent in PAIRINGS))
    missed = False
    for row in ROWS:
        if given.game not in (None, row.game) or given.clock not in (None, row.clock):
            continue
        measure = race_score if row.clock == "race" else lockstep_score
        options = [f"{name}={value}" for name, value in row.options.items()]
        print(" ".join([row.game, *options, row.clock]).ljust(26), end="", flush=True)
        for (bot, opponent), target in zip(PAIRINGS, row.targets, strict=True):
            score = 100 * measure(row, bot, opponent, given.deals)
            missed |= score < target
            mark = "MISSED " if score < target else ""
            print(f"{mark}{score:.1f}% ({target}%)".rjust(20), end="", flush=True)
        print()
    sys.exit(missed)


if __name__ == "__main__":
    main()

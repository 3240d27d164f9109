"""How close `referee tune` gets, and what its matches cost: python -m benchmarks.tuning"""

import argparse
import resource
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.speed.bench import REFEREE, number_in, require_no_fault, seconds_to_run
from benchmarks.tuning_surface import mean_missing

# Its parameter changes nothing, so that both commands play matches of the same length.
_BOT = """
from referee.bots.house.greedy import play as greedy
from referee.kit import run

def play(turn):
    float(turn.start.params["c"])
    return greedy(turn)

run(play)
"""


def strength(runs: int) -> None:
    print(f"Mean Elo missing, of {runs} runs")
    for matches in (400, 2000):
        figures = (f"{n} parameters {mean_missing(n, matches, runs):5.1f}" for n in (2, 6, 16))
        print(f"{matches:>7,} matches:", *figures, sep="  ", flush=True)


def cpu_a_match(database: Path, *words: object) -> float:
    """Milliseconds in all its processes, from start to exit, for each match that it stored."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    flags = ("--game=tic-a-long", "--jobs=1", "--seed=1", "--move-ms=60000", "--db", database)
    seconds_to_run(*REFEREE, *words, *flags)
    used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    require_no_fault(database)
    return 1000 * float(used) / number_in(database, "SELECT count(*) FROM matches")


def cost(matches: int, rounds: int) -> None:
    """The tuning's figure includes its closing comparison."""
    with tempfile.TemporaryDirectory() as name:
        (bot := Path(name, "bot.py")).write_text(_BOT)
        length = f"--max-matches={matches}"
        commands = {
            "tune": (bot, "--param=c=0.1..3.0", length),
            "compare": (f"{bot},c=1", f"{bot},c=2", "--elo0=-0.01", "--elo1=0.01", length),
        }
        taken = [
            [cpu_a_match(Path(name, f"{c}{n}.db"), c, *words) for c, words in commands.items()]
            for n in range(rounds)
        ]
    tuning, comparing = map(median, zip(*taken, strict=True))
    print(f"CPU time a match: tune {tuning:.2f} ms, compare {comparing:.2f} ms")
    print(f"Ratio: {tuning / comparing:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=40, help="of each simulation; 0 for none")
    parser.add_argument("--rounds", type=int, default=3, help="of each real command; 0 for none")
    parser.add_argument("--matches", type=int, default=2000, help="in each real command")
    asked = parser.parse_args()
    if asked.runs:
        strength(asked.runs)
    if asked.rounds:
        cost(asked.matches, asked.rounds)

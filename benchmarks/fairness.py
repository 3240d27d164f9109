"""Does the machine's load, a seat or the order of entry change a race? docs/fair-time.md says how.

python -m benchmarks.fairness [--quick] [--deadline-moves N] [--transport json]
"""

import argparse
import contextlib
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from referee.arena.clock.think_time import describe_clock
from referee.arena.job import Entrant, Executor, Hosting, MatchJob, MatchResult, SeatReport
from referee.arena.workers.cores import available_cores
from referee.arena.workers.executor import LocalExecutor
from referee.bots.snapshot import take_snapshot
from referee.match.setting import Setting
from referee.seeds import Seed

WORK_MS = 20
RACE = Setting.settle("times-a-ticking")
TIGHT_DEADLINE = Setting.settle("times-a-ticking", clock="lockstep", move_ms=2 * WORK_MS)
MOVES_A_MATCH = 120  # a little under the mean, for both seats together

BOT = """
import time
from referee.kit import run

def play(turn):
    until = time.thread_time() + int(turn.start.params["work_ms"]) / 1000
    while time.thread_time() < until:
        pass
    return turn.random.choice(turn.legal[:-1] or turn.legal)

run(play, transport={transport!r})
"""
SPINNER = "import os\nparent = os.getppid()\nwhile os.getppid() == parent: pass"


class Size(NamedTuple):
    twin_matches: int
    slow_matches: int
    deadline_moves: int


FULL, QUICK = Size(2000, 400, 20_000), Size(48, 16, 800)


class Figures(NamedTuple):
    """Scores are in per cent, and charges in milliseconds a move."""

    first_entered: float
    first_seat: float
    seat_charges: list[float]
    slow_score: float
    slow_charge: float
    moves: int
    highest_charge: float
    timeouts: int


def play_alternating(
    executor: Executor, setting: Setting, pair: Sequence[Entrant], matches: int
) -> list[MatchResult]:
    """The first of the pair has seat 0 in even matches. No deal is mirrored: that would make
    two copies level whatever the clock did."""
    seatings = (tuple(pair), tuple(pair[::-1]))
    jobs = [
        MatchJob(0, n, setting, Seed(b"fairness").derive(n), seatings[n % 2], lane=n % 2)
        for n in range(matches)
    ]
    for job in jobs:
        executor.submit([job])
    results: list[MatchResult] = []
    while len(results) < matches:
        results += [result for batch in executor.collect(1) for result in batch]
    return results


def score(result: MatchResult, seat: int) -> float:
    ranks = result.result.ranks
    return 50 if ranks[0] == ranks[1] else 100 * (ranks[seat] == 1)


def mean_charge(seats: Sequence[SeatReport]) -> float:
    return sum(seat.think_us for seat in seats) / sum(seat.moves for seat in seats) / 1000


def measure(executor: Executor, digest: str, size: Size) -> Figures:
    instant, twin, slow, slow_twin = (
        Entrant(number, f"bot{number}", 1, digest, {"work_ms": str(work_ms)})
        for number, work_ms in enumerate([0, 0, WORK_MS, WORK_MS])
    )
    twins = play_alternating(executor, RACE, [instant, twin], size.twin_matches)
    uneven = play_alternating(executor, RACE, [slow, instant], size.slow_matches)
    if faults := [fault for result in twins + uneven for fault in result.faults]:
        raise SystemExit(f"A bot had a fault, so the scores mean nothing: {faults[0].detail}")
    matches = math.ceil(size.deadline_moves / MOVES_A_MATCH)
    tight = play_alternating(executor, TIGHT_DEADLINE, [slow, slow_twin], matches)
    return Figures(
        first_entered=fmean(score(result, result.number % 2) for result in twins),
        first_seat=fmean(score(result, 0) for result in twins),
        seat_charges=[mean_charge([result.seats[seat] for result in twins]) for seat in (0, 1)],
        slow_score=fmean(score(result, result.number % 2) for result in uneven),
        slow_charge=mean_charge([result.seats[result.number % 2] for result in uneven]),
        moves=sum(seat.moves for result in tight for seat in result.seats),
        highest_charge=max(seat.slowest_us for result in tight for seat in result.seats) / 1000,
        timeouts=sum(len(result.faults) for result in tight),
    )


@contextlib.contextmanager
def spinning(processes: int) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for _ in range(processes):
            # In a session of its own, or the kernel might give them all one share between them.
            spinner = subprocess.Popen([sys.executable, "-c", SPINNER], start_new_session=True)
            stack.callback(stack.enter_context(spinner).kill)
        yield


def table(idle: Figures, loaded: Figures, size: Size) -> str:
    twins, slow = f"{size.twin_matches:,} matches", f"{size.slow_matches:,} matches"
    rows = [
        (f"score of the copy entered first, {twins}", "{0.first_entered:.1f}%"),
        ("score of the copy in seat 0", "{0.first_seat:.1f}%"),
        ("mean charge in each seat", "{0.seat_charges[0]:.2f}, {0.seat_charges[1]:.2f} ms"),
        (f"score of the {WORK_MS} ms bot, {slow}", "{0.slow_score:.1f}%"),
        ("its mean charge", "{0.slow_charge:.1f} ms"),
        ("timeouts at half of `move_ms`", "{0.timeouts} in {0.moves:,} moves"),
        (f"highest charge there, of {2 * WORK_MS} ms allowed", "{0.highest_charge:.1f} ms"),
    ]
    lines = ["| figure | idle | oversubscribed 4× |", "|---|---|---|"]
    lines += [f"| {name} | {form.format(idle)} | {form.format(loaded)} |" for name, form in rows]
    return "\n".join(lines)


def targets_hold(idle: Figures, loaded: Figures) -> bool:
    return abs(idle.slow_score - loaded.slow_score) <= 5 and all(
        abs(each.first_entered - 50) <= 3
        and abs(each.first_seat - 50) <= 3
        and each.slow_score < 50
        and not each.timeouts
        for each in (idle, loaded)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="too few matches to judge the scores")
    parser.add_argument("--transport", choices=["grpc", "json"], default="grpc")
    parser.add_argument("--deadline-moves", type=int, metavar="N", help="of the third trial")
    arguments = parser.parse_args()
    size, cores = QUICK if arguments.quick else FULL, available_cores()
    size = size._replace(deadline_moves=arguments.deadline_moves or size.deadline_moves)
    print(describe_clock() or f"Fair clock, {cores} cores, {arguments.transport}.\n", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["REFEREE_CACHE"] = str(Path(folder, "cache"))
        script = Path(folder, "bot.py")
        script.write_text(BOT.format(transport=arguments.transport))
        digest = take_snapshot(script).digest
        with LocalExecutor(Hosting(), jobs=1) as executor:
            idle = measure(executor, digest, size)
        with spinning(cores), LocalExecutor(Hosting(), jobs=3 * cores) as executor:
            loaded = measure(executor, digest, size)
    print(table(idle, loaded, size))
    if not (arguments.quick or targets_hold(idle, loaded)):
        raise SystemExit("A target was missed.")


if __name__ == "__main__":
    main()

"""Does a transport, a seat, the order of entry or the machine's load change a result?

python -m benchmarks.fairness [--only transport|race|deadline] [--quick]

README.md describes the trials.
"""

import argparse
import contextlib
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from referee.arena.job import Entrant, Executor, LaunchOptions, MatchJob, MatchResult, SeatReport
from referee.arena.think_time import describe_clock
from referee.arena.workers import LocalExecutor, available_cores
from referee.bots.snapshot import take_snapshot
from referee.games.registry import GAMES
from referee.match.conditions import MatchConditions
from referee.match.record import Step
from referee.match.replay_file import decompress, read_lines
from referee.seeds import Seed

WORK_MS = 20
MOVE_MS = 2 * WORK_MS
HANDICAP_MS = 5
RACE = GAMES.conditions("times-a-ticking")
MOVES_A_MATCH = 120  # a little under the mean, for both seats together

BOT = """
import time
from referee.bots.house import greedy
from referee.kit import run

def play(turn):
    until = time.thread_time() + int(turn.start.params["work_ms"]) / 1000
    while time.thread_time() < until:
        pass
    if turn.start.params["style"] == "greedy":
        return greedy.play(turn)
    return turn.random.choice(turn.legal[:-1] or turn.legal)

run(play, transport={transport!r})
"""
SPINNER = "import os\nparent = os.getppid()\nwhile os.getppid() == parent: pass"


class Size(NamedTuple):
    twin_matches: int
    slow_matches: int
    deadline_moves: int


FULL, QUICK = Size(2000, 400, 20_000), Size(48, 16, 800)


class Figure(NamedTuple):
    name: str
    shown: str
    is_on_target: bool = True


def entrant(number: int, transport: str, work_ms: int = 0, style: str = "random") -> Entrant:
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "bot.py")
        script.write_text(BOT.format(transport=transport))
        digest = take_snapshot(script).digest
    return Entrant(number, f"bot{number}", 1, digest, {"work_ms": str(work_ms), "style": style})


def play_alternating(
    executor: Executor, setting: MatchConditions, pair: Sequence[Entrant], matches: int
) -> list[MatchResult]:
    """The first of the pair has seat 0 in even matches. No deal is mirrored: that would make
    two copies level whatever the clock did."""
    seatings = (tuple(pair), tuple(pair[::-1]))
    jobs = [
        MatchJob(0, n, setting, Seed(b"fairness").derive(n), seatings[n % 2], process_slot=n % 2)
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


def first_score(results: Sequence[MatchResult]) -> float:
    """Of the first of the pair, in per cent."""
    if faults := [fault for result in results for fault in result.faults]:
        raise SystemExit(f"A bot had a fault, so the scores mean nothing: {faults[0].detail}")
    return fmean(score(result, result.number % 2) for result in results)


def transport_trial(executor: Executor, size: Size, tick_ms: int | None) -> Iterator[Figure]:
    """Only the default tick has targets."""
    grpc, json = entrant(0, "grpc", style="greedy"), entrant(1, "json", style="greedy")
    slow = entrant(2, "json", HANDICAP_MS, "greedy")
    twins, slower = size.twin_matches // 2, size.slow_matches // 4
    for name, game in GAMES.items():
        if game.race:
            play = partial(play_alternating, executor, GAMES.conditions(name, tick_ms=tick_ms))
            even = first_score(play([grpc, json], twins))
            what = f"{game.title}: gRPC against JSON lines, {twins:,} matches"
            yield Figure(what, f"{even:.1f}%", bool(tick_ms) or abs(even - 50) <= 5)
            uneven = first_score(play([grpc, slow], slower))
            what = f"the same, with JSON lines {HANDICAP_MS} ms slower, {slower} matches"
            yield Figure(what, f"{uneven:.1f}%", bool(tick_ms) or uneven > 65)


def race_trial(executor: Executor, size: Size, transport: str) -> Iterator[Figure]:
    instant, twin = entrant(0, transport), entrant(1, transport)
    twins = play_alternating(executor, RACE, [instant, twin], size.twin_matches)
    for what, share in (
        (f"score of the copy entered first, {size.twin_matches:,} matches", first_score(twins)),
        ("score of the copy in seat 0", fmean(score(result, 0) for result in twins)),
    ):
        yield Figure(what, f"{share:.1f}%", abs(share - 50) <= 3)
    charges = [mean_charge([result.seats[seat] for result in twins]) for seat in (0, 1)]
    yield Figure("mean charge in each seat", f"{charges[0]:.2f}, {charges[1]:.2f} ms")
    slow = entrant(2, transport, WORK_MS)
    uneven = play_alternating(executor, RACE, [slow, instant], size.slow_matches)
    what, share = f"score of the {WORK_MS} ms bot, {size.slow_matches} matches", first_score(uneven)
    yield Figure(what, f"{share:.1f}%", share <= 5)
    charge = mean_charge([result.seats[result.number % 2] for result in uneven])
    yield Figure("its mean charge", f"{charge:.1f} ms")


def deadline_trial(executor: Executor, size: Size, transport: str) -> Iterator[Figure]:
    pair = [entrant(number, transport, WORK_MS) for number in (0, 1)]
    matches = math.ceil(size.deadline_moves / 2 / MOVES_A_MATCH)

    def play(bank_ms: int) -> list[MatchResult]:
        setting = GAMES.conditions(RACE.game, clock="lockstep", move_ms=MOVE_MS, bank_ms=bank_ms)
        return play_alternating(executor, setting, pair, matches)

    results = play(bank_ms=0)
    moves = sum(seat.moves for result in results for seat in result.seats)
    timeouts = sum(len(result.faults) for result in results)
    yield Figure("timeouts, with no bank", f"{timeouts} in {moves:,} moves", not timeouts)
    charges = [
        line.think_us / 1000
        for result in play(bank_ms=10_000)
        for _, line in read_lines(decompress(result.replay), "a replay", GAMES)
        if isinstance(line, Step) and line.think_us
    ]
    over = sum(charge > MOVE_MS for charge in charges)
    yield Figure("moves that drew on a bank", f"{over} of {len(charges):,}", not over)
    yield Figure("mean and highest charge there", f"{fmean(charges):.1f}, {max(charges):.1f} ms")


@contextlib.contextmanager
def spinning(processes: int) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for _ in range(processes):
            # In a session of its own, or the kernel might give them all one share between them.
            spinner = subprocess.Popen([sys.executable, "-c", SPINNER], start_new_session=True)
            stack.callback(stack.enter_context(spinner).kill)
        yield


def measure(
    trial: Callable[[Executor], Iterator[Figure]], jobs: int = 1, spinners: int = 0
) -> list[Figure]:
    with spinning(spinners), LocalExecutor(LaunchOptions(start_ms=60_000), jobs) as executor:
        return list(trial(executor))


def show(columns: dict[str, list[Figure]]) -> bool:
    """Print them side by side, and return whether all are on target."""
    print("\n| figure |", " | ".join(columns), "|\n|---|---|---|")
    for row in zip(*columns.values(), strict=True):
        print("|", row[0].name, "|", " | ".join(figure.shown for figure in row), "|", flush=True)
    return all(figure.is_on_target for column in columns.values() for figure in column)


def main() -> None:
    cores = available_cores()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["transport", "race", "deadline"], help="one trial")
    parser.add_argument("--quick", action="store_true", help="too few matches to judge the scores")
    parser.add_argument("--transport", choices=["grpc", "json"], default="grpc")
    parser.add_argument("--deadline-moves", type=int, metavar="N", help="of that trial")
    parser.add_argument("--spinners", type=int, default=cores, metavar="N", help="when crowded")
    given = parser.parse_args()
    size = QUICK if given.quick else FULL
    size = size._replace(deadline_moves=given.deadline_moves or size.deadline_moves)
    print(describe_clock() or f"Fair clock, {cores} cores.", flush=True)
    on_target = True
    with tempfile.TemporaryDirectory() as cache:
        os.environ["REFEREE_CACHE"] = cache
        if given.only in (None, "transport"):
            short, usual = (
                measure(partial(transport_trial, size=size, tick_ms=tick)) for tick in (1, None)
            )
            on_target &= show({"`--tick-ms 1`": short, "default tick": usual})
        for name, function in (("race", race_trial), ("deadline", deadline_trial)):
            if given.only in (None, name):
                trial = partial(function, size=size, transport=given.transport)
                idle, crowded = measure(trial), measure(trial, 3 * cores, given.spinners)
                on_target &= show({"idle": idle, "crowded": crowded})
    if not (given.quick or on_target):
        raise SystemExit("A target was missed.")


if __name__ == "__main__":
    main()

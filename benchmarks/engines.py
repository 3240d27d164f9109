"""python -m benchmarks.engines --fastchess PROGRAM has both play Stockfish against itself.

It exits 1 if referee misses a target.
"""

import argparse
import os
import random
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path
from statistics import median
from typing import NamedTuple

import chess
import chess.pgn

from benchmarks.speed.bench import REFEREE, seconds_to_run
from referee.arena.workers import available_cores

_OPENING_MOVES = 6
_NODES = "nodes=1000"
_LEAST_RATIO = 0.85
_OVERSUBSCRIBED = 4


class Game(NamedTuple):
    start: str
    moves: tuple[str, ...]
    result: str
    lost_on_time: bool


class Played(NamedTuple):
    games: Counter[Game]
    seconds: float  # of the whole command

    @property
    def moves(self) -> int:
        return sum(len(game.moves) for game in self.games.elements())

    def rate_beyond(self, brief: "Played") -> float:
        """Moves a second, without the time to start and stop, which both have taken."""
        return (self.moves - brief.moves) / (self.seconds - brief.seconds)

    @property
    def losses_on_time(self) -> int:
        return sum(game.lost_on_time for game in self.games.elements())


class Rivals:
    """Each plays every opening of one book with both colours."""

    def __init__(self, folder: Path, fastchess: Path, stockfish: Path, openings: int) -> None:
        self._folder, self._openings, self._book = folder, openings, folder / f"{openings}.epd"
        self._fastchess, self._stockfish = fastchess, stockfish
        self._book.write_text("".join(f"{line}\n" for line in _random_positions(openings)))

    def referee(self, limit: str, jobs: int) -> Played:
        out = Path(tempfile.mkdtemp(dir=self._folder))
        database = "--db", out / "referee.db"
        bots = (f"uci:{self._stockfish},name={name},Threads=1,{limit}" for name in "ab")
        match = "--game", "chess", "--openings", self._book, "--deals", self._openings
        seconds = seconds_to_run(*REFEREE, "series", *bots, *match, "--jobs", jobs, *database)
        seconds_to_run(*REFEREE, "export", out, "--pgn", *database)
        return self._read(out / "matches.pgn", seconds)

    def fastchess(self, limit: str, jobs: int) -> Played:
        out = Path(tempfile.mkdtemp(dir=self._folder))
        seconds = seconds_to_run(
            *(self._fastchess, "-engine", "name=a", "-engine", "name=b"),
            *("-each", f"cmd={self._stockfish}", "option.Threads=1", limit),
            *("-openings", f"file={self._book}", "format=epd", "-rounds", self._openings),
            *("-repeat", "-concurrency", jobs, "-force-concurrency", "-recover"),
            *("-pgnout", f"file={out}/matches.pgn", "-config", f"outname={out}/config.json"),
        )
        return self._read(out / "matches.pgn", seconds)

    def _read(self, path: Path, seconds: float) -> Played:
        games = Counter[Game]()
        with path.open() as file:
            while game := chess.pgn.read_game(file):
                moves, tags = tuple(map(str, game.mainline_moves())), game.headers
                is_late = tags["Termination"] == "time forfeit"
                games[Game(game.board().epd(), moves, tags["Result"], is_late)] += 1
        if games.total() != 2 * self._openings:
            sys.exit(f"{games.total()} games were played, and not {2 * self._openings}.")
        return Played(games, seconds)


def _random_positions(count: int) -> list[str]:
    chance, found = random.Random(0), dict[str, None]()
    while len(found) < count:
        board = chess.Board()
        while board.ply() < _OPENING_MOVES and not board.is_game_over():
            board.push(chance.choice(list(board.legal_moves)))
        if not board.is_game_over():
            found[board.epd()] = None
    return list(found)


def at_fixed_nodes(rivals: Rivals, briefly: Rivals, rounds: int) -> bool:
    """They take turns, so that a change in the machine's load falls on both alike."""
    briefly.referee(_NODES, 1)  # which packs and unpacks the engine, once
    sides = rivals.referee, rivals.fastchess, briefly.referee, briefly.fastchess
    taken = [[side(_NODES, 1) for side in sides] for _ in range(rounds)]
    alike = min((ours.games & theirs.games).total() for ours, theirs, *_ in taken)
    first = taken[0][1]
    total = first.games.total()
    print(f"{_NODES}: {alike} of {total} games have the same moves and the same result.")
    whole = [median(run[side].moves / run[side].seconds for run in taken) for side in (0, 1)]
    playing = [median(run[side].rate_beyond(run[side + 2]) for run in taken) for side in (0, 1)]
    print(f"Moves a second with one job, over {first.moves:,} moves:")
    for what, (ours, theirs) in {"in play": playing, "of the whole command": whole}.items():
        print(f"  {what}: referee {ours:.0f}, fastchess {theirs:.0f}, {ours / theirs:.2f}×")
    return alike == total and playing[0] / playing[1] >= _LEAST_RATIO


def under_load(rivals: Rivals) -> bool:
    jobs = _OVERSUBSCRIBED * available_cores()
    ours, theirs = (side("tc=2+0.02", jobs) for side in (rivals.referee, rivals.fastchess))
    print(
        f"Losses on time at 2+0.02 in {ours.games.total()} games, {jobs} at once: referee "
        f"{ours.losses_on_time} (in {ours.seconds:.0f} s), fastchess {theirs.losses_on_time} "
        f"(in {theirs.seconds:.0f} s)."
    )
    return not ours.losses_on_time


def _program(name: str) -> Path:
    if not (found := shutil.which(name) or shutil.which(name, path="/usr/games")):
        raise argparse.ArgumentTypeError(f"there is no program {name}")
    return Path(found).absolute()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.engines", description=__doc__)
    parser.add_argument("--fastchess", type=_program, metavar="PROGRAM", required=True)
    parser.add_argument("--stockfish", type=_program, metavar="PROGRAM", default="stockfish")
    parser.add_argument("--openings", type=int, default=100, help="of two games (default: 100)")
    parser.add_argument("--rounds", type=int, default=3, help="of the rate (default: 3)")
    parser.add_argument("--only", choices=("nodes", "load"))
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["REFEREE_CACHE"] = str(Path(folder, "cache"))
        programs = asked.fastchess, asked.stockfish
        rivals, briefly = (Rivals(Path(folder), *programs, n) for n in (asked.openings, 1))
        met = [
            asked.only == "load" or at_fixed_nodes(rivals, briefly, asked.rounds),
            asked.only == "nodes" or under_load(rivals),
        ]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()

"""The cost of a move when the players cost nothing, beside that of a chess tournament manager."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.speed.bench import Bench, compile_c, seconds_to_run
from benchmarks.speed.rows import Row

_MOVES_A_GAME = 126  # all that engine.c knows, and as many as in a match of Time's a Ticking
_GAMES_A_SECOND = 60  # about, to make its round as long as ours
_FEWEST_GAMES = 50


def with_c_bots(bench: Bench) -> Iterator[Row]:
    ours = partial(bench.turn_rate, str(bench.c_bot("c")), "--jobs", 1)
    work = "two C bots that answer at once, `--jobs 1`, JSON lines"
    if not bench.fastchess:
        yield Row(work, bench.medians(ours)[0], "turns/s")
        return
    engine = compile_c("engine", bench.folder)
    rate, theirs = bench.medians(ours, partial(_moves_a_second, bench, bench.fastchess, engine))
    yield Row(work, rate, "turns/s", ("fastchess", theirs))


def _moves_a_second(bench: Bench, fastchess: Path, engine: Path) -> float:
    """Less the second or so that it takes to start and stop, as our own rate is."""
    games = max(_FEWEST_GAMES, round(bench.seconds * _GAMES_A_SECOND))
    seconds = partial(_seconds_to_play, bench, fastchess, engine)
    return games * _MOVES_A_GAME / (seconds(games + 1) - seconds(1))


def _seconds_to_play(bench: Bench, fastchess: Path, engine: Path, games: int) -> float:
    record = bench.new_database().with_suffix(".pgn")
    words = [fastchess, "-engine", "name=a", "-engine", "name=b", "-each", f"cmd={engine}", "st=1"]
    words += ["-rounds", games, "-games", 1, "-concurrency", 1, "-maxmoves", _MOVES_A_GAME // 2]
    words += ["-pgnout", f"file={record}", "-config", f"outname={record.with_suffix('.json')}"]
    seconds = seconds_to_run(*words)
    if record.read_text().count(f'[PlyCount "{_MOVES_A_GAME}"]') != games:
        raise SystemExit("fastchess ended some games early, so the figure would be wrong.")
    return seconds

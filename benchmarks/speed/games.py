"""What a turn of a user's own game costs, against one of a built-in game."""

import shutil
from collections.abc import Iterator
from functools import partial

from benchmarks.speed.bench import ROOT, Bench
from benchmarks.speed.rows import Row

_NIM = ROOT / "tests" / "match" / "games" / "nim.py"
_UNIT = "µs/turn"
_STONES = 250  # so that a match has about as many turns as one of Time's a Ticking


def own_game(bench: Bench) -> Iterator[Row]:
    (program := bench.folder / "nim").mkdir()
    shutil.copy(_NIM, program)
    # A Python game with an environment of its own runs as a program.
    (program / "game.toml").write_text('python = "nim.py"\n[env]\nAS_A_PROGRAM = "1"\n')
    cost = partial(bench.turn_cost, bench.json_bot, "--jobs", 1)
    long = ("--option", f"stones={_STONES}")
    built_in, in_worker, as_program, short = bench.medians(
        cost,
        partial(cost, "--game", _NIM, *long),
        partial(cost, "--game", program, *long),
        partial(cost, "--game", _NIM),
    )
    row = partial(Row, unit=_UNIT, baseline=("Time's a Ticking", built_in))
    yield row(f"CPU time, Nim with {_STONES} stones, in the worker", in_worker)
    yield row("the same as a program", as_program)
    yield row("Nim with 21 stones, in the worker: ten turns a match", short)

"""What a turn of a user's own game costs, against one of a built-in game."""

from collections.abc import Iterator
from functools import partial

from benchmarks.speed.bench import ROOT, Bench
from benchmarks.speed.rows import Row

_NIM = ROOT / "tests" / "match" / "games" / "nim.py"
_UNIT = "µs/turn"
_STONES = 250  # so that a match has about as many turns as one of Time's a Ticking


def own_game(bench: Bench) -> Iterator[Row]:
    cost = partial(bench.turn_cost, bench.json_bot, "--jobs", 1)
    long = ("--option", f"stones={_STONES}")
    built_in, long_matches, short_matches = bench.medians(
        cost,
        partial(cost, "--game", _NIM, *long),
        partial(cost, "--game", _NIM),
    )
    row = partial(Row, unit=_UNIT, baseline=("Time's a Ticking", built_in))
    yield row(f"CPU time, Nim with {_STONES} stones", long_matches)
    yield row("Nim with 21 stones: ten turns a match", short_matches)

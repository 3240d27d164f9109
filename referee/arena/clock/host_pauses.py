"""How long a virtual machine's host has kept its cores from it: `steal` in Linux's /proc/stat."""

import time
from functools import lru_cache
from pathlib import Path

from referee.arena.clock.linux import ticks_to_ns

STAT = Path("/proc/stat")

_STEAL = 8  # its column
_ROUNDING_NS = 10_000_000  # a pause can be this much longer than the file says
_FRESH_SECONDS = 0.1  # the file is slow to read where there are many cores

Reading = dict[bytes, int]  # nanoseconds by core, counted in hundredths of a second


def recent_reading() -> Reading:
    return _reading_of(int(time.monotonic() / _FRESH_SECONDS))


def since(earlier: Reading) -> int:
    """The most that a bot can have lost. A pause is counted when it ends.

    Nothing says which cores the bot was on, so this takes the two that lost most: it may have moved
    from one to the other. The sum of all would make sleep free where there are many.
    """
    _reading_of.cache_clear()  # so that the next turn is not excused for the same pause
    lost = sorted(ns - earlier.get(core, ns) for core, ns in _read().items())
    return sum(ns + _ROUNDING_NS for ns in lost[-2:] if ns > 0)


@lru_cache(maxsize=1)
def _reading_of(_moment: int) -> Reading:
    return _read()


def _read() -> Reading:
    try:
        rows = [line.split() for line in STAT.read_bytes().splitlines() if line.startswith(b"cpu")]
    except OSError:
        return {}
    return {row[0]: ticks_to_ns(row[_STEAL]) for row in rows[1:] if len(row) > _STEAL}

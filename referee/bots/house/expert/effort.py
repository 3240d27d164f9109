"""How long to think. Searches count their nodes and never read a clock, so matches repeat."""

from referee.kit import Start

_SHARE_OF_DEADLINE = 0.15  # the rest is for a machine several times slower than ours
_WITHOUT_DEADLINE_MS = 1000
_RACE_MS = 3  # a hard search is worth a few short ticks, and is free within a long one


def microseconds(start: Start) -> int:
    allowed = (start.move_ms or _WITHOUT_DEADLINE_MS) * _SHARE_OF_DEADLINE
    if start.clock == "race":
        allowed = min(allowed, max(_RACE_MS, start.tick_ms / 2))
    return int(allowed * 1000)

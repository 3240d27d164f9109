"""Keeping students' names out of faults.

A fault's detail can quote a command, a file's name, a move or a traceback, and any of those can
hold a name. So the replay of a student's fault says only what kind it was. The detail is stored
below that line, where only its owner and the organiser read it.
"""

import zlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from referee.store.database import Store

if TYPE_CHECKING:
    from referee.arena.job import MatchResult

_PUBLIC = {
    "illegal": "It gave an answer that is not allowed.",
    "timeout": "It did not answer in time.",
    "crash": "It could not start, or stopped running.",
}
_HAS_ALIAS = """SELECT 1 FROM entrants JOIN players ON players.id = player_id
    JOIN bots ON bots.id = bot_id JOIN aliases USING (owner)
    WHERE tournament_id = ? AND number = ?"""


def without_names(
    store: Store, tournament_id: int, entrants: Sequence[int], match: "MatchResult"
) -> "MatchResult":
    """`entrants` is by seat."""
    seats = {f.seat for f in match.faults if store.row(_HAS_ALIAS, tournament_id, entrants[f.seat])}
    if not seats:
        return match
    faults = tuple(
        replace(f, detail=f"{_PUBLIC[f.kind]}\n{f.detail}") if f.seat in seats else f
        for f in match.faults
    )
    lines = zlib.decompress(match.replay).split(b"\n")
    for number, line in enumerate(lines):
        if line.startswith(b'{"fault"'):
            fault = msgspec.json.decode(line)["fault"]
            if fault["seat"] in seats:
                public = fault | {"detail": _PUBLIC[fault["kind"]]}
                lines[number] = msgspec.json.encode({"fault": public})
    return replace(match, faults=faults, replay=zlib.compress(b"\n".join(lines)))

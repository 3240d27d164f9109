"""A match of OpenSpiel's go as SGF, the format that Go programs read."""

import re
from collections.abc import Mapping

from sgfmill import common, sgf

from referee.match.record import RESIGNED, Record
from referee.match.tick_update import TickUpdate


def write_sgf(record: Record, tags: Mapping[str, str]) -> bytes:
    """`tags` are those of `write_pgn`."""
    header, options = record.header, record.header.setting.options
    game = sgf.Sgf_game(size := int(options["board_size"]))
    values = {"EV": tags["Event"], "RO": tags["Round"], "DT": tags["Date"].replace(".", "-")}
    values |= {"PB": header.bots[0], "PW": header.bots[1], "RU": "Tromp-Taylor"}
    for name, value in {**values, "KM": float(options["komi"]), "RE": _result(record)}.items():
        game.root.set(name, value)
    if stones := _handicap_stones(record):
        game.root.set("HA", len(stones))
        game.root.set_setup_stones(stones, [])
    for step in record.moves_played:
        colour, vertex = str(step.action).lower().split()
        game.extend_main_sequence().set_move(colour, common.move_from_vertex(vertex, size))
    return bytes(game.serialise())


def _handicap_stones(record: Record) -> list[tuple[int, int]]:
    """By row and column, from the first picture, whose rows read `16 +++X+++`."""
    picture = next(one.picture for one in record.entries if isinstance(one, TickUpdate))
    rows = re.findall(r"^ ?([0-9]+) ([+X]+)$", picture or "", re.MULTILINE)
    return [(int(n) - 1, at) for n, row in rows for at, point in enumerate(row) if point == "X"]


def _result(record: Record) -> str:
    """With no margin, which OpenSpiel does not tell."""
    black, white = record.result.ranks
    if black == white:
        return "0"
    how = "R" if record.result.reason == RESIGNED else ""
    if record.faults:
        how = "T" if record.faults[0].kind == "timeout" else "F"
    return f"{'B' if black < white else 'W'}+{how}"

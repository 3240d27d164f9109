"""What a stored bot has done: how much each version has played, and what it printed."""

from collections.abc import Sequence

import msgspec

from referee.errors import InputError
from referee.store.bots import get_bot
from referee.store.database import Store
from referee.store.matches import get_match

_SEATS_AND_PLAYERS = """matches
    JOIN seats ON seats.match_id = matches.id
    JOIN entrants ON entrants.tournament_id = matches.tournament_id AND entrants.number = entrant
    JOIN players ON players.id = player_id"""


class Printed(msgspec.Struct, frozen=True):
    turn: int  # 0 before the first
    text: str


class SeatLog(msgspec.Struct, frozen=True):
    """What a bot printed in one seat of one match."""

    match: int
    tournament: str
    game: str
    seat: int
    bot: str
    version: int
    fault: str | None
    fault_detail: str | None
    log: list[Printed]


def matches_by_version(store: Store) -> dict[int, int]:
    """By the id of a stored version."""
    sql = f"SELECT bot_id, count(DISTINCT match_id) FROM {_SEATS_AND_PLAYERS} GROUP BY bot_id"
    return dict(store.rows(sql).fetchall())


def bot_logs(
    store: Store, reference: str, match_id: int | None, last: int, *, without: Sequence[int] = ()
) -> list[SeatLog]:
    """Of `NAME` (every version) or `NAME@VERSION`, oldest first.

    Without a `match_id`, of the `last` seats in which it printed something or had a fault.
    `without` has the ids of tournaments to pass over.
    """
    bot = get_bot(store, reference)
    version = None if reference == bot.name else bot.version
    if match_id is None:
        wanted = """(fault IS NOT NULL OR EXISTS (SELECT 1 FROM logs
            WHERE logs.match_id = results.match_id AND logs.seat = results.seat))"""
        values = []
    else:
        wanted, values = "match_id = ?", [get_match(store, match_id).id]
    left_out = f"SELECT name FROM tournaments WHERE id IN ({', '.join(map(str, without))})"
    wanted += f" AND tournament NOT IN ({left_out})"
    seats = store.rows(
        f"""SELECT match_id AS "match", tournament, game, seat, bot, version, fault, fault_detail
        FROM results WHERE bot = ? AND version = coalesce(?, version) AND {wanted}
        ORDER BY match_id DESC, seat DESC LIMIT ?""",
        *(bot.name, version, *values, -1 if values else last),
    ).fetchall()
    if match_id is not None and not seats:
        raise InputError(f"{reference} did not play in match {match_id}. See `referee matches`.")
    return [SeatLog(**row, log=_printed(store, row["match"], row["seat"])) for row in seats[::-1]]


def _printed(store: Store, match_id: int, seat: int) -> list[Printed]:
    sql = "SELECT turn, text FROM logs WHERE match_id = ? AND seat = ? ORDER BY rowid"
    return [Printed(*row) for row in store.rows(sql, match_id, seat)]

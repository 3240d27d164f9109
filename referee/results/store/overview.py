"""Every tournament at a glance, and what each stored bot has done."""

from collections.abc import Sequence
from typing import Literal

import msgspec

from referee.errors import InputError
from referee.match.record import LogChunk
from referee.results.store import tournaments
from referee.results.store.bots import get_bot
from referee.results.store.database import Store
from referee.results.store.matches import (
    JOIN_BOTS,
    count_matches,
    get_match,
    match_logs,
    require_kept,
)


class Overview(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    game: str
    setting: str
    format: str
    is_series: bool  # its bots fill one table, once
    bots: int
    series: int  # finished
    planned_series: int
    matches: int
    status: Literal["finished", "running", "interrupted"]
    started_at: str
    finished_at: str | None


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
    log: list[LogChunk]


def overviews(store: Store) -> list[Overview]:
    with store.snapshot():
        return [_overview(store, one) for one in tournaments.list_tournaments(store)]


def _overview(store: Store, one: tournaments.Tournament) -> Overview:
    series = tournaments.count_finished_series(store, one)
    running = not one.finished_at and tournaments.is_running(store, one)
    return Overview(
        name=one.name,
        game=one.setting.game,
        setting=one.setting.label(),
        format=one.kind_or_format,
        is_series=one.kind == "practice" or (one.format, one.planned_series) == ("round-robin", 1),
        bots=tournaments.count_entrants(store, one),
        series=series,
        planned_series=max(series, one.planned_series),
        matches=count_matches(store, one),
        status="finished" if one.finished_at else "running" if running else "interrupted",
        started_at=one.started_at,
        finished_at=one.finished_at,
    )


def matches_by_version(store: Store) -> dict[int, int]:
    """By the id of a stored version."""
    sql = f"""SELECT bot_id, count(DISTINCT match_id)
        FROM matches JOIN seats ON match_id = matches.id {JOIN_BOTS} GROUP BY bot_id"""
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
        raise InputError(f"{reference} did not play in match {match_id}.")
    if match_id is not None and not any(row["fault"] for row in seats):
        require_kept(store, match_id)
    return [
        SeatLog(**row, log=match_logs(store, row["match"]).get(row["seat"], []))
        for row in seats[::-1]
    ]

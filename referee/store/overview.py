"""Every tournament at a glance."""

from typing import Literal

import msgspec

from referee.store.database import Store
from referee.store.matches import count_matches
from referee.store.tournaments import (
    PRACTICE,
    Tournament,
    count_finished_series,
    is_running,
    list_tournaments,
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


def overviews(store: Store) -> list[Overview]:
    with store.snapshot():
        return [_overview(store, tournament) for tournament in list_tournaments(store)]


def _overview(store: Store, one: Tournament) -> Overview:
    series = count_finished_series(store, one)
    bots = store.value("SELECT count(*) FROM entrants WHERE tournament_id = ?", one.id)
    running = not one.finished_at and is_running(store, one)
    return Overview(
        name=one.name,
        game=one.setting.game,
        setting=one.setting.label(),
        format=one.format,
        is_series=one.format == PRACTICE or (one.format, one.planned_series) == ("round-robin", 1),
        bots=bots,
        series=series,
        planned_series=max(series, one.planned_series),
        matches=count_matches(store, one),
        status="finished" if one.finished_at else "running" if running else "interrupted",
        started_at=one.started_at,
        finished_at=one.finished_at,
    )

"""Every tournament at a glance."""

from typing import Literal

import msgspec

from referee.store.database import Store
from referee.store.matches import count_matches
from referee.store.tournaments import count_finished_series, is_running, list_tournaments


class Overview(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    game: str
    setting: str
    format: str
    bots: int
    series: int  # finished
    planned_series: int
    matches: int
    status: Literal["finished", "running", "interrupted"]
    started_at: str
    finished_at: str | None


def overviews(store: Store) -> list[Overview]:
    found = []
    with store.snapshot():
        for one in list_tournaments(store):
            series = count_finished_series(store, one)
            running = not one.finished_at and is_running(store, one)
            found.append(
                Overview(
                    name=one.name,
                    game=one.setting.game,
                    setting=one.setting.label(),
                    format=one.format,
                    bots=store.value(
                        "SELECT count(*) FROM entrants WHERE tournament_id = ?", one.id
                    ),
                    series=series,
                    planned_series=max(series, one.planned_series),
                    matches=count_matches(store, one),
                    status="finished"
                    if one.finished_at
                    else "running"
                    if running
                    else "interrupted",
                    started_at=one.started_at,
                    finished_at=one.finished_at,
                )
            )
    return found

"""The paths that tuning has taken a bot's parameters along."""

from collections.abc import Iterable
from typing import NamedTuple

from referee.store.database import Store
from referee.store.tournaments import Tournament


class PathPoint(NamedTuple):
    matches: int
    parameter: str
    value: float
    answer: float


def save_path(store: Store, tournament: Tournament, points: Iterable[PathPoint]) -> None:
    rows = [(tournament.id, *point) for point in points]
    with store.transaction():
        store.connection.executemany("REPLACE INTO tuning_steps VALUES (?, ?, ?, ?, ?)", rows)


def read_paths(store: Store, tournament: Tournament) -> dict[str, list[PathPoint]]:
    """By parameter."""
    paths: dict[str, list[PathPoint]] = {}
    for row in store.rows(
        """SELECT matches, parameter, value, answer FROM tuning_steps
        WHERE tournament_id = ? ORDER BY matches""",
        tournament.id,
    ):
        paths.setdefault(row["parameter"], []).append(PathPoint(*row))
    return paths

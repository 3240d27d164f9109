"""Stored tournaments, their entrants and series, and which of them are being played."""

import json
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from sqlite3 import Row
from typing import Any, NamedTuple

import msgspec

from referee.errors import InputError, suggest
from referee.games import GAMES
from referee.match.conditions import Book, MatchConditions, Opening
from referee.results.ratings import Rating
from referee.results.store import games, locks
from referee.results.store.database import Store, now

COMPARE = "compare"
CONTEST = "contest"  # a server's endless ladder
PRACTICE = "practice"  # a series with a person or an attached bot
TUNE = "tune"  # two entrants of one bot, whose parameters change with each deal
GRADE = "grade"  # a class against baselines, all on the same deals
UNRATED = (PRACTICE, TUNE, GRADE)


class Tournament(msgspec.Struct, frozen=True):
    id: int
    name: str
    setting_id: int
    setting: MatchConditions
    format: str
    config: dict[str, Any]
    seed: str
    planned_series: int
    started_at: str
    finished_at: str | None
    released_at: str | None = None  # of a grading


class StoredEntrant(msgspec.Struct, frozen=True):
    number: int
    label: str
    player_id: int
    name: str
    version: int
    digest: str
    params: dict[str, str]
    owner: str | None
    added_at: str
    entry_order: int
    forfeit: str | None
    seeding: Rating
    placing: float
    tie_break: float
    in_bulk: int
    late_seed: str | None


class StoredSeries(msgspec.Struct, frozen=True):
    number: int
    wave: int
    entrants: tuple[int, ...]
    bye: bool
    finished: bool
    winner: int | None
    points: tuple[int, ...]


def find_setting(store: Store, setting: MatchConditions) -> int | None:
    sql = "SELECT id FROM settings WHERE game = ? AND label = ?"
    found: int | None = store.value(sql, setting.game, setting.label())
    return found


def get_setting(store: Store, setting_id: int) -> MatchConditions:
    row = store.row("SELECT * FROM settings WHERE id = ?", setting_id)
    decoded = {key: json.loads(row[key] or "null") for key in ("options", "score_range")}
    setting = msgspec.convert({**row, **decoded}, MatchConditions)
    game = games.game_by_id(store, row["game_id"]) if row["game_id"] else None
    return msgspec.structs.replace(
        setting, declaration=game, built_in=None if game else GAMES[setting.game]
    )


def _add_setting(store: Store, setting: MatchConditions, rating_system: str) -> int:
    """And its game, unless they are stored already."""
    game = setting.declaration and games.add_game(store, setting.declaration)
    setting = msgspec.structs.replace(setting, declaration=game)
    row = msgspec.structs.asdict(setting)
    del row["declaration"], row["opening"], row["built_in"]
    row |= {"label": setting.label(), "rating_system": rating_system}
    row["game_id"] = game and games.game_id(store, game)
    return find_setting(store, setting) or int(store.insert("settings", row))


def add_book(store: Store, book: Book) -> None:
    packed = zlib.compress(msgspec.json.encode(book.openings))
    with store.transaction():
        store.rows("INSERT OR IGNORE INTO books VALUES (?, ?)", book.digest, packed)


def stored_book(store: Store, digest: str | None) -> tuple[Opening, ...]:
    """Its openings, by the start of its digest. There are none without one."""
    sql = "SELECT openings_zlib FROM books WHERE instr(digest, ?) = 1"
    packed = store.value(sql, digest) if digest else None
    return msgspec.json.decode(zlib.decompress(packed), type=tuple[Opening, ...]) if packed else ()


def add_tournament(
    store: Store, name: str, setting: MatchConditions, config: Mapping[str, Any], seed: str
) -> Tournament:
    """Its book must be stored already."""
    with store.transaction():
        require_new_name(store, name)
        setting_id = _add_setting(store, setting, config["rating"])
        row = {"name": name, "setting_id": setting_id, "format": config["format"], "seed": seed}
        store.insert(
            "tournaments", {**row, "config": dict(config), "planned_series": 0, "started_at": now()}
        )
        return get_tournament(store, name)


def update_tournament(store: Store, tournament: Tournament, **columns: Any) -> None:
    with store.transaction():
        store.tables.table("tournaments").update(tournament.id, columns)


def delete_tournament(store: Store, tournament: Tournament) -> None:
    """With its matches. The bots' versions stay."""
    with store.transaction():
        store.tables.table("tournaments").delete(tournament.id)


def last_tournament_id(store: Store) -> int:
    return int(store.value("SELECT seq FROM sqlite_sequence WHERE name = 'tournaments'") or 0)


def tournament_names(store: Store) -> list[str]:
    return [row[0] for row in store.rows("SELECT name FROM tournaments ORDER BY id")]


def require_new_name(store: Store, name: str) -> None:
    if store.row("SELECT 1 FROM tournaments WHERE name = ?", name):
        raise InputError(
            f"{store.path} already has a tournament named {name!r}. Choose another with --name, "
            "finish that one with --resume, or remove it with `referee delete`."
        )


def list_tournaments(store: Store) -> list[Tournament]:
    return [_tournament(store, row) for row in store.rows("SELECT * FROM tournaments ORDER BY id")]


def get_tournament(store: Store, name: str) -> Tournament:
    if row := store.row("SELECT * FROM tournaments WHERE name = ?", name):
        return _tournament(store, row)
    hint = suggest(name, tournament_names(store))
    raise InputError(f"{store.path} has no tournament {name!r}. {hint}")


def _tournament(store: Store, row: Row) -> Tournament:
    setting = get_setting(store, row["setting_id"])
    fields = {**row, "setting": setting, "config": json.loads(row["config"])}
    return msgspec.convert(fields, Tournament)


def add_entrant(
    store: Store,
    tournament: Tournament,
    number: int,
    label: str,
    player_id: int,
    *,
    entry_order: int,
    forfeit: str | None = None,
    in_bulk: bool = False,
    late_seed: str | None = None,
) -> None:
    """Enter a player, seeded by the rating that it has now."""
    sql = "SELECT mu, sigma FROM ratings WHERE setting_id = ? AND player_id = ?"
    if tournament.setting.by_payoff:  # only the order matters, and the unrated come last
        sql = """SELECT 25 + nth FROM (
            SELECT player_id, rank() OVER (ORDER BY signed_payoff) AS nth FROM ratings
            WHERE setting_id = ?
        ) WHERE player_id = ?"""
    seeding = Rating(*store.row(sql, tournament.setting_id, player_id) or ())
    row = {"tournament_id": tournament.id, "number": number, "label": label}
    row |= {"player_id": player_id, "entry_order": entry_order, "forfeit": forfeit}
    row |= {"in_bulk": int(in_bulk), "late_seed": late_seed}
    store.insert("entrants", {**row, "seeding_mu": seeding.mu, "seeding_sigma": seeding.sigma})


def save_placings(
    store: Store, tournament: Tournament, placings: Iterable[tuple[int, float, float]]
) -> None:
    """Each is an entrant's number, its placing and its tie-break."""
    with store.transaction():
        store.connection.executemany(
            "UPDATE entrants SET placing = ?, tie_break = ? WHERE tournament_id = ? AND number = ?",
            [
                (placing, tie_break, tournament.id, number)
                for number, placing, tie_break in placings
            ],
        )


def list_entrants(store: Store, tournament: Tournament) -> list[StoredEntrant]:
    """By number."""
    rows = store.rows(
        """SELECT entrants.*, params, name, version, digest, owner, added_at FROM entrants
        JOIN players ON players.id = player_id JOIN bots ON bots.id = bot_id
        WHERE tournament_id = ? ORDER BY number""",
        tournament.id,
    )
    return [
        msgspec.convert(
            {
                **row,
                "params": json.loads(row["params"]),
                "seeding": Rating(row["seeding_mu"], row["seeding_sigma"]),
            },
            StoredEntrant,
        )
        for row in rows
    ]


def list_series(
    store: Store, tournament: Tournament, first: int = 1, count: int = -1
) -> Iterator[StoredSeries]:
    rows = store.rows(
        """SELECT number, wave, entrants, bye, finished, winner, points FROM series
        WHERE tournament_id = ? AND number >= ? ORDER BY number LIMIT ?""",
        *(tournament.id, first, count),
    )
    for number, wave, entrants, bye, finished, winner, points in rows:
        entrants, points = tuple(json.loads(entrants)), tuple(json.loads(points or "[]"))
        yield StoredSeries(number, wave, entrants, bool(bye), bool(finished), winner, points)


def save_series(store: Store, tournament: Tournament, series: list[StoredSeries]) -> None:
    rows = [
        (
            *(tournament.id, one.number, one.wave, json.dumps(one.entrants)),
            *(one.bye, one.finished, one.winner, json.dumps(one.points)),
        )
        for one in series
    ]
    with store.transaction():
        store.connection.executemany("REPLACE INTO series VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)


def count_finished_series(store: Store, tournament: Tournament) -> int:
    sql = """SELECT count(*) FROM series WHERE tournament_id = ?1 AND finished AND NOT bye
        AND number NOT IN (SELECT series FROM struck_series WHERE tournament_id = ?1)"""
    return int(store.value(sql, tournament.id))


def sole_runner(store: Store, tournament: Tournament) -> AbstractContextManager[None]:
    """Keep other runners out."""
    store.require_writable()
    return locks.holding(
        locks.lock_path(store.path, tournament.id),
        store.file_status().st_mode & 0o666,
        f"the tournament {tournament.name!r} is already running in another process. "
        "Wait for it, or stop it first.",
    )


def is_running(store: Store, tournament: Tournament) -> bool:
    return locks.is_held(locks.lock_path(store.path, tournament.id))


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

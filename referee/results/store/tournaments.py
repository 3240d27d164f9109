"""Stored tournaments, their entrants and series, and which of them are being played."""

import json
import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from sqlite3 import Row
from typing import Any, NamedTuple, get_args

import msgspec

from referee.bots.names import Range
from referee.errors import InputError, suggest
from referee.games.registry import GAMES
from referee.match.conditions import Book, MatchConditions, Opening
from referee.results.config import KEYS, OPEN_KEYS, FormatName, Kind, TournamentConfig, TuningConfig
from referee.results.ratings import Rating
from referee.results.store import games, locks
from referee.results.store.database import Store, now

UNRATED: tuple[Kind, ...] = ("practice", "tune", "grade")

# These say how one run goes, not what the tournament is. The name and seed have columns.
_NOT_STORED = ("name", "seed", "jobs", "cluster", "keep_going", "all_bots", "as_of")
_STORED_IF_SET = ("bank_ms", "late_entrants", "tune", "checks", "finding", "notes", "baselines")


class Tournament(msgspec.Struct, frozen=True, kw_only=True):
    id: int
    name: str
    kind: Kind
    format: FormatName | None  # only the kind "tournament" has one
    setting_id: int
    setting: MatchConditions
    config: TournamentConfig  # with that very version of its game
    began_unconfined: bool  # with --no-sandbox, which holds for one run and so is not in `config`
    seed: str
    planned_series: int
    started_at: str
    finished_at: str | None
    released_at: str | None  # of a grading

    @property
    def kind_or_format(self) -> str:
        """What the column `format` and all output call it."""
        return self.format or self.kind

    @property
    def is_rated(self) -> bool:
        return self.kind not in UNRATED

    @property
    def has_rounds(self) -> bool:
        return self.format in ("swiss", "knockout")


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


class PathPoint(NamedTuple):
    matches: int
    parameter: str
    value: float
    answer: float


def add_tournament(store: Store, name: str, config: TournamentConfig, seed: str) -> Tournament:
    keys = stored_keys(config)
    with store.transaction():
        require_new_name(store, name)
        if book := config.book:
            packed = zlib.compress(msgspec.json.encode(book.openings))
            store.rows("INSERT OR IGNORE INTO books VALUES (?, ?)", book.digest, packed)
        setting_id = _add_setting(store, config.setting, config.rating)
        row = {"name": name, "setting_id": setting_id, "format": keys["format"], "seed": seed}
        store.insert(
            "tournaments", row | {"config": keys, "planned_series": 0, "started_at": now()}
        )
        return get_tournament(store, name)


def stored_keys(config: TournamentConfig) -> dict[str, Any]:
    """For the column `config`. What was left open is in the setting."""
    keys = {key: getattr(config, key) for key in KEYS if key not in _NOT_STORED + config.left_open}
    keys |= {key: getattr(config, key) or None for key in _STORED_IF_SET}
    if config.kind != "tournament":
        keys["format"] = config.kind
    if config.kind in ("compare", "tune"):
        keys |= {"elo0": config.elo0, "elo1": config.elo1}
    return {key: msgspec.to_builtins(value) for key, value in keys.items() if value is not None}


def list_tournaments(store: Store) -> list[Tournament]:
    return [_tournament(store, row) for row in store.rows("SELECT * FROM tournaments ORDER BY id")]


def get_tournament(store: Store, name: str) -> Tournament:
    if row := store.row("SELECT * FROM tournaments WHERE name = ?", name):
        return _tournament(store, row)
    hint = suggest(name, tournament_names(store))
    raise InputError(f"{store.path} has no tournament {name!r}. {hint}")


def _tournament(store: Store, row: Row) -> Tournament:
    setting, keys = get_setting(store, row["setting_id"]), json.loads(row["config"])
    config = _config(keys | {key: row[key] for key in ("name", "seed", "format")}, setting)
    derived = {
        "kind": config.kind,
        "format": config.format if config.kind == "tournament" else None,
        "setting": setting,
        "config": config,
        "began_unconfined": keys.get("sandbox") is False,
    }
    return msgspec.convert({**row, **derived}, Tournament)


def _config(stored: dict[str, Any], setting: MatchConditions) -> TournamentConfig:
    """Not by `msgspec.convert`: the limits on what a user may ask must not shut a stored one."""
    keys: dict[str, Any] = {
        key: tuple(value) if isinstance(value, list) else value
        for key, value in stored.items()
        if key in TournamentConfig.__struct_fields__
    }
    if keys["format"] in get_args(Kind):
        keys["kind"] = keys.pop("format")
    if tune := keys.get("tune"):
        ranges = msgspec.convert(tune["ranges"], dict[str, Range])
        keys["tune"] = TuningConfig(**tune | {"ranges": ranges})
    keys["sandbox"] = keys.get("sandbox") or None  # a database never sets code free
    keys["left_open"] = tuple(key for key in OPEN_KEYS if key not in stored)
    keys |= {key: getattr(setting, key) for key in (*OPEN_KEYS, "score_range", "declaration")}
    keys["book"] = Book(setting.book, setting.book_size) if setting.book else None
    return TournamentConfig(**keys)


def update_tournament(store: Store, tournament: Tournament, **columns: Any) -> None:
    with store.transaction():
        store.tables.table("tournaments").update(tournament.id, columns)


def update_config(store: Store, tournament: Tournament, **changes: Any) -> None:
    """Its other keys stay as they are stored."""
    with store.transaction():
        keys = json.loads(store.value("SELECT config FROM tournaments WHERE id = ?", tournament.id))
        update_tournament(store, tournament, config=keys | msgspec.to_builtins(changes))


def delete_tournament(store: Store, tournament: Tournament) -> None:
    """With its matches. The bots' versions stay."""
    with store.transaction():
        store.tables.table("tournaments").delete(tournament.id)


def last_tournament_id(store: Store) -> int:
    return int(store.value("SELECT seq FROM sqlite_sequence WHERE name = 'tournaments'") or 0)


def tournament_names(store: Store) -> list[str]:
    return store.column("SELECT name FROM tournaments ORDER BY id")


def unused_name(store: Store, names: Iterable[str]) -> str:
    """The first of these that no tournament has."""
    taken = set(tournament_names(store))
    return next(name for name in names if name not in taken)


def require_new_name(store: Store, name: str) -> None:
    if store.row("SELECT 1 FROM tournaments WHERE name = ?", name):
        raise InputError(
            f"{store.path} already has a tournament named {name!r}. Choose another with --name, "
            "finish that one with --resume, or remove it with `referee delete`."
        )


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


def stored_book(store: Store, digest: str | None) -> tuple[Opening, ...]:
    """Its openings. There are none without a digest."""
    sql = "SELECT openings_zlib FROM books WHERE digest = ?"
    packed = store.value(sql, digest) if digest else None
    return msgspec.json.decode(zlib.decompress(packed), type=tuple[Opening, ...]) if packed else ()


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
    """Enter a player, seeded by the rating that it has now.

    A tournament that is run again is seeded as it was at first, before it had moved the ratings.
    """
    first = store.row(
        """SELECT seeding_mu, seeding_sigma
        FROM tournaments AS own JOIN tournaments AS earlier USING (seed, setting_id, format)
        CROSS JOIN entrants ON tournament_id = earlier.id
        WHERE own.id = ? AND earlier.id < own.id AND player_id = ?
            AND json_extract(earlier.config, '$.bots') = json_extract(own.config, '$.bots')
        ORDER BY earlier.id""",
        *(tournament.id, player_id),
    )
    sql = "SELECT mu, sigma FROM ratings WHERE setting_id = ? AND player_id = ?"
    if tournament.setting.by_payoff:  # only the order matters, and the unrated come last
        sql = """SELECT 25 + nth FROM (
            SELECT player_id, rank() OVER (ORDER BY signed_payoff) AS nth FROM ratings
            WHERE setting_id = ?
        ) WHERE player_id = ?"""
    seeding = Rating(*first or store.row(sql, tournament.setting_id, player_id) or ())
    row = {"tournament_id": tournament.id, "number": number, "label": label}
    row |= {"player_id": player_id, "entry_order": entry_order, "forfeit": forfeit}
    row |= {"in_bulk": int(in_bulk), "late_seed": late_seed}
    store.insert("entrants", {**row, "seeding_mu": seeding.mu, "seeding_sigma": seeding.sigma})


def mark_guest(store: Store, tournament: Tournament, number: int, label: str) -> None:
    """Retire its stand-in version, which cannot play, and use the label unless another has it."""
    entrants = list_entrants(store, tournament)
    with store.transaction():
        store.rows("UPDATE bots SET retired = 1 WHERE name = ?", entrants[number].name)
        if all(other.label != label for other in entrants):
            sql = "UPDATE entrants SET label = ? WHERE tournament_id = ? AND number = ?"
            store.rows(sql, label, tournament.id, number)


def save_placings(
    store: Store, tournament: Tournament, placings: Iterable[tuple[int, float, float]]
) -> None:
    """Each is an entrant's number, its placing and its tie-break."""
    sql = "UPDATE entrants SET placing = ?, tie_break = ? WHERE tournament_id = ? AND number = ?"
    store.write_many(sql, [(*figures, tournament.id, number) for number, *figures in placings])


def count_entrants(store: Store, tournament: Tournament) -> int:
    return int(store.value("SELECT count(*) FROM entrants WHERE tournament_id = ?", tournament.id))


def list_entrants(store: Store, tournament: Tournament) -> list[StoredEntrant]:
    """By number."""
    rows = store.rows(
        """SELECT entrants.*, params, name, version, digest, owner, added_at FROM entrants
        JOIN players ON players.id = player_id JOIN bots ON bots.id = bot_id
        WHERE tournament_id = ? ORDER BY number""",
        tournament.id,
    )
    return list(map(_entrant, rows))


def _entrant(row: Row) -> StoredEntrant:
    params, seeding = json.loads(row["params"]), Rating(row["seeding_mu"], row["seeding_sigma"])
    return msgspec.convert({**row, "params": params, "seeding": seeding}, StoredEntrant)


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
    store.write_many("REPLACE INTO series VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)


def count_finished_series(store: Store, tournament: Tournament) -> int:
    sql = """SELECT count(*) FROM series WHERE tournament_id = ?1 AND finished AND NOT bye
        AND number NOT IN (SELECT series FROM struck_series WHERE tournament_id = ?1)"""
    return int(store.value(sql, tournament.id))


def save_path(store: Store, tournament: Tournament, points: Iterable[PathPoint]) -> None:
    rows = [(tournament.id, *point) for point in points]
    store.write_many("REPLACE INTO tuning_steps VALUES (?, ?, ?, ?, ?)", rows)


def read_paths(store: Store, tournament: Tournament) -> dict[str, list[PathPoint]]:
    """By parameter."""
    sql = """SELECT parameter, matches, parameter, value, answer FROM tuning_steps
        WHERE tournament_id = ? ORDER BY matches"""
    return store.grouped(PathPoint, sql, tournament.id)

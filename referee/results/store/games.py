"""Stored versions of the games that are not built in."""

import msgspec
from msgspec.structs import replace

from referee.errors import InputError, suggest
from referee.games.loader import built_in_game
from referee.games.registry import GAMES
from referee.results.store.bots import keep_archive, restore_archive
from referee.results.store.database import Store, now
from referee.rules.spec import GameSpec


def stored_games(store: Store) -> list[GameSpec]:
    """The latest version of each."""
    declared = store.column("SELECT declaration FROM games WHERE is_latest ORDER BY name")
    return list(map(_declaration, declared))


def game_by_id(store: Store, game_id: int) -> GameSpec:
    return _declaration(store.value("SELECT declaration FROM games WHERE id = ?", game_id))


def game_id(store: Store, game: GameSpec) -> int | None:
    sql = "SELECT id FROM games WHERE name = ? AND digest = ?"
    found: int | None = store.value(sql, game.name, game.source and game.source.digest)
    return found


def as_stored(store: Store, game: GameSpec) -> GameSpec:
    """With its version, if the same content is stored. Otherwise its version is 0."""
    if not game.source:
        return game
    sql = "SELECT version FROM games WHERE name = ? AND digest = ?"
    return _numbered(game, store.value(sql, game.name, game.source.digest) or 0)


def find_stored_game(store: Store, reference: str) -> GameSpec | None:
    """The version that `NAME` or `NAME@VERSION` means; None if no game has that name."""
    name, at, version = reference.strip().partition("@")
    rows = store.rows(
        "SELECT * FROM games WHERE name = ?1 COLLATE NOCASE ORDER BY name = ?1 DESC, version", name
    ).fetchall()
    rows = [row for row in rows if row["name"] == rows[0]["name"]]
    for row in rows:
        if str(row["version"]) == version if at else row["is_latest"]:
            return _declaration(row["declaration"])
    if rows:
        versions = ", ".join(str(row["version"]) for row in rows)
        raise InputError(f"the game {name} has no version {version!r:.80}. It has {versions}.")
    return None


def game_filter(store: Store, reference: str) -> tuple[str, int | None]:
    """For choosing among results: a game's name, and its version if `reference` gives one."""
    if built_in := built_in_game(reference):
        return built_in.name, None
    if game := find_stored_game(store, reference):
        return game.name, game.source.version if game.source and "@" in reference else None
    names = [*GAMES, *(game.name for game in stored_games(store))]
    raise InputError(f"unknown game {reference!r:.200}. {suggest(reference[:200], names)}")


def add_game(store: Store, game: GameSpec) -> GameSpec:
    """Make it the latest version of its name, and return it with its version."""
    assert game.source
    with store.transaction():
        if not game_id(store, game):
            if game.archive:
                keep_archive(store, game.archive)
            last = store.value("SELECT max(version) FROM games WHERE name = ?", game.name) or 0
            declared = msgspec.json.encode(_numbered(game, last + 1)).decode()
            row = {"name": game.name, "version": last + 1, "declaration": declared}
            row |= {"kind": game.source.kind, "digest": game.source.digest, "added_at": now()}
            store.insert("games", row)
        sql = "UPDATE games SET is_latest = (digest = ?) WHERE name = ?"
        store.rows(sql, game.source.digest, game.name)
        return as_stored(store, game)


def restore_game(store: Store, game: GameSpec) -> None:
    """Put a stored version's files back in the cache, if it has any."""
    if game.archive:
        restore_archive(store, game.archive)


def game_reference(game: GameSpec) -> str:
    """What `--game` takes for just this version."""
    return (
        f"{game.name}@{game.source.version}" if game.source and game.source.version else game.name
    )


def _numbered(game: GameSpec, version: int) -> GameSpec:
    assert game.source
    return replace(game, source=replace(game.source, version=version))


def _declaration(text: str) -> GameSpec:
    return msgspec.json.decode(text, type=GameSpec)

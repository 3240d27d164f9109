"""Stored bot versions, with their files, names and notes."""

import json
import re
import shutil
from collections.abc import Iterable, Mapping
from typing import BinaryIO, cast

import msgspec

from referee.bots.names import quoted
from referee.errors import InputError, suggest
from referee.results.store.database import Store, now

HUMAN = "human"
ATTACH = "attach:"

_LONGEST_NOTE = 1000


class StoredBot(msgspec.Struct, frozen=True):
    id: int
    name: str
    version: int
    digest: str
    added_at: str
    is_latest: int
    owner: str | None
    retired: int
    in_bulk: int = 0

    @property
    def reference(self) -> str:
        return f"{self.name}@{self.version}"

    @property
    def is_guest(self) -> bool:
        """Whether it only stands for a person or an attached bot in their stored matches."""
        return bool(self.retired) and is_guest(self.name)


def is_guest(reference: str) -> bool:
    """A person, or a bot that is started by hand."""
    return reference.lower() == HUMAN or reference.lower().startswith(ATTACH)


def list_bots(store: Store) -> list[StoredBot]:
    """Every version, but for guests."""
    rows = store.rows("SELECT * FROM bots ORDER BY name, version")
    return [bot for row in rows if not (bot := StoredBot(**row)).is_guest]


def bot_names(store: Store) -> list[str]:
    return list(dict.fromkeys(bot.name for bot in list_bots(store)))


def find_bot(store: Store, reference: str) -> StoredBot | None:
    """The version that `NAME` or `NAME@VERSION` means; None if no bot has that name."""
    bot = _find_bot_or_guest(store, reference)
    if bot and bot.is_guest:
        raise InputError(
            f"{reference} is no bot: it stands for a guest in an earlier series. To seat one "
            f"again, run `referee series {bot.name} OPPONENT`."
        )
    return bot


def _find_bot_or_guest(store: Store, reference: str) -> StoredBot | None:
    if row := store.row("SELECT * FROM bots WHERE name = ? AND is_latest", reference):
        return StoredBot(**row)
    name, _, version = reference.rpartition("@")
    versions = {
        str(row["version"]): StoredBot(**row)
        for row in store.rows("SELECT * FROM bots WHERE name = ? ORDER BY version", name)
    }
    if versions and version not in versions:
        raise InputError(f"{name} has no version {version!r}. It has {', '.join(versions)}.")
    return versions.get(version)


def get_bot(store: Store, reference: str) -> StoredBot:
    """Also a guest, who has matches and faults as a bot does."""
    if bot := _find_bot_or_guest(store, reference):
        return bot
    raise InputError(f"unknown bot '{quoted(reference)}'. {suggest(reference, bot_names(store))}")


def find_version(store: Store, name: str, digest: str) -> StoredBot | None:
    row = store.row("SELECT * FROM bots WHERE name = ? AND digest = ?", name, digest)
    return StoredBot(**row) if row else None


def is_submitted(store: Store, digest: str) -> bool:
    """Whether these files came from a contestant, under whatever name, accepted or not."""
    sql = """SELECT 1 FROM bots WHERE digest = ?1 AND owner IS NOT NULL
        UNION ALL SELECT 1 FROM submissions WHERE digest = ?1"""
    return bool(store.row(sql, digest))


def require_name_free(store: Store, name: str, owner: str | None) -> None:
    sql = """SELECT 1 FROM bots WHERE name = ?1 AND owner IS NOT ?2
        UNION ALL SELECT 1 FROM aliases WHERE alias = ?1 AND owner IS NOT ?2"""
    if store.row(sql, name, owner):
        raise InputError(f"the name {name!r} belongs to someone else. Change it in bot.toml.")


def add_bot(
    store: Store, name: str, digest: str, owner: str | None = None, *, in_bulk: bool = False
) -> StoredBot:
    """Make a packed snapshot the latest version of `name`. The same content is one version."""
    with store.transaction():
        make_latest(store, bot := add_version(store, name, digest, owner, now()))
        if in_bulk:
            store.rows("UPDATE bots SET in_bulk = 1 WHERE id = ?", bot.id)
        return get_bot(store, name)


def add_version(store: Store, name: str, digest: str, owner: str | None, at: str) -> StoredBot:
    """Without making it the latest. A retired bot stays retired."""
    with store.transaction():
        require_name_free(store, name, owner)
        keep_archive(store, digest)
        if known := find_version(store, name, digest):
            return known
        last = store.value("SELECT max(version) FROM bots WHERE name = ?", name) or 0
        row = {"name": name, "version": last + 1, "digest": digest, "added_at": at, "owner": owner}
        state = {"is_latest": 0, "retired": int(is_retired(store, name))}
        return bot_by_id(store, store.insert("bots", row | state))


def make_latest(store: Store, bot: StoredBot) -> None:
    store.rows("UPDATE bots SET is_latest = (id = ?) WHERE name = ?", bot.id, bot.name)


def bot_by_id(store: Store, bot_id: int) -> StoredBot:
    return StoredBot(**store.row("SELECT * FROM bots WHERE id = ?", bot_id))


def is_retired(store: Store, name: str) -> bool:
    return bool(store.row("SELECT 1 FROM bots WHERE name = ? AND retired", name))


def is_retired_copy(store: Store, name: str, digest: str) -> bool:
    """Whether these files are new to `name`, and a version of a submitted bot that was retired."""
    sql = "SELECT 1 FROM bots WHERE digest = ? AND retired AND owner IS NOT NULL"
    return bool(store.row(sql, digest)) and not find_version(store, name, digest)


def set_retired(store: Store, name: str, retired: bool) -> None:
    """Of every version."""
    if (bot := find_bot(store, name) or get_bot(store, name)).name != name:
        raise InputError(f"a bot retires with all its versions. Name it as {bot.name!r}.")
    store.write("UPDATE bots SET retired = ? WHERE name = ?", retired, name)


def current_bots(store: Store, as_of: str | None = None) -> list[StoredBot]:
    """By name: the version of each bot that is the latest, or was then. Not those retired."""
    if as_of is None:
        rows = store.rows("SELECT * FROM bots WHERE is_latest AND NOT retired ORDER BY name")
    else:
        rows = store.rows(
            """SELECT bots.* FROM bots LEFT JOIN submissions ON bot_id = bots.id
            WHERE coalesce(submitted_at, added_at) <= ? AND NOT retired
            ORDER BY bots.name, coalesce(submitted_at, added_at), submissions.id, version""",
            as_of,
        )
    return list({row["name"]: StoredBot(**row) for row in rows}.values())


def player_id(store: Store, bot: StoredBot, params: Mapping[str, str]) -> int:
    """The id of a version with its parameters, which is made if it is new."""
    text = json.dumps(params, sort_keys=True)
    with store.transaction():
        known = store.value("SELECT id FROM players WHERE bot_id = ? AND params = ?", bot.id, text)
        return int(known or store.insert("players", {"bot_id": bot.id, "params": text}))


def with_params(name: str, params: Mapping[str, str]) -> str:
    """As it is typed: `NAME,depth=3`."""
    return ",".join([name, *(f"{key}={value}" for key, value in sorted(params.items()))])


def references(entered: Iterable[tuple[StoredBot, Mapping[str, str]]]) -> tuple[str, ...]:
    """Each by its version, with its parameters."""
    return tuple(with_params(bot.reference, params) for bot, params in entered)


def restore_archive(store: Store, digest: str) -> None:
    """Put a stored version's files back in the cache, where builds look for them."""
    from referee.bots.snapshot import has_archive, install_archive

    if not has_archive(digest):
        rowid = store.value("SELECT rowid FROM snapshots WHERE digest = ?", digest)
        with store.connection.blobopen("snapshots", "archive", rowid, readonly=True) as blob:
            install_archive(digest, cast(BinaryIO, blob))


def archive_size(store: Store, digest: str) -> int:
    return int(store.value("SELECT length(archive) FROM snapshots WHERE digest = ?", digest))


def keep_archive(store: Store, digest: str) -> None:
    from referee.bots.snapshot import archive_path

    if store.row("SELECT 1 FROM snapshots WHERE digest = ?", digest):
        return
    archive = archive_path(digest)
    added = store.rows(
        "INSERT INTO snapshots VALUES (?, zeroblob(?))", digest, archive.stat().st_size
    )
    with (
        archive.open("rb") as source,
        store.connection.blobopen("snapshots", "archive", added.lastrowid or 0) as blob,
    ):
        shutil.copyfileobj(source, blob)


def set_note(store: Store, bot_id: int, text: str) -> None:
    """An empty one removes it."""
    if len(text) > _LONGEST_NOTE:
        raise InputError(f"a note has at most {_LONGEST_NOTE:,} characters. Shorten it.")
    with store.transaction():
        store.rows("DELETE FROM bot_notes WHERE bot_id = ?", bot_id)
        if note := text.strip().encode(errors="replace").decode():
            store.insert("bot_notes", {"bot_id": bot_id, "note": note})


def notes_by_version(store: Store) -> dict[int, str]:
    return dict(store.rows("SELECT bot_id, note FROM bot_notes").fetchall())


def rename_bot(store: Store, owner: str, old: str, new: str) -> None:
    """No bot may have the new name yet. Replays keep the old one, which `replay_text` replaces."""
    entries = store.rows(
        """SELECT tournament_id, number, label FROM entrants JOIN players ON players.id = player_id
        JOIN bots ON bots.id = bot_id WHERE owner = ? AND name = ?""",
        *(owner, old),
    ).fetchall()
    as_label = re.compile(rf"^{re.escape(old)}(?=$|[@,#])")
    in_sentence = re.compile(rf"(?<![\w-]){re.escape(old)}(?![\w-])")
    with store.transaction():
        for tournament, number, label in entries:
            sql = "UPDATE entrants SET label = ? WHERE tournament_id = ? AND number = ?"
            store.rows(sql, as_label.sub(new, label), tournament, number)
        for tournament in {entry[0] for entry in entries}:
            keys = json.loads(
                store.value("SELECT config FROM tournaments WHERE id = ?", tournament)
            )
            keys["bots"] = [as_label.sub(new, bot) for bot in keys["bots"]]
            if "finding" in keys:
                keys["finding"] = in_sentence.sub(new, keys["finding"])
            if "tune" in keys:
                keys["tune"]["bot"] = as_label.sub(new, keys["tune"]["bot"])
            sql = "UPDATE tournaments SET config = ? WHERE id = ?"
            store.rows(sql, json.dumps(keys), tournament)
        for table in ("bots", "submissions"):
            store.rows(f"UPDATE {table} SET name = ? WHERE owner = ? AND name = ?", new, owner, old)
        sql = "UPDATE rulings SET bot = ? WHERE bot = ? AND bot NOT IN (SELECT name FROM bots)"
        store.rows(sql, new, old)


def change_owner(store: Store, old: str, new: str) -> None:
    """Of one who was never on the roster. An extension of the new owner's stays."""
    with store.transaction():
        for table in ("bots", "submissions", "tokens", "rulings", "deadlines"):
            store.rows(f"UPDATE OR IGNORE {table} SET owner = ? WHERE owner = ?", new, old)
        for table in ("deadlines", "aliases"):
            store.rows(f"DELETE FROM {table} WHERE owner = ?", old)

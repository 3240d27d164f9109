"""Who may take part: the students of a class with their public aliases, and contestants' tokens."""

import hashlib
import json
import secrets
import unicodedata
from collections.abc import Mapping
from typing import Literal

import msgspec

from referee.errors import InputError, suggest
from referee.results.store.database import Store, now

_MAX_OWNER_LENGTH = 100


class Student(msgspec.Struct, frozen=True):
    id: int
    owner: str
    alias: str
    name: str
    ids: tuple[str, ...]  # student numbers and logins, the main one first
    email: str | None
    team: str | None
    groups: tuple[str, ...] = ()  # on the learning platform

    def facts(self) -> dict[str, str | None]:
        """The first columns of any table of students."""
        return {
            "name": self.name,
            "id": self.ids[0] if self.ids else None,
            "email": self.email,
            "team": self.team,
            "owner": self.owner,
            "alias": self.alias,
        }


class StoredToken(msgspec.Struct, frozen=True):
    id: int
    owner: str
    added_at: str
    revoked_at: str | None
    student: str | None  # whose it is, if it was made for one on the roster


def list_students(store: Store, *, removed: bool = False) -> list[Student]:
    """Those on the roster, or else those who were."""
    sql = """SELECT id, owner, alias, name, ids, email, team, groups
        FROM students JOIN aliases USING (owner) WHERE is_removed = ? ORDER BY id"""
    rows = store.rows(sql, removed)
    return [
        Student(**{**row, **{key: tuple(json.loads(row[key])) for key in ("ids", "groups")}})
        for row in rows
    ]


def save_student(store: Store, student: Student) -> Student:
    """One whose id is 0 is new. A student's tokens follow them to another team."""
    ids, groups = json.dumps(student.ids), json.dumps(student.groups)
    values = (student.owner, student.name, ids, student.email, student.team, groups)
    solo_owner = None if student.team else student.owner
    with store.transaction():
        sql = "INSERT OR IGNORE INTO aliases (owner, alias) VALUES (?, ?)"
        store.rows(sql, student.owner, student.alias)
        store.rows("UPDATE aliases SET is_unclaimed = 0 WHERE owner = ?", student.owner)
        if not student.id:
            sql = """INSERT INTO students (owner, name, ids, email, team, groups, solo_owner)
                VALUES (?, ?, ?, ?, ?, ?, ?)"""
            added = store.rows(sql, *values, solo_owner).lastrowid
            return msgspec.structs.replace(student, id=added)
        sql = """UPDATE students SET owner = ?, name = ?, ids = ?, email = ?, team = ?, groups = ?,
            solo_owner = coalesce(?, solo_owner), is_removed = 0 WHERE id = ?"""
        store.rows(sql, *values, solo_owner, student.id)
        store.rows("UPDATE tokens SET owner = ? WHERE student_id = ?", student.owner, student.id)
        return student


def remove_student(store: Store, student: Student) -> None:
    store.write("UPDATE students SET is_removed = 1 WHERE id = ?", student.id)


def solo_owners(store: Store) -> dict[int, str]:
    """By student, for those who have ever worked alone."""
    sql = "SELECT id, solo_owner FROM students WHERE solo_owner IS NOT NULL"
    return dict(store.rows(sql).fetchall())


def deserted_owners(store: Store) -> set[str]:
    """Those whose bot was retired because their last student left."""
    return set(store.column("SELECT owner FROM aliases WHERE is_deserted"))


def set_deserted(store: Store, owner: str, deserted: bool) -> None:
    store.write("UPDATE aliases SET is_deserted = ? WHERE owner = ?", deserted, owner)


def aliases(store: Store) -> dict[str, str]:
    """By owner, also of those who have left the roster."""
    return dict(store.rows("SELECT owner, alias FROM aliases").fetchall())


def add_unclaimed(store: Store, owner: str, alias: str) -> None:
    sql = "INSERT INTO aliases (owner, alias, is_unclaimed) VALUES (?, ?, 1)"
    store.rows(sql, owner, alias)


def unclaimed_owners(store: Store) -> dict[str, str | None]:
    """Those who were never on the roster, each with the download that its bot came in, if any."""
    sql = """SELECT owner, max(download) FROM (
            SELECT owner, download FROM submissions UNION SELECT owner, NULL FROM tokens
            UNION SELECT owner, NULL FROM aliases)
        WHERE owner NOT IN (SELECT owner FROM aliases WHERE NOT is_unclaimed) GROUP BY owner"""
    return dict(store.rows(sql).fetchall())


def alias_of(store: Store, owner: str) -> str | None:
    alias: str | None = store.value("SELECT alias FROM aliases WHERE owner = ?", owner)
    return alias


def has_students(store: Store, tournament_id: int) -> bool:
    sql = """SELECT 1 FROM entrants JOIN players ON players.id = player_id
        JOIN bots ON bots.id = bot_id JOIN aliases USING (owner) WHERE tournament_id = ?"""
    return bool(store.row(sql, tournament_id))


def find_student(store: Store, reference: str) -> Student | None:
    """By an id, e-mail address or name, or by the owner or alias of one who works alone."""
    wanted = reference.casefold()
    found = [
        one
        for one in list_students(store)
        for known in [(one.name, one.email, *one.ids, *[one.owner, one.alias] * (not one.team))]
        if wanted in (text.casefold() for text in known if text)
    ]
    if len(found) > 1 and not (found := [one for one in found if one.owner == reference]):
        raise InputError(
            f"several students go by {reference!r}. Give an id or an e-mail address from "
            "`referee roster list`."
        )
    return found[0] if found else None


def find_owner(store: Store, reference: str) -> str | None:
    """By its alias, or by one of its students."""
    if owner := store.value("SELECT owner FROM aliases WHERE alias = ?", reference):
        return str(owner)
    student = find_student(store, reference)
    return student.owner if student else None


def get_owner(store: Store, reference: str) -> str:
    """The owner that the organiser means by its own name, its alias or one of its students."""
    sql = """SELECT owner FROM aliases
        UNION SELECT owner FROM tokens UNION SELECT owner FROM submissions"""
    owners = store.column(sql)
    if reference in owners:
        return reference
    if owner := find_owner(store, reference):
        return owner
    names = [*owners, *(one.name for one in list_students(store))]
    raise InputError(f"unknown owner {reference!r}. {suggest(reference, dict.fromkeys(names))}")


def checked_owner(name: str) -> str:
    owner = " ".join(unicodedata.normalize("NFC", name).split())
    if not 0 < len(owner) <= _MAX_OWNER_LENGTH or not owner.isprintable():
        raise InputError(
            f"an owner's name must be 1 to {_MAX_OWNER_LENGTH} printable characters, not "
            f"{name!r:.120}."
        )
    return owner


def add_token(store: Store, owner: str, student_id: int | None = None) -> str:
    token = f"tic_{secrets.token_hex(24)}"
    row = {"owner": owner, "student_id": student_id, "sha256": hashed(token), "added_at": now()}
    store.insert("tokens", row)
    return token


def list_tokens(store: Store) -> list[StoredToken]:
    sql = """SELECT tokens.id, tokens.owner, added_at, revoked_at, name FROM tokens
        LEFT JOIN students ON students.id = student_id ORDER BY tokens.owner, tokens.id"""
    return [StoredToken(*row) for row in store.rows(sql)]


def token_state(store: Store, owner: str, student_id: int) -> Literal["active", "revoked"] | None:
    """Of the student's own tokens and their owner's. None if they are due a new one."""
    sql = """SELECT revoked_at IS NULL AS is_active, has_lapsed FROM tokens
        WHERE owner = ?1 AND coalesce(student_id, ?2) = ?2 ORDER BY is_active DESC, id DESC"""
    latest = store.row(sql, owner, student_id)
    if not latest or latest["has_lapsed"]:
        return None
    return "active" if latest["is_active"] else "revoked"


def revoke_tokens(store: Store, owner: str, token_id: int | None = None) -> int:
    """All of an owner's, or only one. Returns how many were still good."""
    if owner not in (owners := dict.fromkeys(token.owner for token in list_tokens(store))):
        raise InputError(f"{store.path} has no token of {owner!r}. {suggest(owner, owners)}")
    own = [token.id for token in list_tokens(store) if token.owner == owner]
    if token_id is not None and token_id not in own:
        raise InputError(f"{owner} has no token {token_id}. `referee token list` gives their ids.")
    sql = """UPDATE tokens SET revoked_at = ?1 WHERE owner = ?2 AND revoked_at IS NULL
        AND (?3 IS NULL OR id = ?3)"""
    return store.write(sql, now(), owner, token_id).rowcount


def revoke_students_tokens(store: Store, student_id: int) -> int:
    sql = "UPDATE tokens SET revoked_at = ? WHERE student_id = ? AND revoked_at IS NULL"
    return store.write(sql, now(), student_id).rowcount


def lapse_tokens(store: Store, *, owner: str | None = None, student_id: int | None = None) -> None:
    """Of an owner or a student who has left the roster. Unlike revoking, it is no verdict."""
    sql = """UPDATE tokens SET revoked_at = ?, has_lapsed = 1
        WHERE (owner = ? OR student_id = ?) AND revoked_at IS NULL"""
    store.rows(sql, now(), owner, student_id)


def token_owner(store: Store, token_sha256: str) -> str | None:
    """None for a token that is unknown or revoked."""
    sql = "SELECT owner FROM tokens WHERE sha256 = ? AND revoked_at IS NULL"
    owner: str | None = store.value(sql, token_sha256)
    return owner


def read_sessions(store: Store) -> dict[str, tuple[str, float]]:
    """By the hash of a key, the oldest first: its token's hash, and when it ends."""
    rows = store.rows("SELECT * FROM sessions ORDER BY ends_at")
    return {key: (token, ends_at) for key, token, ends_at in rows}


def change_sessions(store: Store, changes: Mapping[str, tuple[str, float] | None]) -> None:
    with store.transaction():
        store.write_many("DELETE FROM sessions WHERE sha256 = ?", zip(changes))
        begun = [(key, *session) for key, session in changes.items() if session]
        store.write_many("INSERT INTO sessions VALUES (?, ?, ?)", begun)


def hashed(secret: str) -> str:
    # A token has 192 random bits, so no salt or slow hash is needed against guessing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()

"""Contestants' tokens. Only their hashes are stored."""

import hashlib
import secrets
import unicodedata
from typing import Literal

import msgspec

from referee.errors import InputError, suggest
from referee.store.database import Store, now

_MAX_OWNER_LENGTH = 100


class StoredToken(msgspec.Struct, frozen=True):
    id: int
    owner: str
    added_at: str
    revoked_at: str | None
    student: str | None  # whose it is, if it was made for one on the roster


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
    row = {"owner": owner, "student_id": student_id, "sha256": _hashed(token), "added_at": now()}
    with store.transaction():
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
    with store.transaction():
        sql = """UPDATE tokens SET revoked_at = ?1 WHERE owner = ?2 AND revoked_at IS NULL
            AND (?3 IS NULL OR id = ?3)"""
        return store.rows(sql, now(), owner, token_id).rowcount


def revoke_students_tokens(store: Store, student_id: int) -> int:
    with store.transaction():
        sql = "UPDATE tokens SET revoked_at = ? WHERE student_id = ? AND revoked_at IS NULL"
        return store.rows(sql, now(), student_id).rowcount


def lapse_tokens(store: Store, *, owner: str | None = None, student_id: int | None = None) -> None:
    """Of an owner or a student who has left the roster. Unlike revoking, it is no verdict."""
    sql = """UPDATE tokens SET revoked_at = ?, has_lapsed = 1
        WHERE (owner = ? OR student_id = ?) AND revoked_at IS NULL"""
    store.rows(sql, now(), owner, student_id)


def token_owner(store: Store, token: str) -> str | None:
    """None for a token that is unknown or revoked."""
    sql = "SELECT owner FROM tokens WHERE sha256 = ? AND revoked_at IS NULL"
    owner: str | None = store.value(sql, _hashed(token))
    return owner


def _hashed(token: str) -> str:
    # A token has 192 random bits, so no salt or slow hash is needed against guessing.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()

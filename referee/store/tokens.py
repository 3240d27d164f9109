"""Contestants' tokens. Only their hashes are stored."""

import hashlib
import secrets
import unicodedata

import msgspec

from referee.errors import InputError, suggest
from referee.store.database import Store, now

_MAX_OWNER_LENGTH = 100


class Token(msgspec.Struct, frozen=True):
    id: int
    owner: str
    added_at: str
    revoked_at: str | None


def checked_owner(name: str) -> str:
    owner = " ".join(unicodedata.normalize("NFC", name).split())
    if not 0 < len(owner) <= _MAX_OWNER_LENGTH or not owner.isprintable():
        raise InputError(
            f"an owner's name must be 1 to {_MAX_OWNER_LENGTH} printable characters, not "
            f"{name!r:.120}."
        )
    return owner


def add_token(store: Store, owner: str) -> str:
    token = f"tic_{secrets.token_hex(24)}"
    with store.transaction():
        store.insert("tokens", {"owner": owner, "sha256": _hashed(token), "added_at": now()})
    return token


def list_tokens(store: Store) -> list[Token]:
    sql = "SELECT id, owner, added_at, revoked_at FROM tokens ORDER BY owner, id"
    return [Token(*row) for row in store.rows(sql)]


def revoke_tokens(store: Store, owner: str) -> int:
    """All of an owner's. Returns how many were still good."""
    if owner not in (owners := dict.fromkeys(token.owner for token in list_tokens(store))):
        raise InputError(f"{store.path} has no token of {owner!r}. {suggest(owner, owners)}")
    with store.transaction():
        sql = "UPDATE tokens SET revoked_at = ? WHERE owner = ? AND revoked_at IS NULL"
        return store.rows(sql, now(), owner).rowcount


def token_owner(store: Store, token: str) -> str | None:
    """None for a token that is unknown or revoked."""
    sql = "SELECT owner FROM tokens WHERE sha256 = ? AND revoked_at IS NULL"
    owner: str | None = store.value(sql, _hashed(token))
    return owner


def _hashed(token: str) -> str:
    # A token has 192 random bits, so no salt or slow hash is needed against guessing.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()

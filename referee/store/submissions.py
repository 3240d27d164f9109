"""Submissions, from their arrival to their verdict."""

from typing import Literal

import msgspec

from referee.store import bots
from referee.store.database import Store, now

_SELECT = """SELECT submissions.id, submissions.owner, submissions.name, submissions.digest,
    submitted_at, status, reason, version, progress
    FROM submissions LEFT JOIN bots ON bots.id = bot_id"""


class Submission(msgspec.Struct, frozen=True):
    id: int
    owner: str
    name: str
    digest: str
    submitted_at: str
    status: Literal["pending", "accepted", "rejected"]
    reason: str | None
    version: int | None
    progress: str


def add_submission(store: Store, owner: str, name: str, digest: str, size: int) -> Submission:
    """With its files from the cache, so that the database alone is enough to check it."""
    with store.transaction():
        bots.keep_archive(store, digest)
        row = {"owner": owner, "name": name, "digest": digest, "bytes": size}
        added = store.insert("submissions", row | {"submitted_at": now(), "status": "pending"})
        return Submission(*store.row(f"{_SELECT} WHERE submissions.id = ?", added))


def add_refusal(store: Store, owner: str, reason: str) -> None:
    """An upload that never came to a check. It counts towards the hourly limit all the same."""
    row = {"owner": owner, "submitted_at": now(), "status": "rejected", "reason": reason}
    with store.transaction():
        store.insert("submissions", row)


def find_submission(store: Store, owner: str, submission_id: int) -> Submission | None:
    where = "submissions.id = ? AND submissions.owner = ? AND submissions.digest IS NOT NULL"
    row = store.row(f"{_SELECT} WHERE {where}", submission_id, owner)
    return Submission(*row) if row else None


def pending_submissions(store: Store) -> list[Submission]:
    rows = store.rows(f"{_SELECT} WHERE status = 'pending' ORDER BY submissions.id")
    return [Submission(*row) for row in rows]


def add_progress(store: Store, submission: Submission, text: str) -> None:
    with store.transaction():
        sql = "UPDATE submissions SET progress = progress || ? WHERE id = ?"
        store.rows(sql, f"{text}\n", submission.id)


def accept(store: Store, submission: Submission, built_bytes: int) -> bots.StoredBot:
    """It becomes the latest version, unless a later submission's check finished first."""
    name, owner = submission.name, submission.owner
    with store.transaction():
        bot = bots.add_version(store, name, submission.digest, owner, submission.submitted_at)
        store.rows(
            """UPDATE submissions SET status = 'accepted', bot_id = ?, bytes = bytes + ?
            WHERE id = ?""",
            *(bot.id, built_bytes, submission.id),
        )
        overtaken = "SELECT 1 FROM submissions WHERE id > ? AND name = ? AND status = 'accepted'"
        if not store.row(overtaken, submission.id, name):
            bots.make_latest(store, bot)
        return bot


def reject(store: Store, submission: Submission, reason: str) -> None:
    with store.transaction():
        sql = "UPDATE submissions SET status = 'rejected', reason = ?, bytes = 0 WHERE id = ?"
        store.rows(sql, reason, submission.id)
        if not is_wanted(store, submission.digest):
            store.rows("DELETE FROM snapshots WHERE digest = ?", submission.digest)


def is_wanted(store: Store, digest: str) -> bool:
    """Whether these files are a stored version, or may become one."""
    sql = """SELECT 1 FROM bots WHERE digest = ?1
        UNION ALL SELECT 1 FROM submissions WHERE digest = ?1 AND status = 'pending'"""
    return bool(store.row(sql, digest))


def claimed_names(store: Store) -> list[tuple[str, str | None]]:
    """Each name that has been used, with its owner: None for the organiser."""
    sql = """SELECT name, owner FROM bots
        UNION SELECT name, owner FROM submissions WHERE name IS NOT NULL"""
    return [(name, owner) for name, owner in store.rows(sql)]


def times_since(store: Store, owner: str, since: str) -> list[str]:
    """When an owner has submitted since then, earliest first."""
    sql = "SELECT submitted_at FROM submissions WHERE owner = ? AND submitted_at > ? ORDER BY 1"
    return [row[0] for row in store.rows(sql, owner, since)]


def stored_bytes(store: Store, owner: str) -> dict[str, int]:
    """By digest, of an owner's accepted and pending submissions."""
    sql = """SELECT digest, max(bytes) FROM submissions WHERE owner = ? AND status != 'rejected'
        GROUP BY digest"""
    return dict(store.rows(sql, owner).fetchall())

"""Submissions, from their arrival to their verdict, when they are due, and which of them count."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import msgspec

from referee.results.store import bots, roster, rulings
from referee.results.store.database import Store, now
from referee.text import summary_of

_SELECT = """SELECT submissions.id, submissions.owner,
    coalesce(submissions.name, ''), coalesce(submissions.digest, ''),
    submitted_at, status, reason, version, progress, is_dated, marked_late, download
    FROM submissions LEFT JOIN bots ON bots.id = bot_id"""

EVERYONE = ""

EntryStatus = Literal["on time", "late", "rejected", "missing"]


class Arrival(NamedTuple):
    """What is known of when something was handed in."""

    at: str
    is_dated: bool = True  # otherwise `at` is only when it was imported
    marked_late: bool = False  # by the learning platform
    download: str | None = None  # the platform or "folder", if it was imported

    @property
    def known_time(self) -> str | None:
        return self.at if self.is_dated else None


class Submission(msgspec.Struct, frozen=True):
    id: int
    owner: str
    name: str  # empty, like the digest, for an upload that was refused unchecked
    digest: str
    submitted_at: str
    status: Literal["pending", "accepted", "rejected"]
    reason: str | None
    version: int | None
    progress: str
    is_dated: int
    marked_late: int
    download: str | None

    @property
    def arrival(self) -> Arrival:
        return Arrival(
            self.submitted_at, bool(self.is_dated), bool(self.marked_late), self.download
        )


class Deadlines(NamedTuple):
    general: str | None
    extensions: dict[str, str]  # by owner

    def of(self, owner: str) -> str | None:
        """An extension never brings a deadline forward."""
        return max(filter(None, (self.general, self.extensions.get(owner))), default=None)

    def is_open(self) -> bool:
        return (self.general or "") >= now() or self.has_open_extension()

    def has_open_extension(self) -> bool:
        return max(self.extensions.values(), default="") >= now()

    def is_late(self, owner: str, arrival: Arrival) -> bool:
        """A hand-in with no time is late only by its platform's mark, which an extension lifts."""
        if arrival.marked_late and owner not in self.extensions:
            return True
        due = self.of(owner)
        return bool(due and arrival.is_dated and arrival.at > due)


class FinalEntry(msgspec.Struct, frozen=True):
    """One place in a final: an owner on the roster, or without a roster a submitted bot."""

    owner: str
    name: str  # the bot's, which on a roster is the alias
    status: EntryStatus
    deadline: str | None  # the owner's own
    bot: bots.StoredBot | None = None  # the last that came on time, or if late the last of all
    submitted_at: str | None = None  # None also if the download did not say
    remark: str | None = None  # why it is not on time, or that something later does not count


def add_submission(
    store: Store, owner: str, name: str, digest: str, size: int, arrival: Arrival | None = None
) -> Submission:
    """With its files from the cache, so that the database alone is enough to check it."""
    with store.transaction():
        bots.keep_archive(store, digest)
        row = {"owner": owner, "name": name, "digest": digest, "bytes": size}
        added = store.insert("submissions", row | _columns(arrival) | {"status": "pending"})
        return Submission(*store.row(f"{_SELECT} WHERE submissions.id = ?", added))


def add_refusal(store: Store, owner: str, reason: str, arrival: Arrival | None = None) -> None:
    """An upload that never came to a check. It counts towards the hourly limit all the same."""
    row = {"owner": owner, "status": "rejected", "reason": reason, **_columns(arrival)}
    store.insert("submissions", row)


def _columns(arrival: Arrival | None) -> dict[str, object]:
    columns = (arrival or Arrival(now()))._asdict()
    return {"submitted_at": columns.pop("at"), **columns}


def find_submission(store: Store, owner: str, submission_id: int) -> Submission | None:
    where = "submissions.id = ? AND submissions.owner = ?"
    row = store.row(f"{_SELECT} WHERE {where}", submission_id, owner)
    return Submission(*row) if row else None


def list_submissions(store: Store, owner: str | None = None) -> list[Submission]:
    """Everyone's or one owner's, in the order in which they were handed in."""
    where, values = ("", []) if owner is None else ("WHERE submissions.owner = ?", [owner])
    rows = store.rows(f"{_SELECT} {where} ORDER BY submitted_at, submissions.id", *values)
    return [Submission(*row) for row in rows]


def set_time(store: Store, submission: Submission, at: str) -> None:
    """Of an accepted one. That can change which version is the latest."""
    with store.transaction():
        sql = "UPDATE submissions SET submitted_at = ?, is_dated = 1 WHERE id = ?"
        store.rows(sql, at, submission.id)
        last = """SELECT bot_id FROM submissions WHERE name = ? AND status = 'accepted'
            ORDER BY submitted_at DESC, id DESC LIMIT 1"""
        bots.make_latest(store, bots.bot_by_id(store, store.value(last, submission.name)))


def move_to_name(store: Store, owner: str, name: str) -> None:
    """Make all that an owner has sent versions of one bot, and retire their others."""
    with store.transaction():
        sent = [one for one in list_submissions(store, owner) if one.name]
        for one in sent:
            store.rows("UPDATE submissions SET name = ? WHERE id = ?", name, one.id)
            if one.status == "accepted":
                accept(store, msgspec.structs.replace(one, name=name), 0)
        store.rows("UPDATE bots SET retired = 1 WHERE owner = ? AND name != ?", owner, name)


def pending_submissions(store: Store) -> list[Submission]:
    rows = store.rows(f"{_SELECT} WHERE status = 'pending' ORDER BY submissions.id")
    return [Submission(*row) for row in rows]


def add_progress(store: Store, submission: Submission, text: str) -> None:
    sql = "UPDATE submissions SET progress = progress || ? WHERE id = ?"
    store.write(sql, f"{text}\n", submission.id)


def accept(
    store: Store, submission: Submission, built_bytes: int, game: str | None = None
) -> bots.StoredBot:
    """It becomes the latest version, unless a later submission was accepted first."""
    name, owner = submission.name, submission.owner
    with store.transaction():
        bot = bots.add_version(store, name, submission.digest, owner, submission.submitted_at)
        store.rows(
            """UPDATE submissions SET status = 'accepted', bot_id = ?, bytes = bytes + ?,
            game = coalesce(?, game) WHERE id = ?""",
            *(bot.id, built_bytes, game, submission.id),
        )
        overtaken = """SELECT 1 FROM submissions
            WHERE (submitted_at, id) > (?, ?) AND name = ? AND status = 'accepted'"""
        if not store.row(overtaken, submission.submitted_at, submission.id, name):
            bots.make_latest(store, bot)
        return bot


def accepted_for(store: Store, bot_id: int, game: str) -> bool:
    return bool(store.row("SELECT 1 FROM submissions WHERE bot_id = ? AND game = ?", bot_id, game))


def reject(store: Store, submission: Submission, reason: str) -> None:
    with store.transaction():
        sql = "UPDATE submissions SET status = 'rejected', reason = ?, bytes = 0 WHERE id = ?"
        store.rows(sql, reason, submission.id)
        if not is_wanted(store, submission.digest):
            store.rows("DELETE FROM snapshots WHERE digest = ?", submission.digest)


def is_wanted(store: Store, digest: str) -> bool:
    """Whether these files are a stored version of a bot or a game, or may become one."""
    sql = """SELECT 1 FROM bots WHERE digest = ?1
        UNION ALL SELECT 1 FROM games WHERE digest = ?1
        UNION ALL SELECT 1 FROM submissions WHERE digest = ?1 AND status = 'pending'"""
    return bool(store.row(sql, digest))


def claimed_names(store: Store) -> list[tuple[str, str | None]]:
    """Each name that has been used, with its owner: None for the organiser."""
    sql = """SELECT name, owner FROM bots
        UNION SELECT name, owner FROM submissions WHERE name IS NOT NULL
        UNION SELECT alias, owner FROM aliases"""
    return [(name, owner) for name, owner in store.rows(sql)]


def times_since(store: Store, owner: str, since: str) -> list[str]:
    """When an owner has submitted since then, earliest first."""
    sql = "SELECT submitted_at FROM submissions WHERE owner = ? AND submitted_at > ? ORDER BY 1"
    return store.column(sql, owner, since)


def stored_bytes(store: Store, owner: str) -> dict[str, int]:
    """Of an owner's accepted and pending submissions: by digest, and by the key of packages."""
    sql = """SELECT digest, max(bytes) FROM submissions WHERE owner = ?1 AND status != 'rejected'
        GROUP BY digest
        UNION ALL SELECT packages_key, max(packages_bytes) FROM submissions
        WHERE owner = ?1 AND packages_key IS NOT NULL GROUP BY packages_key"""
    return dict(store.rows(sql, owner).fetchall())


def charge_packages(store: Store, submission: Submission, key: str, size: int) -> None:
    sql = "UPDATE submissions SET packages_key = ?, packages_bytes = ? WHERE id = ?"
    store.rows(sql, key, size, submission.id)


def are_packages_wanted(store: Store, key: str) -> bool:
    return bool(store.row("SELECT 1 FROM submissions WHERE packages_key = ?", key))


def read_deadlines(store: Store, general: str | None = None) -> Deadlines:
    """`general` stands in for the deadline that `serve` or `bot import` last stored."""
    stored = dict(store.rows("SELECT owner, due_at FROM deadlines").fetchall())
    last = stored.pop(EVERYONE, None)
    return Deadlines(general or last, stored)


def set_deadline(store: Store, owner: str, due_at: str | None) -> None:
    with store.transaction():
        store.rows("DELETE FROM deadlines WHERE owner = ?", owner)
        if due_at:
            store.rows("INSERT INTO deadlines VALUES (?, ?)", owner, due_at)


def student_entries(store: Store, deadlines: Deadlines) -> list[tuple[roster.Student, FinalEntry]]:
    """For each student on the roster, in its order. The members of a team share an entry."""
    by_name = {(entry.owner, entry.name): entry for entry in list_entries(store, deadlines)}
    return [(one, by_name[one.owner, one.alias]) for one in roster.list_students(store)]


def list_entries(store: Store, deadlines: Deadlines) -> list[FinalEntry]:
    """By name. Also of those who have a token or are on the roster, and have sent nothing."""
    aliases = roster.aliases(store)
    enrolled = {student.owner for student in roster.list_students(store)}
    sent = list_submissions(store)
    places: dict[tuple[str, str], list[Submission]] = {(o, aliases[o]): [] for o in enrolled}
    has_a_bot = {one.owner for one in sent if one.name}
    for one in sent:
        if one.owner in aliases or one.name or one.owner not in has_a_bot:
            name = aliases.get(one.owner) or one.name or one.owner
            places.setdefault((one.owner, name), []).append(one)
    holders = {token.owner for token in roster.list_tokens(store) if not token.revoked_at}
    for owner in holders - aliases.keys() - {one.owner for one in sent}:
        places[owner, owner] = []
    entries = [_entry(store, *place, own, deadlines) for place, own in places.items()]
    excluded = rulings.excluded_bot_ids(store)
    for number, entry in enumerate(entries):
        if rulings.is_excluded(store, entry.owner) or (entry.bot and entry.bot.id in excluded):
            why = "the organiser has excluded it"
            entries[number] = FinalEntry(
                entry.owner, entry.name, "rejected", entry.deadline, remark=why
            )
    return sorted(entries, key=lambda entry: entry.name)


def _entry(
    store: Store, owner: str, name: str, sent: Sequence[Submission], deadlines: Deadlines
) -> FinalEntry:
    due = deadlines.of(owner)
    if bots.is_retired(store, name):
        return FinalEntry(owner, name, "rejected", due, remark="the organiser has retired it")
    if not sent:
        return FinalEntry(owner, name, "missing", due, remark="nothing was handed in")
    last = sent[-1]
    accepted = [one for one in sent if one.status == "accepted"]
    on_time = [one for one in accepted if not deadlines.is_late(owner, one.arrival)]
    if not accepted:
        status: EntryStatus = "missing" if last.status == "pending" else "rejected"
        return FinalEntry(owner, name, status, due, None, last.arrival.known_time, _flaw(last, due))
    counted = (on_time or accepted)[-1]
    bot = bots.find_version(store, name, counted.digest or "")
    if not on_time:
        return FinalEntry(
            owner, name, "late", due, bot, counted.arrival.known_time, _flaw(counted, due)
        )
    if not due and on_time == accepted:
        bot = bots.find_bot(store, name)  # the organiser may have gone back with `bot add`
    same = last.status == "accepted" and last.digest == counted.digest
    remark = None if same else f"a later version does not count: {_flaw(last, due)}"
    return FinalEntry(owner, name, "on time", due, bot, counted.arrival.known_time, remark)


def _flaw(submission: Submission, due: str | None) -> str:
    if submission.status == "pending":
        return "`referee serve` has yet to check it"
    if submission.status == "rejected":
        return f"it was rejected ({summary_of(submission.reason or '').removesuffix('.')})"
    if due and submission.is_dated and submission.submitted_at > due:
        return f"it came at {submission.submitted_at}, after the deadline of {due}"
    return "the learning platform marked it late"

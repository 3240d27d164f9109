"""Submissions, from their arrival to their verdict, when they are due, and which of them count."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from referee.results.store import bots, roster, rulings
from referee.results.store.database import Store, now
from referee.text import counted, summary_of

_SELECT = """SELECT submissions.id, submissions.owner,
    coalesce(submissions.name, ''), coalesce(submissions.digest, ''),
    submitted_at, status, reason, version, progress, is_dated, marked_late, download,
    hand_in, is_withdrawn
    FROM submissions LEFT JOIN bots ON bots.id = bot_id"""

EVERYONE = ""

Timeliness = Literal["on time", "time unknown", "late"]
EntryStatus = Timeliness | Literal["rejected", "unmatched", "missing"]


class Arrival(NamedTuple):
    """What is known of when something was handed in."""

    at: str
    is_dated: bool = True  # otherwise `at` is only when it was imported
    marked_late: bool = False  # by the learning platform
    download: str | None = None  # the platform or "folder", if it was imported
    hand_in: str | None = None  # what the download calls it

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
    hand_in: str | None
    is_withdrawn: int

    @property
    def arrival(self) -> Arrival:
        marks = bool(self.is_dated), bool(self.marked_late)
        return Arrival(self.submitted_at, *marks, self.download, self.hand_in)

    @property
    def precedence(self) -> tuple[bool, int, str, int]:
        """The greatest is its bot's latest. Work with no time never displaces dated work."""
        return not self.is_withdrawn, self.is_dated, self.submitted_at, self.id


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
        return self.timeliness(owner, arrival) == "late"

    def timeliness(self, owner: str, arrival: Arrival) -> Timeliness:
        """An extension lifts a platform's mark. What was imported in time also came in time."""
        if arrival.marked_late and owner not in self.extensions:
            return "late"
        if (due := self.of(owner)) and arrival.at > due:
            return "late" if arrival.is_dated else "time unknown"
        return "on time"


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
    with store.transaction():
        sql = "UPDATE submissions SET submitted_at = ?, is_dated = 1 WHERE id = ?"
        store.rows(sql, at, submission.id)
        _choose_latest(store, submission.owner)


def withdraw(store: Store, withdrawn: Iterable[Submission]) -> None:
    with store.transaction():
        for one in withdrawn:
            store.rows("UPDATE submissions SET is_withdrawn = 1 WHERE id = ?", one.id)
            _choose_latest(store, one.owner)


def move_to_name(store: Store, owner: str, name: str) -> None:
    """Make all that an owner has sent versions of one bot, and retire their others."""
    with store.transaction():
        sent = [one for one in list_submissions(store, owner) if one.name]
        for one in sent:
            store.rows("UPDATE submissions SET name = ? WHERE id = ?", name, one.id)
            if one.status == "accepted":
                accept(store, replace(one, name=name), 0)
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
    """It becomes the latest version, unless another takes precedence."""
    name, owner = submission.name, submission.owner
    with store.transaction():
        bot = bots.add_version(store, name, submission.digest, owner, submission.submitted_at)
        store.rows(
            """UPDATE submissions SET status = 'accepted', bot_id = ?, bytes = bytes + ?,
            game = coalesce(?, game) WHERE id = ?""",
            *(bot.id, built_bytes, game, submission.id),
        )
        _choose_latest(store, owner)
        return bot


def _choose_latest(store: Store, owner: str) -> None:
    accepted = (one for one in list_submissions(store, owner) if one.status == "accepted")
    latest = {one.name: one for one in sorted(accepted, key=lambda one: one.precedence)}
    for name, one in latest.items():
        if bot := bots.find_version(store, name, one.digest):
            bots.make_latest(store, bot)


def accepted_for(store: Store, bot_id: int, game: str) -> bool:
    return bool(store.row("SELECT 1 FROM submissions WHERE bot_id = ? AND game = ?", bot_id, game))


def reject(store: Store, submission: Submission, reason: str) -> None:
    with store.transaction():
        sql = "UPDATE submissions SET status = 'rejected', reason = ?, bytes = 0 WHERE id = ?"
        store.rows(sql, reason, submission.id)
        if not is_wanted(store, submission.digest):
            store.rows("DELETE FROM snapshots WHERE digest = ?", submission.digest)


def is_wanted(store: Store, digest: str) -> bool:
    """Whether these files are a stored version of a bot or a game, or may become one.

    A rejected hand-in is kept too, to be compared with the others for copies.
    """
    sql = """SELECT 1 FROM bots WHERE digest = ?1
        UNION ALL SELECT 1 FROM games WHERE digest = ?1
        UNION ALL SELECT 1 FROM submissions
        WHERE digest = ?1 AND (status = 'pending' OR download IS NOT NULL)"""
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


def list_entries(store: Store, deadlines: Deadlines, only: str | None = None) -> list[FinalEntry]:
    """By name, of all owners or `only` one. Also of those who may take part and sent nothing."""
    aliases = roster.aliases(store)
    enrolled = {student.owner for student in roster.list_students(store)}
    sent = list_submissions(store, only)
    places: dict[tuple[str, str], list[Submission]] = {(o, aliases[o]): [] for o in enrolled}
    has_a_bot = {one.owner for one in sent if one.name}
    for one in sent:
        if one.owner in aliases or one.name or one.owner not in has_a_bot:
            name = aliases.get(one.owner) or one.name or one.owner
            places.setdefault((one.owner, name), []).append(one)
    holders = {token.owner for token in roster.list_tokens(store) if not token.revoked_at}
    for owner in holders - aliases.keys() - {one.owner for one in sent}:
        places[owner, owner] = []
    excluded, unmatched = rulings.excluded_bot_ids(store), _unmatched(store) if enrolled else {}
    entries = []
    for (owner, name), own in places.items():
        if only not in (None, owner):
            continue
        entry = _entry(store, owner, name, own, deadlines)
        if rulings.is_excluded(store, owner) or (entry.bot and entry.bot.id in excluded):
            why = "the organiser has excluded it"
            entry = FinalEntry(owner, name, "rejected", entry.deadline, remark=why)
        elif label := next((key for key, owners in unmatched.items() if owner in owners), None):
            doubt = f"the hand-in {label} may be theirs, and has yet to be matched"
            remark = f"{entry.remark}; {doubt}" if own and entry.remark else doubt
            entry = replace(entry, status=entry.status if own else "unmatched", remark=remark)
        elif unmatched and not own:
            waiting = counted(len(unmatched), "unmatched hand-in")
            entry = replace(entry, remark=f"nothing is matched to them, but see {waiting}")
        entries.append(entry)
    return sorted(entries, key=lambda entry: entry.name)


def _entry(
    store: Store, owner: str, name: str, sent: Sequence[Submission], deadlines: Deadlines
) -> FinalEntry:
    due = deadlines.of(owner)
    if bots.is_retired(store, name):
        return FinalEntry(owner, name, "rejected", due, remark="the organiser has retired it")
    if not sent:
        return FinalEntry(owner, name, "missing", due, remark="nothing was handed in")
    last = next((one for one in reversed(sent) if not one.is_withdrawn), sent[-1])
    if not (chosen := counted_submission(sent, deadlines)):
        status: EntryStatus = "missing" if last.status == "pending" else "rejected"
        flaw = _flaw(last, deadlines)
        return FinalEntry(owner, name, status, due, None, last.arrival.known_time, flaw)
    status, remarks = deadlines.timeliness(owner, chosen.arrival), []
    if status == "late":
        remarks.append(_flaw(chosen, deadlines))
    elif status == "time unknown":
        said = "Canvas did not mark it late, but " * (
            chosen.download == "canvas" and not chosen.marked_late
        )
        remarks.append(f"{said}its download gives no time")
    others = [one for one in sent if one.status != "accepted" or one.digest != chosen.digest]
    if last in others:
        remarks.append(f"a later version does not count: {_flaw(last, deadlines)}")
    elif late := [one for one in others if one.is_dated and status == "time unknown"]:
        remarks.append(f"another version does not count: {_flaw(late[-1], deadlines)}")
    bot = bots.find_version(store, name, chosen.digest)
    remark = "; ".join(remarks) or None
    return FinalEntry(owner, name, status, due, bot, chosen.arrival.known_time, remark)


def counted_submission(sent: Iterable[Submission], deadlines: Deadlines) -> Submission | None:
    """Of one bot's: the latest that is accepted and not late, or else the latest late one."""
    return max(
        (one for one in sent if one.status == "accepted" and not one.is_withdrawn),
        key=lambda one: (not deadlines.is_late(one.owner, one.arrival), one.precedence),
        default=None,
    )


def _flaw(submission: Submission, deadlines: Deadlines) -> str:
    due = deadlines.of(submission.owner)
    if submission.status == "pending":
        return f"`referee {'bot import' if submission.download else 'serve'}` has yet to check it"
    if submission.status == "rejected":
        return f"it was rejected ({summary_of(submission.reason or '').removesuffix('.')})"
    if submission.is_withdrawn:
        return "it was withdrawn"
    if not deadlines.is_late(submission.owner, submission.arrival):
        return "it has no time"
    if due and submission.is_dated and submission.submitted_at > due:
        return f"it came at {submission.submitted_at}, after the deadline of {due}"
    return "the learning platform marked it late"


def set_unmatched(
    store: Store, source: str, settled: Iterable[str], candidates: Mapping[str, Sequence[str]]
) -> None:
    """In place of those of the last import of `source`. Both collections go by the hand-in."""
    with store.transaction():
        store.rows("DELETE FROM unmatched_hand_ins WHERE source = ?", source)
        store.write_many("DELETE FROM unmatched_hand_ins WHERE hand_in = ?", zip(settled))
        store.write_many(
            "INSERT OR REPLACE INTO unmatched_hand_ins VALUES (?, ?, ?)",
            [(hand_in, source, json.dumps(owners)) for hand_in, owners in candidates.items()],
        )


def _unmatched(store: Store) -> dict[str, list[str]]:
    """Each with its candidates. Those that came before the roster, and fit nobody, have none."""
    sql = """SELECT owner, '[]' FROM submissions JOIN aliases USING (owner)
        WHERE is_unclaimed AND download IS NOT NULL AND coalesce(digest, '') NOT IN (
            SELECT digest FROM submissions JOIN students USING (owner) WHERE digest IS NOT NULL)
        UNION ALL SELECT hand_in, candidates FROM unmatched_hand_ins"""
    return {hand_in: json.loads(owners) for hand_in, owners in store.rows(sql)}

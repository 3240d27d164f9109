"""The students of a class, and the aliases that stand for them in public."""

import json

import msgspec

from referee.errors import InputError, suggest
from referee.store.database import Store


class Student(msgspec.Struct, frozen=True):
    id: int
    owner: str
    alias: str
    name: str
    ids: tuple[str, ...]  # student numbers and logins, the main one first
    email: str | None
    team: str | None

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


def list_students(store: Store, *, removed: bool = False) -> list[Student]:
    """Those on the roster, or else those who were."""
    sql = """SELECT id, owner, alias, name, ids, email, team
        FROM students JOIN aliases USING (owner) WHERE is_removed = ? ORDER BY id"""
    rows = store.rows(sql, removed)
    return [Student(**{**row, "ids": tuple(json.loads(row["ids"]))}) for row in rows]


def save_student(store: Store, student: Student) -> Student:
    """One whose id is 0 is new. A student's tokens follow them to another team."""
    values = (student.owner, student.name, json.dumps(student.ids), student.email, student.team)
    solo_owner = None if student.team else student.owner
    with store.transaction():
        sql = "INSERT OR IGNORE INTO aliases (owner, alias) VALUES (?, ?)"
        store.rows(sql, student.owner, student.alias)
        store.rows("UPDATE aliases SET is_unclaimed = 0 WHERE owner = ?", student.owner)
        if not student.id:
            sql = """INSERT INTO students (owner, name, ids, email, team, solo_owner)
                VALUES (?, ?, ?, ?, ?, ?)"""
            added = store.rows(sql, *values, solo_owner).lastrowid
            return msgspec.structs.replace(student, id=added)
        sql = """UPDATE students SET owner = ?, name = ?, ids = ?, email = ?, team = ?,
            solo_owner = coalesce(?, solo_owner), is_removed = 0 WHERE id = ?"""
        store.rows(sql, *values, solo_owner, student.id)
        store.rows("UPDATE tokens SET owner = ? WHERE student_id = ?", student.owner, student.id)
        return student


def remove_student(store: Store, student: Student) -> None:
    with store.transaction():
        store.rows("UPDATE students SET is_removed = 1 WHERE id = ?", student.id)


def solo_owners(store: Store) -> dict[int, str]:
    """By student, for those who have ever worked alone."""
    sql = "SELECT id, solo_owner FROM students WHERE solo_owner IS NOT NULL"
    return dict(store.rows(sql).fetchall())


def deserted_owners(store: Store) -> set[str]:
    """Those whose bot was retired because their last student left."""
    return {owner for (owner,) in store.rows("SELECT owner FROM aliases WHERE is_deserted")}


def set_deserted(store: Store, owner: str, deserted: bool) -> None:
    with store.transaction():
        store.rows("UPDATE aliases SET is_deserted = ? WHERE owner = ?", deserted, owner)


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
    owners = [owner for (owner,) in store.rows(sql)]
    if reference in owners:
        return reference
    if owner := find_owner(store, reference):
        return owner
    names = [*owners, *(one.name for one in list_students(store))]
    raise InputError(f"unknown owner {reference!r}. {suggest(reference, dict.fromkeys(names))}")

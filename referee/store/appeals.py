"""Rulings that take matches out of the results. The view `counted_matches` has what is left."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from referee.errors import InputError, suggest
from referee.store.database import Store, now
from referee.store.roster import find_owner
from referee.store.tournaments import StoredSeries, Tournament, list_series

_IN_FORCE = "owner IS ? AND bot IS ? AND version IS ? AND match_id IS ? AND undone_at IS NULL"


class Subject(NamedTuple):
    """An owner, a bot (in one version or in all), or a match."""

    owner: str | None = None
    bot: str | None = None
    version: int | None = None
    match_id: int | None = None

    def __str__(self) -> str:
        if self.bot:
            return f"bot {self.bot}" + (f"@{self.version}" if self.version else "")
        return f"owner {self.owner}" if self.owner else f"match {self.match_id}"


class Ruling(msgspec.Struct, frozen=True):
    owner: str | None
    bot: str | None
    version: int | None
    match_id: int | None
    reason: str
    made_at: str
    undone_at: str | None
    undo_reason: str | None

    @property
    def subject(self) -> Subject:
        return Subject(self.owner, self.bot, self.version, self.match_id)


def owner_or_bot(store: Store, word: str) -> Subject:
    """`word` is an owner, NAME or NAME@VERSION. `owner:` or `bot:` before it says which.

    An owner on a roster may also go by its alias or by one of its students.
    """
    known: dict[str, Subject] = {}
    owner_of = {}
    for name, version, owner in store.rows("SELECT name, version, owner FROM bots"):
        known[f"bot:{name}"] = Subject(bot=name)
        known[f"bot:{name}@{version}"] = Subject(bot=name, version=version)
        owner_of[name] = owner
    for (owner,) in store.rows(
        """SELECT owner FROM bots WHERE owner IS NOT NULL
        UNION SELECT owner FROM tokens UNION SELECT owner FROM submissions
        UNION SELECT owner FROM aliases"""
    ):
        known[f"owner:{owner}"] = Subject(owner=owner)
    as_owner, as_bot = known.get(f"owner:{word}"), known.get(f"bot:{word}")
    if as_owner and as_bot and owner_of.get(word) != word:
        raise InputError(f"{word!r} is an owner and another's bot. Say owner:{word} or bot:{word}.")
    if found := as_owner or as_bot or known.get(word):
        return found
    if owner := find_owner(store, word):
        return Subject(owner=owner)
    names = dict.fromkeys(one.owner or one.bot or "" for one in known.values())
    raise InputError(f"{store.path} has no owner or bot {word!r}. {suggest(word, names)}")


def add_ruling(store: Store, subject: Subject, reason: str) -> None:
    with store.transaction():
        if earlier := store.row(f"SELECT * FROM rulings WHERE {_IN_FORCE}", *subject):
            raise InputError(
                f"{subject} has been out since {earlier['made_at']}: {earlier['reason']}\n"
                "To count it again, add --undo."
            )
        store.insert("rulings", {**subject._asdict(), "reason": reason, "made_at": now()})


def undo_ruling(store: Store, subject: Subject, reason: str | None) -> None:
    with store.transaction():
        sql = f"UPDATE rulings SET undone_at = ?, undo_reason = ? WHERE {_IN_FORCE}"
        if not store.rows(sql, now(), reason, *subject).rowcount:
            raise InputError(f"no ruling on {subject} is in force. `referee rulings` lists them.")


def list_rulings(store: Store) -> list[Ruling]:
    rows = store.rows("SELECT * FROM rulings ORDER BY id")
    return [msgspec.convert(dict(row), Ruling) for row in rows]


def is_excluded(store: Store, owner: str) -> bool:
    return bool(store.row(f"SELECT 1 FROM rulings WHERE {_IN_FORCE}", *Subject(owner=owner)))


def excluded_bot_ids(store: Store) -> set[int]:
    return {row[0] for row in store.rows("SELECT bot_id FROM excluded_bots")}


def excluded_entrants(store: Store, tournament: Tournament) -> set[int]:
    sql = "SELECT entrant FROM excluded_entrants WHERE tournament_id = ?"
    return {row[0] for row in store.rows(sql, tournament.id)}


def uncounted_matches(store: Store) -> dict[int, str]:
    """By id, the name of each one's tournament."""
    rows = store.rows(
        """SELECT match_id, name FROM uncounted_matches CROSS JOIN matches ON matches.id = match_id
        JOIN tournaments ON tournaments.id = tournament_id"""
    )
    return dict(rows.fetchall())


def counted_series(store: Store, tournament: Tournament) -> Iterator[StoredSeries]:
    """One that has lost matches to a ruling goes to whoever won most of the rest, if anyone."""
    wins = defaultdict[int, Counter[int]](Counter)
    for number, entrant, won in store.rows(
        """SELECT series, entrant, sum(outcome = 'win' AND id NOT IN uncounted_matches)
        FROM matches JOIN seats ON match_id = id
        WHERE tournament_id = ?1 AND series IN (
            SELECT series FROM uncounted_matches CROSS JOIN matches ON id = match_id
            WHERE tournament_id = ?1
        ) GROUP BY series, entrant""",
        tournament.id,
    ):
        wins[number][entrant] = won
    for series in list_series(store, tournament):
        if series.number in wins:
            points = tuple(wins[series.number][entrant] for entrant in series.entrants)
            most = max(points)
            is_won = series.finished and points.count(most) == 1 and tournament.setting.players > 1
            winner = series.entrants[points.index(most)] if is_won else None
            yield msgspec.structs.replace(series, points=points, winner=winner)
        else:
            yield series

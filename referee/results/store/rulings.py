"""Rulings that take matches out of the results. The view `counted_matches` has what is left."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import msgspec

from referee.errors import InputError, suggest
from referee.results.store.database import Store, now
from referee.results.store.roster import find_owner
from referee.results.store.tournaments import StoredSeries, Tournament, list_series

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


class CountedSeries(StoredSeries, frozen=True):
    """A series as the rulings leave it."""

    struck: bool = False  # nothing of it counts. If it is also a bye, a bot in it is excluded
    payoffs: tuple[float, ...] = ()  # mean scores, in a game that is scored by payoff


class Remainder(NamedTuple):
    """What is left of a series that has lost matches to a ruling."""

    matches: int
    points: dict[int, int]  # by entrant: outright wins
    scores: dict[int, float]  # match points; or payoffs, signed so that more is better
    leaders: set[int]
    leaders_before: set[int]

    @property
    def is_undecided(self) -> bool:
        return not self.matches or (len(self.leaders) > 1 and self.leaders != self.leaders_before)

    def winner(self, series: StoredSeries) -> int | None:
        """With the same leaders as before, the result stands, even one by lot."""
        if self.is_undecided or not series.finished:
            return None
        return series.winner if self.leaders == self.leaders_before else min(self.leaders)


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
    for owner in store.column(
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


def is_excluded_bot(store: Store, name: str, digest: str) -> bool:
    """Also of a version that is not stored yet."""
    sql = """SELECT 1 FROM rulings WHERE bot = ?1 AND version IS NULL AND undone_at IS NULL
        UNION SELECT 1 FROM excluded_bots JOIN bots ON id = bot_id
        WHERE name = ?1 AND digest = ?2"""
    return bool(store.row(sql, name, digest))


def excluded_bot_ids(store: Store) -> set[int]:
    return set(store.column("SELECT bot_id FROM excluded_bots"))


def excluded_entrants(store: Store, tournament: Tournament) -> set[int]:
    sql = "SELECT entrant FROM excluded_entrants WHERE tournament_id = ?"
    return set(store.column(sql, tournament.id))


def struck_deals(store: Store, tournament: Tournament) -> set[int]:
    """Those that have lost a match to a ruling."""
    sql = """SELECT deal FROM ruled_out_matches CROSS JOIN matches ON id = match_id
        WHERE tournament_id = ?"""
    return set(store.column(sql, tournament.id))


def rulings_version(store: Store) -> int:
    """Grows with every ruling and every undoing."""
    return int(store.value("SELECT count(*) + count(undone_at) FROM rulings"))


def ruled_out(store: Store) -> set[tuple[str, int | None, int | None]]:
    """Each is a tournament's name with the id of a match, or with the number of an entrant."""
    rows = store.rows(
        """SELECT name, match_id, NULL FROM ruled_out_matches
        CROSS JOIN matches ON matches.id = match_id
        JOIN tournaments ON tournaments.id = tournament_id
        UNION SELECT name, NULL, entrant FROM excluded_entrants
        JOIN tournaments ON tournaments.id = tournament_id"""
    )
    return set(map(tuple, rows))


def remainders(store: Store, tournament: Tournament) -> dict[int, Remainder]:
    """By series."""
    setting, by_series = tournament.setting, defaultdict(list)
    for number, *row in store.rows(
        """SELECT series, entrant, sum(counts), sum(won * counts),
            round(total(gain * counts), 9), round(total(iif(?2, gain, won)), 9)
        FROM (
            SELECT series, entrant, id NOT IN ruled_out_matches AS counts, outcome = 'win' AS won,
                iif(?2, ?3 * score, (outcome = 'win') + 0.5 * (outcome = 'draw')) AS gain
            FROM matches JOIN seats ON match_id = id
            WHERE tournament_id = ?1 AND series IN (
                SELECT series FROM ruled_out_matches CROSS JOIN matches ON id = match_id
                WHERE tournament_id = ?1
            )
        ) GROUP BY series, entrant""",
        *(tournament.id, setting.by_payoff, setting.score_sign),
    ):
        by_series[number].append(row)
    found = {}
    for number, rows in by_series.items():
        matches, points, scores, before = ({row[0]: row[n] for row in rows} for n in (1, 2, 3, 4))
        leaders = _leaders(scores if setting.by_payoff else points)
        found[number] = Remainder(max(matches.values()), points, scores, leaders, _leaders(before))
    return found


def _leaders(merits: Mapping[int, float]) -> set[int]:
    best = max(merits.values())
    return {entrant for entrant, merit in merits.items() if merit == best}


def counted_series(store: Store, tournament: Tournament) -> Iterator[CountedSeries]:
    """One that has lost matches to a ruling is decided by the rest."""
    left, excluded = remainders(store, tournament), excluded_entrants(store, tournament)
    sql = "SELECT series FROM struck_series WHERE tournament_id = ?"
    out_of_bracket = set(store.column(sql, tournament.id))
    payoffs = _mean_scores(store, tournament) if tournament.setting.by_payoff else {}
    solo = tournament.setting.players == 1
    for stored in list_series(store, tournament):
        number, wave, entrants, bye, finished, winner, points = msgspec.structs.astuple(stored)
        struck = number in out_of_bracket or not excluded.isdisjoint(entrants)
        if rest := left.get(number):
            points = tuple(rest.points.get(entrant, 0) for entrant in entrants)
            if not solo and tournament.kind not in ("compare", "tune"):  # theirs is a verdict
                winner = rest.winner(stored)
        if struck:
            winner, bye = None, tournament.has_rounds and number not in out_of_bracket
        struck |= bool(finished and rest and not rest.matches)
        means = payoffs.get(number)
        shown = tuple(means.get(entrant, 0.0) for entrant in entrants) if means else ()
        yield CountedSeries(number, wave, entrants, bye, finished, winner, points, struck, shown)


def _mean_scores(store: Store, tournament: Tournament) -> dict[int, dict[int, float]]:
    """By series and entrant."""
    means = defaultdict[int, dict[int, float]](dict)
    for number, entrant, mean in store.rows(
        """SELECT series, entrant, avg(score) FROM counted_matches JOIN seats ON match_id = id
        WHERE tournament_id = ? GROUP BY series, entrant""",
        tournament.id,
    ):
        means[number][entrant] = mean
    return means


def strike_all_but(store: Store, tournament: Tournament, wave: int, kept: Collection[int]) -> None:
    """Of one round of a knockout. A series in which nothing was played leaves no trace."""
    where = tournament.id, wave, msgspec.json.encode(list(kept)).decode()
    of_wave = "FROM series WHERE tournament_id = ?1 AND wave = ?2"
    others = f"{of_wave} AND number NOT IN (SELECT value FROM json_each(?3))"
    with store.transaction():
        store.rows(
            f"""DELETE FROM struck_series
            WHERE tournament_id = ?1 AND series IN (SELECT number {of_wave})""",
            *where[:2],
        )
        store.rows(
            f"""DELETE {others}
            AND number NOT IN (SELECT series FROM matches WHERE tournament_id = ?1)
            AND number NOT IN (SELECT series FROM game_errors WHERE tournament_id = ?1)""",
            *where,
        )
        store.rows(f"INSERT INTO struck_series SELECT tournament_id, number {others}", *where)


def late_seed(store: Store, tournament: Tournament) -> str | None:
    """It is never shown, and so is no field of `Tournament`."""
    seed: str | None = store.value("SELECT late_seed FROM tournaments WHERE id = ?", tournament.id)
    return seed

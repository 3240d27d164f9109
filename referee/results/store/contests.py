"""What a server asks of the database: for its ladder, and for its callers."""

from collections.abc import Container, Sequence
from contextlib import closing

from referee.results.store.bots import StoredBot, with_params
from referee.results.store.database import Store
from referee.results.store.matches import JOIN_BOTS, get_match
from referee.results.store.tournaments import Tournament, add_entrant, count_entrants, list_entrants

_LOG_ROW_BYTES = 30  # beside its text
_EXPIRED_AT_ONCE = 1000  # so that the lock is soon free

_HAS_BOT = f"""(?1 IS NULL OR EXISTS
    (SELECT 1 FROM seats {JOIN_BOTS} WHERE match_id = matches.id AND ?1 IN (name, label)))"""


def enter_once(store: Store, contest: Tournament, player_id: int) -> int:
    """Its entrant number: the one that it had before, or the next. `relabel` then names it."""
    with store.transaction():
        sql = "SELECT number FROM entrants WHERE tournament_id = ? AND player_id = ?"
        if (number := store.value(sql, contest.id, player_id)) is None:
            number = count_entrants(store, contest)
            add_entrant(store, contest, number, "", player_id, entry_order=number)
        return int(number)


def relabel(store: Store, contest: Tournament, playing: Container[int]) -> None:
    """Of a bot's versions the one in play has the plain name, and the others `NAME@VERSION`."""
    with store.transaction():
        entrants = list_entrants(store, contest)
        plain = {
            with_params(one.name, one.params): one.number
            for one in sorted(entrants, key=lambda one: (one.number in playing, one.version))
        }
        for one in entrants:
            label = with_params(one.name, one.params)
            if plain[label] != one.number:
                label = with_params(f"{one.name}@{one.version}", one.params)
            if label != one.label:
                sql = "UPDATE entrants SET label = ? WHERE tournament_id = ? AND number = ?"
                store.rows(sql, label, contest.id, one.number)


def retired_names(store: Store) -> set[str]:
    return set(store.column("SELECT name FROM bots WHERE retired"))


def in_play(store: Store, contest: Tournament) -> set[int]:
    """The numbers of the entrants that are neither retired nor replaced by another version."""
    retired = retired_names(store)
    return {
        one.number
        for one in list_entrants(store, contest)
        if one.label == with_params(one.name, one.params) and one.name not in retired
    }


def last_series(store: Store, contest: Tournament) -> int:
    sql = "SELECT max(number) FROM series WHERE tournament_id = ?"
    return int(store.value(sql, contest.id) or 0)


def close_series(store: Store, contest: Tournament, number: int | None = None) -> None:
    """End one series, or all that are open, with no winner. Their matches stand."""
    store.write(
        """UPDATE series SET finished = 1
        WHERE tournament_id = ? AND number BETWEEN ? AND ? AND NOT finished""",
        *(contest.id, number or 0, number or 2**62),
    )


def other_evidence(store: Store, contest: Tournament) -> list[tuple[int, int]]:
    """Changes with each ruling, and when another tournament in its setting is rated or deleted."""
    sql = "SELECT id, rated_matches FROM tournaments WHERE setting_id = ? AND id != ? ORDER BY id"
    rulings = store.row("SELECT count(*), count(undone_at) FROM rulings")
    return list(map(tuple, [rulings, *store.rows(sql, contest.setting_id, contest.id)]))


def let_expire(store: Store, contest: Tournament, after_id: int) -> int:
    """The replays and logs of its matches after that one. Returns their bytes."""
    store.write(
        """INSERT INTO expiring_matches SELECT id, length(jsonl_zlib) + (
            SELECT total(length(CAST(text AS BLOB)) + ?) FROM logs WHERE match_id = id)
        FROM matches JOIN replays ON match_id = id WHERE +tournament_id = ? AND id > ?""",
        *(_LOG_ROW_BYTES, contest.id, after_id),
    )
    return expiring_bytes(store, after_id)


def expiring_bytes(store: Store, after_id: int = 0) -> int:
    return int(
        store.value("SELECT total(bytes) FROM expiring_matches WHERE match_id > ?", after_id)
    )


def expire_oldest(store: Store, wanted_bytes: int, kept: Container[int]) -> int:
    """Delete replays and logs, but not of the matches `kept`. Returns the bytes that it freed."""
    freed, gone = 0, list[tuple[int]]()
    with closing(store.rows("SELECT * FROM expiring_matches ORDER BY match_id")) as oldest:
        for match_id, size in oldest:
            if freed >= wanted_bytes or len(gone) == _EXPIRED_AT_ONCE:
                break
            if match_id not in kept:
                freed += size
                gone.append((match_id,))
    with store.transaction():
        for table in ("replays", "logs", "expiring_matches"):
            store.write_many(f"DELETE FROM {table} WHERE match_id = ?", gone)
    return freed


def page_of_matches(
    store: Store,
    tournament: Tournament | None,
    bot: str | None,
    faults_only: bool,
    after_id: int,
    count: int,
    secret: Sequence[int],
) -> list[int]:
    """The ids that follow the match `after_id`, if that is not 0, in schedule order."""
    start = (tournament.id if tournament else 0, 0, 0)
    if after_id:
        get_match(store, after_id)
        sql = "SELECT tournament_id, series, number FROM matches WHERE id = ?"
        start = max(start, tuple(store.row(sql, after_id)))
    return store.column(
        f"""SELECT id FROM matches WHERE {_HAS_BOT} AND {_not_in(secret)}
        AND (NOT ?2 OR EXISTS (SELECT 1 FROM seats WHERE match_id = id AND fault IS NOT NULL))
        AND (tournament_id, series, number) > (?3, ?4, ?5) AND tournament_id <= ?6
        ORDER BY tournament_id, series, number LIMIT ?7""",
        *(bot, faults_only, *start, tournament.id if tournament else 2**62, count),
    )


def matches_between(
    store: Store,
    ids: range,
    bot: str | None,
    secret: Sequence[int],
    last: int = -1,
    with_output: bool = False,
) -> list[int]:
    """Newest first, up to `last` of them. `with_output`: where the bot printed or had a fault."""
    output = """fault IS NOT NULL OR EXISTS
        (SELECT 1 FROM logs WHERE logs.match_id = seats.match_id AND logs.seat = seats.seat)"""
    # The first test of a seat is the cheap one, and the second is exact.
    return store.column(
        f"""WITH own AS (
            SELECT tournament_id, number FROM entrants JOIN players ON players.id = player_id
            JOIN bots ON bots.id = bot_id WHERE ?1 IN (name, label, name || '@' || version))
        SELECT DISTINCT match_id FROM seats CROSS JOIN matches ON id = match_id
        WHERE match_id >= ?2 AND match_id < ?3 AND {_not_in(secret)}
            AND (?1 IS NULL OR entrant IN (SELECT number FROM own))
            AND (?1 IS NULL OR (tournament_id, entrant) IN own) AND ({output if with_output else 1})
        ORDER BY match_id DESC LIMIT ?4""",
        *(bot, ids.start, ids.stop, last),
    )


def public_bots(store: Store, secret: Sequence[int]) -> list[StoredBot]:
    """Contestants' bots, and those of the organiser's that have entered a tournament in view."""
    rows = store.rows(
        f"""SELECT * FROM bots WHERE owner IS NOT NULL OR id IN (
            SELECT bot_id FROM entrants JOIN players ON players.id = player_id
            WHERE {_not_in(secret)}
        ) ORDER BY id"""
    )
    return [StoredBot(**row) for row in rows]


def _not_in(tournaments: Sequence[int]) -> str:
    return f"tournament_id NOT IN ({', '.join(map(str, tournaments))})"


def has_contestants(store: Store) -> bool:
    sql = """SELECT 1 FROM tokens UNION ALL SELECT 1 FROM submissions
        UNION ALL SELECT 1 FROM tournaments WHERE format = 'contest'"""
    return bool(store.row(sql))

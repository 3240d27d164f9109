"""What a server asks of the database: for its ladder, and for its callers."""

import json
from collections import defaultdict, deque
from collections.abc import Container, Sequence

from referee.results.store.bots import StoredBot, with_params
from referee.results.store.database import Store
from referee.results.store.matches import JOIN_BOTS, get_match
from referee.results.store.tournaments import Tournament, add_entrant, count_entrants, list_entrants

LOGS_KEPT = 200  # of each bot, so that a talkative one cannot fill the disk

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


class RecentLogs:
    """Deletes all but each bot's latest logs in a contest, whatever their version."""

    def __init__(self, store: Store, contest: Tournament) -> None:
        self._store = store
        self._kept: dict[str, deque[tuple[int, int]]] = defaultdict(deque)
        for name, params, match_id, seat in store.rows(
            f"""SELECT name, params, match_id, seat FROM (SELECT DISTINCT match_id, seat FROM logs)
            JOIN matches ON matches.id = match_id
            JOIN seats USING (match_id, seat) {JOIN_BOTS}
            WHERE matches.tournament_id = ? ORDER BY match_id""",
            contest.id,
        ):
            self._kept[with_params(name, json.loads(params))].append((match_id, seat))

    def add(self, bot: str, match_id: int, seat: int) -> None:
        kept = self._kept[bot]
        kept.append((match_id, seat))
        while len(kept) > LOGS_KEPT:
            self._store.rows("DELETE FROM logs WHERE match_id = ? AND seat = ?", *kept.popleft())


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
    store: Store, after_id: int, through_id: int, bot: str | None, secret: Sequence[int]
) -> list[int]:
    sql = f"""SELECT id FROM matches WHERE {_HAS_BOT} AND {_not_in(secret)}
        AND id > ?2 AND id <= ?3 ORDER BY id"""
    return store.column(sql, bot, after_id, through_id)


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

"""Ratings: derived from the stored matches, and kept so that readers need not derive them."""

import json
from collections.abc import Container, Iterable
from itertools import groupby
from operator import itemgetter
from sqlite3 import Row

import msgspec

from referee.games.registry import GAMES
from referee.match.conditions import MatchConditions
from referee.results.ratings import CLASSIC, Rating
from referee.results.store import evidence
from referee.results.store.database import Store
from referee.results.store.evidence import Deal, Evidence, Strength, setting_deals, tournament_deals
from referee.results.store.game_errors import set_aside_by_player
from referee.results.store.games import game_filter
from referee.results.store.matches import count_matches, last_match_id
from referee.results.store.order import leaderboard_figure, ranked
from referee.results.store.tournaments import Tournament, get_setting, update_tournament
from referee.rules import Game


class Ranked(msgspec.Struct, frozen=True, kw_only=True):
    """A row of the leaderboard."""

    rank: int
    bot: str
    version: int
    params: dict[str, str]
    game: str
    setting: str
    matches: int
    mu: float
    sigma: float
    conservative: float
    best_rank: int  # with `worst_rank`, a 95% range
    worst_rank: int
    rating: str
    set_aside: int = 0  # matches in which the game failed on its move
    payoff: float | None = None  # the mean score a match, in a game of payoffs
    payoff_low: float | None = None  # with `payoff_high`, its 95% interval
    payoff_high: float | None = None
    repeats: int = 0  # matches that only played an earlier game again
    lower_is_better: bool = False  # of its payoff


def _as_stored(row: Row) -> Strength:
    return Strength._make(row[column] for column in Strength._fields)


def weigh(deals: Iterable[Deal], setting: MatchConditions, system: str) -> Evidence:
    weighed = Evidence(setting, system)
    for deal in deals:
        weighed.add(deal)
    return weighed


def refresh_ratings(store: Store, *tournaments: Tournament, system: str | None = None) -> None:
    """Bring up to date all that these tournaments' matches bear on."""
    for tournament in tournaments:
        _refresh_entrants(store, tournament)
    for setting_id in {tournament.setting_id for tournament in tournaments}:
        refresh_setting(store, setting_id, system)


def mark_stale(store: Store, *tournaments: Tournament) -> None:
    """In the transaction that changes their matches. Fitting comes after it, and holds no lock."""
    sql = "UPDATE settings SET rated_through = -1 WHERE id = ?"
    store.write_many(sql, [(tournament.setting_id,) for tournament in tournaments])


def refresh_stale(store: Store) -> None:
    """Readers call it too, since the command that left them stale may have been interrupted."""
    for setting_id in store.column("SELECT id FROM settings WHERE rated_through < 0"):
        if store.is_writable():
            refresh_setting(store, setting_id)


def _refresh_entrants(store: Store, tournament: Tournament) -> None:
    with store.snapshot():
        matches = count_matches(store, tournament, counted=True)
        rated = _rate_entrants(store, tournament)
    with store.transaction():
        # A ruling may have left one with no match.
        blank = dict.fromkeys(Strength._fields) | {"repeats": 0}
        sql = f"""UPDATE entrants SET {", ".join(f"{name} = :{name}" for name in blank)}
            WHERE tournament_id = {tournament.id:d}"""
        store.connection.execute(sql, blank)
        store.write_many(
            f"{sql} AND number = :number",
            [one._asdict() | {"number": number} for number, one in rated.items()],
        )
        update_tournament(store, tournament, rated_matches=matches)


def refresh_setting(store: Store, setting_id: int, system: str | None = None) -> None:
    system = system or store.value("SELECT rating_system FROM settings WHERE id = ?", setting_id)
    with store.snapshot():
        through = last_match_id(store)
        weighed = _weigh_setting(store, setting_id, system)
    save_setting_ratings(store, setting_id, system, through, weighed)


def save_setting_ratings(
    store: Store, setting_id: int, system: str, through: int, weighed: Evidence
) -> dict[int, Strength]:
    """`through` is the id of the last match that they reflect."""
    estimates = weighed.estimates(_latest(store, weighed.matches))
    sign = weighed.setting.score_sign
    rows = [
        (setting_id, player, weighed.matches[player], one.payoff and sign * one.payoff, *one)
        for player, one in estimates.items()
    ]
    with store.transaction():
        # Another tournament may have stored ratings of more matches while these were worked out.
        if store.rows(
            """UPDATE settings SET rating_system = ?, rated_through = ?
            WHERE id = ? AND rated_through <= ?""",
            *(system, through, setting_id, through),
        ).rowcount:
            store.rows("DELETE FROM ratings WHERE setting_id = ?", setting_id)
            columns = ["setting_id", "player_id", "matches", "signed_payoff", *Strength._fields]
            store.insert_many("ratings", ", ".join(columns), rows)
    return estimates


def entrant_estimates(store: Store, tournament: Tournament) -> dict[int, Strength]:
    """By entrant number, from this tournament alone. Those with no rated match are left out."""
    rated = store.value("SELECT rated_matches FROM tournaments WHERE id = ?", tournament.id)
    if rated != count_matches(store, tournament, counted=True):
        return _rate_entrants(store, tournament)
    sql = "SELECT * FROM entrants WHERE tournament_id = ? AND mu IS NOT NULL"
    return {row["number"]: _as_stored(row) for row in store.rows(sql, tournament.id)}


def _rate_entrants(store: Store, tournament: Tournament) -> dict[int, Strength]:
    if not tournament.is_rated and not tournament.setting.by_payoff:
        return {}
    system = tournament.config.rating
    order = evidence.AS_SCHEDULED if system == CLASSIC else "deal"
    deals = tournament_deals(store, tournament, order)
    estimates = weigh(deals, tournament.setting, system).estimates()
    no_rating = {} if tournament.is_rated else msgspec.structs.asdict(Rating())
    return {number: one._replace(**no_rating) for number, one in estimates.items()}


def _weigh_setting(store: Store, setting_id: int, system: str) -> Evidence:
    setting = get_setting(store, setting_id)
    return weigh(setting_deals(store, setting_id, setting, system), setting, system)


def _latest(store: Store, players: Container[int]) -> set[int]:
    """Those that are the latest version among them of a bot that has not retired."""
    rows = store.rows(
        """SELECT players.id, name, version FROM players JOIN bots ON bots.id = bot_id
        WHERE NOT retired ORDER BY is_latest, version"""
    )
    present = [row for row in rows if row["id"] in players]
    versions = {name: version for _, name, version in present}
    return {player for player, name, version in present if version == versions[name]}


def leaderboard(
    store: Store,
    game: str | None = None,
    *,
    all_versions: bool = False,
    system: str | None = None,
    as_stored: bool = False,
) -> list[Ranked]:
    """Setting by setting, best first. `game` is a name, or NAME@VERSION.

    With `as_stored` nothing is fitted, so the ranges may be those of before a bot left.
    """
    with store.snapshot():
        name, version = game_filter(store, game) if game else (None, None)
        rows = store.rows(
            """SELECT ratings.*, game, label, rating_system, name, version, params FROM ratings
            JOIN settings ON settings.id = setting_id
            JOIN players ON players.id = player_id
            JOIN bots ON bots.id = bot_id
            WHERE game = coalesce(?1, game)
                AND (?2 IS NULL OR game_id IN (SELECT id FROM games WHERE games.version = ?2))
            ORDER BY game, label, player_id""",
            *(name, version),
        ).fetchall()
        board: list[Ranked] = []
        for _, group in groupby(rows, itemgetter("setting_id")):
            stored = {row["player_id"]: row for row in group}
            shown = set(stored) if all_versions else _latest(store, stored)
            board += _ranked(store, stored, shown, system, as_stored)
        return board


def draw_probability(store: Store, game: str, label: str) -> float:
    """Of a setting on a leaderboard. For a game that only a server has, it is the default."""
    if found := store.value("SELECT id FROM settings WHERE game = ? AND label = ?", game, label):
        return get_setting(store, found).rules.draw_probability
    return GAMES.get(game, Game).draw_probability


def _ranked(
    store: Store, stored: dict[int, Row], shown: set[int], system: str | None, as_stored: bool
) -> list[Ranked]:
    first = next(iter(stored.values()))
    system = system or first["rating_system"]
    setting = get_setting(store, first["setting_id"])
    rated = {player: _as_stored(row) for player, row in stored.items()}
    is_usual = shown == {player for player, one in rated.items() if one.best_rank}
    if as_stored and not is_usual:
        for player in shown:
            one, last = rated[player], len(shown)
            best, worst = min(one.best_rank or 1, last), min(one.worst_rank or last, last)
            rated[player] = one._replace(best_rank=best, worst_rank=worst)
    elif system != first["rating_system"] or not (is_usual or setting.by_payoff):
        # Only the usual view is stored.
        rated = _weigh_setting(store, first["setting_id"], system).estimates(shown)
    rated = {player: rated[player] for player in stored if player in shown and player in rated}
    if setting.by_payoff:
        rated = evidence.with_payoff_ranges(rated, setting)
    figure = leaderboard_figure(setting)
    set_aside = set_aside_by_player(store, first["setting_id"])
    rows = [
        Ranked(
            rank=0,
            bot=stored[player]["name"],
            version=stored[player]["version"],
            params=json.loads(stored[player]["params"]),
            game=first["game"],
            setting=first["label"],
            matches=stored[player]["matches"],
            conservative=one.rating.conservative,
            rating=system,
            set_aside=set_aside[player],
            lower_is_better=figure.lower_is_better,
            **one._asdict(),
        )
        for player, one in rated.items()
    ]
    return ranked([figure], rows)

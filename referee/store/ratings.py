"""Ratings: derived from the stored matches, and kept so that readers need not derive them."""

import json
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from sqlite3 import Row
from typing import NamedTuple

import msgspec

from referee.games import GAMES
from referee.match.record import competition_ranks
from referee.match.setting import Setting
from referee.ratings import CLASSIC, FittedRatings, Rating, RatingTracker
from referee.rules import Game
from referee.store.database import Store
from referee.store.evidence import Deal, add_evidence, setting_deals, tournament_deals
from referee.store.game_errors import set_aside_by_player
from referee.store.games import game_filter
from referee.store.matches import count_matches, last_match_id
from referee.store.tournaments import UNRATED, Tournament, get_setting, update_tournament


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


class RatingWithRange(NamedTuple):
    rating: Rating
    rank_range: tuple[int, int]


def rate_deals(
    deals: Iterable[Deal], setting: Setting, system: str
) -> tuple[FittedRatings, Counter[int]]:
    """For whoever sat in the seats: its rating, and how many matches that rests on."""
    results, matches = RatingTracker(setting.rules.draw_probability, system), Counter[int]()
    for deal in deals:
        for match in add_evidence(results, deal, setting):
            matches.update(set(match.entrants))
    return results.fit(), matches


def refresh_ratings(store: Store, *tournaments: Tournament, system: str | None = None) -> None:
    """Bring up to date all that these tournaments' matches bear on."""
    for tournament in tournaments:
        _refresh_entrants(store, tournament)
    for setting_id in {tournament.setting_id for tournament in tournaments}:
        refresh_setting(store, setting_id, system)


def _refresh_entrants(store: Store, tournament: Tournament) -> None:
    with store.snapshot():
        matches = count_matches(store, tournament, counted=True)
        rated = _rate_entrants(store, tournament)
    with store.transaction():
        sql = """UPDATE entrants SET mu = NULL, sigma = NULL, best_rank = NULL, worst_rank = NULL
            WHERE tournament_id = ?"""
        store.rows(sql, tournament.id)  # a ruling may have left one with no match
        store.connection.executemany(
            """UPDATE entrants SET mu = ?, sigma = ?, best_rank = ?, worst_rank = ?
            WHERE tournament_id = ? AND number = ?""",
            [
                (rating.mu, rating.sigma, *rank_range, tournament.id, number)
                for number, (rating, rank_range) in rated.items()
            ],
        )
        update_tournament(store, tournament, rated_matches=matches)


def refresh_setting(store: Store, setting_id: int, system: str | None = None) -> None:
    system = system or store.value("SELECT rating_system FROM settings WHERE id = ?", setting_id)
    with store.snapshot():
        through = last_match_id(store)
        ratings, matches = _rate_players(store, setting_id, system)
    save_setting_ratings(store, setting_id, system, through, ratings, matches)


def save_setting_ratings(
    store: Store,
    setting_id: int,
    system: str,
    through: int,
    ratings: FittedRatings,
    matches: Counter[int],
) -> None:
    """`through` is the id of the last match that they reflect."""
    ranges = ratings.rank_ranges(_latest(store, ratings))
    rows = [
        (setting_id, player, matches[player], one.mu, one.sigma, *ranges.get(player, (None, None)))
        for player, one in ratings.items()
    ]
    with store.transaction():
        # Another tournament may have stored ratings of more matches while these were worked out.
        if store.rows(
            """UPDATE settings SET rating_system = ?, rated_through = ?
            WHERE id = ? AND rated_through <= ?""",
            *(system, through, setting_id, through),
        ).rowcount:
            store.rows("DELETE FROM ratings WHERE setting_id = ?", setting_id)
            columns = "setting_id, player_id, matches, mu, sigma, best_rank, worst_rank"
            store.insert_many("ratings", columns, rows)


def entrant_ratings(store: Store, tournament: Tournament) -> dict[int, RatingWithRange]:
    """By entrant number, from this tournament alone. Those with no rated match are left out."""
    rated = store.value("SELECT rated_matches FROM tournaments WHERE id = ?", tournament.id)
    if rated != count_matches(store, tournament, counted=True):
        return _rate_entrants(store, tournament)
    sql = "SELECT * FROM entrants WHERE tournament_id = ? AND mu IS NOT NULL"
    return {row["number"]: _as_stored(row) for row in store.rows(sql, tournament.id)}


def _as_stored(row: Row) -> RatingWithRange:
    return RatingWithRange(Rating(row["mu"], row["sigma"]), (row["best_rank"], row["worst_rank"]))


def _with_ranges(ratings: FittedRatings, among: Iterable[int]) -> dict[int, RatingWithRange]:
    ranges = ratings.rank_ranges(among)
    return {
        player: RatingWithRange(ratings[player], rank_range)
        for player, rank_range in ranges.items()
    }


def _rate_entrants(store: Store, tournament: Tournament) -> dict[int, RatingWithRange]:
    if tournament.format in UNRATED:
        return {}
    system = tournament.config["rating"]
    deals = tournament_deals(store, tournament, as_scheduled=system == CLASSIC)
    ratings, _ = rate_deals(deals, tournament.setting, system)
    return _with_ranges(ratings, ratings)


def _rate_players(store: Store, setting_id: int, system: str) -> tuple[FittedRatings, Counter[int]]:
    setting = get_setting(store, setting_id)
    return rate_deals(setting_deals(store, setting_id, setting, system), setting, system)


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
    store: Store, game: str | None = None, *, all_versions: bool = False, system: str | None = None
) -> list[Ranked]:
    """Setting by setting, best first. `game` is a name, or NAME@VERSION."""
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
            board += _ranked(store, stored, shown, system)
        return board


def draw_probability(store: Store, game: str, label: str) -> float:
    """Of a setting on a leaderboard. For a game that only a server has, it is the default."""
    if found := store.value("SELECT id FROM settings WHERE game = ? AND label = ?", game, label):
        return get_setting(store, found).rules.draw_probability
    return GAMES.get(game, Game).draw_probability


def _ranked(
    store: Store, stored: dict[int, Row], shown: set[int], system: str | None
) -> Iterator[Ranked]:
    first = next(iter(stored.values()))
    system = system or first["rating_system"]
    rated = {player: _as_stored(row) for player, row in stored.items() if row["best_rank"]}
    if system != first["rating_system"] or shown != set(rated):
        # Only the usual view is stored.
        rated = _with_ranges(_rate_players(store, first["setting_id"], system)[0], shown)
    set_aside = set_aside_by_player(store, first["setting_id"])
    ranks = competition_ranks([-rating.conservative for rating, _ in rated.values()])
    for rank, player in sorted(zip(ranks, rated, strict=True)):
        row, (rating, (best, worst)) = stored[player], rated[player]
        yield Ranked(
            rank=rank,
            bot=row["name"],
            version=row["version"],
            params=json.loads(row["params"]),
            game=row["game"],
            setting=row["label"],
            matches=row["matches"],
            mu=rating.mu,
            sigma=rating.sigma,
            conservative=rating.conservative,
            best_rank=best,
            worst_rank=worst,
            rating=system,
            set_aside=set_aside[player],
        )

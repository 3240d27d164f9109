"""Ratings: derived from the stored matches, and kept so that readers need not derive them."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from sqlite3 import Row

import msgspec

from referee.match.record import competition_ranks
from referee.match.setting import Setting
from referee.ratings import Rating, Results, rank_ranges, rate
from referee.store.database import Store
from referee.store.evidence import Deal, add_evidence, setting_deals, tournament_deals
from referee.store.matches import count_matches, last_match_id
from referee.store.tournaments import Tournament, get_setting, update_tournament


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


def rate_deals(
    deals: Iterable[Deal], setting: Setting, system: str
) -> tuple[dict[int, Rating], Counter[int]]:
    """For whoever sat in the seats: its rating, and how many matches that rests on."""
    results, matches = Results(), Counter[int]()
    for deal in deals:
        for match in add_evidence(results, deal):
            matches.update(set(match.entrants))
    return rate(results, setting.rules.draw_probability, system), matches


def refresh_ratings(store: Store, tournament: Tournament) -> None:
    """Bring up to date all that a tournament's matches bear on."""
    with store.snapshot():
        matches = count_matches(store, tournament)
        ratings = _rate_entrants(store, tournament)
    with store.transaction():
        store.connection.executemany(
            "UPDATE entrants SET mu = ?, sigma = ? WHERE tournament_id = ? AND number = ?",
            [(one.mu, one.sigma, tournament.id, number) for number, one in ratings.items()],
        )
        update_tournament(store, tournament, rated_matches=matches)
    refresh_setting(store, tournament.setting_id, tournament.config["rating"])


def refresh_setting(store: Store, setting_id: int, system: str | None = None) -> None:
    system = system or store.value("SELECT rating_system FROM settings WHERE id = ?", setting_id)
    with store.snapshot():
        through = last_match_id(store)
        ratings, matches = _rate_players(store, setting_id, system)
    with store.transaction():
        # Another tournament may have stored ratings of more matches while these were worked out.
        if store.rows(
            """UPDATE settings SET rating_system = ?, rated_through = ?
            WHERE id = ? AND rated_through <= ?""",
            *(system, through, setting_id, through),
        ).rowcount:
            store.rows("DELETE FROM ratings WHERE setting_id = ?", setting_id)
            store.insert_many(
                "ratings",
                "setting_id, player_id, matches, mu, sigma",
                [
                    (setting_id, id_, matches[id_], one.mu, one.sigma)
                    for id_, one in ratings.items()
                ],
            )


def entrant_ratings(store: Store, tournament: Tournament) -> dict[int, Rating]:
    """By entrant number, from this tournament alone. Those with no rated match are left out."""
    rated = store.value("SELECT rated_matches FROM tournaments WHERE id = ?", tournament.id)
    if rated != count_matches(store, tournament):
        return _rate_entrants(store, tournament)
    sql = "SELECT number, mu, sigma FROM entrants WHERE tournament_id = ? AND mu IS NOT NULL"
    return {number: Rating(mu, sigma) for number, mu, sigma in store.rows(sql, tournament.id)}


def _rate_entrants(store: Store, tournament: Tournament) -> dict[int, Rating]:
    deals = tournament_deals(store, tournament)
    return rate_deals(deals, tournament.setting, tournament.config["rating"])[0]


def _rate_players(
    store: Store, setting_id: int, system: str
) -> tuple[dict[int, Rating], Counter[int]]:
    setting = get_setting(store, setting_id)
    return rate_deals(setting_deals(store, setting_id, setting), setting, system)


def leaderboard(
    store: Store, game: str | None = None, *, all_versions: bool = False, system: str | None = None
) -> list[Ranked]:
    """Setting by setting, best first. A `system` other than the stored one is worked out now."""
    with store.snapshot():
        rows = store.rows(
            """SELECT ratings.*, game, label, rating_system, name, version, is_latest, retired,
                params
            FROM ratings
            JOIN settings ON settings.id = setting_id
            JOIN players ON players.id = player_id
            JOIN bots ON bots.id = bot_id
            WHERE game = coalesce(?, game) ORDER BY game, label, name, is_latest, version""",
            game,
        ).fetchall()
        board: list[Ranked] = []
        for _, group in groupby(rows, itemgetter("setting_id")):
            rated = list(group)
            if shown := rated if all_versions else _latest(rated):
                board += _ranked(store, shown, system or shown[0]["rating_system"])
        return board


def _latest(rows: list[Row]) -> list[Row]:
    """Of each bot that has not retired, the latest version that has played in this setting."""
    versions = {row["name"]: row["version"] for row in rows}
    return [row for row in rows if row["version"] == versions[row["name"]] and not row["retired"]]


def _ranked(store: Store, rows: list[Row], system: str) -> Iterator[Ranked]:
    ratings = [Rating(row["mu"], row["sigma"]) for row in rows]
    if system != rows[0]["rating_system"]:
        fresh, _ = _rate_players(store, rows[0]["setting_id"], system)
        ratings = [fresh.get(row["player_id"], Rating()) for row in rows]
    ranks = competition_ranks([-rating.conservative for rating in ratings])
    columns = zip(ranks, rows, ratings, rank_ranges(ratings), strict=True)
    for rank, row, rating, (best, worst) in sorted(columns, key=itemgetter(0)):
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
        )

"""Reading what was played: standings, the leaderboard, matches and the report."""

from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from referee.contest.server import Server
from referee.errors import InputError, suggest
from referee.files import default_database
from referee.results.ratings import SYSTEMS
from referee.results.rows import Result, Rows, html_table
from referee.results.store import Store, ratings
from referee.results.store import standings as tables
from referee.results.store.bots import with_params
from referee.results.store.disclosure import Disclosure
from referee.results.store.game_errors import GameErrorSummary, count_set_aside, list_game_errors
from referee.results.store.games import game_filter
from referee.results.store.matches import (
    MatchSummary,
    count_matches,
    list_matches,
    require_known_bot,
)
from referee.results.store.order import ranked_by, standings_order
from referee.results.store.ratings import Ranked
from referee.results.store.tournaments import get_tournament, list_tournaments
from referee.results.viewer.folder import check_folder, reserve_folder

if TYPE_CHECKING:
    from referee.results.viewer.report import Report


class Order(msgspec.Struct, frozen=True):
    key: str  # of a row
    lower_is_better: bool


class Standings(Result, frozen=True, kw_only=True):
    name: str
    game: str
    setting: str
    format: str
    rating: str
    rank_by: str
    order: list[Order]
    finished: bool
    seed: str | None  # None while it is secret
    matches: int
    set_aside: int
    standings: list[tables.Standing]

    def rows(self) -> list[dict[str, Any]]:
        return Rows(self.standings).rows()

    def _repr_html_(self) -> str:
        counts = "matches", "wins", "draws", "losses", "faults"
        columns = "rank", "bot", *(figure.key for figure in self.order), *counts, "mu", "sigma"
        return html_table(self.rows(), f"{self.name}: {self.game} {self.setting}", columns)


class RankedWithElo(Ranked, frozen=True, kw_only=True):
    elo: float | None  # None in a setting that the other bot has not played, and with payoffs


def database(db: str | Path | None) -> Path:
    return default_database() if db is None else Path(db)


def standings(name: str, *, db: str | Path | None = None) -> Standings:
    """One stored tournament's table, counting only its own matches."""
    with Store(database(db)) as store, store.snapshot():
        stored = get_tournament(store, name)
        return Standings(
            name=stored.name,
            game=stored.setting.game,
            setting=stored.setting.label(),
            format=stored.kind_or_format,
            rating=stored.config.rating,
            rank_by=ranked_by(stored),
            order=[Order(one.key, one.lower_is_better) for one in standings_order(stored)],
            finished=stored.finished_at is not None,
            seed=stored.seed if Disclosure(store).permit(stored).seed else None,
            matches=count_matches(store, stored, counted=True),
            set_aside=count_set_aside(store, stored),
            standings=tables.still_playing(store, stored, tables.standings(store, stored)),
        )


def leaderboard(
    game: str | None = None,
    *,
    all_versions: bool = False,
    rating: str | None = None,
    elo_against: str | None = None,
    server: Server | None = None,
    db: str | Path | None = None,
) -> Rows[Ranked]:
    """Rank the bots in each setting, by all their stored matches.

    With `elo_against`, each row also has `elo`: its lead over that NAME or NAME@VERSION.
    """
    system = rating and rating.lower()
    if system and system not in SYSTEMS:
        raise InputError(f"unknown rating {rating!r}. {suggest(system, SYSTEMS)}")
    if server:
        with server.connect() as client:
            board = client.leaderboard(game, all_versions, system)
    else:
        with Store(database(db)) as store:
            ratings.refresh_stale(store)
            board = ratings.leaderboard(store, game, all_versions=all_versions, system=system)
    return Rows(board if elo_against is None else _with_elo(board, elo_against, database(db)))


def _with_elo(board: Sequence[Ranked], bot: str, db: Path) -> list[RankedWithElo]:
    from referee.results.ratings.models import elo_difference  # it loads numpy

    mu, names = {}, set()
    # The last match stands: the fewest parameters, and then the latest version.
    for row in sorted(board, key=lambda row: (-len(row.params), row.version)):
        plain = (row.bot, f"{row.bot}@{row.version}")
        names.add(row.bot)
        if bot in (*plain, *(with_params(name, row.params) for name in plain)):
            mu[row.game, row.setting] = row.mu
    if not mu:
        hint = (
            "For an older version, add --all-versions."
            if "@" in bot
            else suggest(bot, sorted(names))
        )
        raise InputError(f"--elo-against: {bot!r} is not on the leaderboard. {hint}")
    with Store(db) as store:
        draws = {key: ratings.draw_probability(store, *key) for key in mu}

    def lead(row: Ranked) -> float | None:
        if (key := (row.game, row.setting)) not in mu or row.payoff is not None:
            return None
        return elo_difference(row.mu - mu[key], draws[key], row.rating)

    return [RankedWithElo(**msgspec.structs.asdict(row), elo=lead(row)) for row in board]


def matches(
    tournament: str | None = None,
    *,
    bot: str | None = None,
    game: str | None = None,
    faults: bool = False,
    set_aside: bool = False,
    server: Server | None = None,
    db: str | Path | None = None,
) -> Rows[Any]:
    """List matches in the order of their schedule.

    With `faults`, only those in which a bot failed. With `set_aside`, those in which the game did.
    """
    return Rows(find_matches(tournament, bot, game, faults, set_aside, server, database(db)))


def find_matches(
    tournament: str | None,
    bot: str | None,
    game: str | None,
    faults: bool,
    set_aside: bool,
    server: Server | None,
    db: Path,
) -> Generator[Any, None, None]:
    """`matches` one at a time: each a `MatchSummary`, or if `set_aside` a `GameErrorSummary`."""
    if set_aside and faults:
        raise InputError("--set-aside does not go with --faults. Leave one out.")
    if server:
        if set_aside:
            raise InputError(
                "a server does not list the matches that it set aside, since a game's errors can "
                "show its secrets. Ask the organiser, or add --db referee.db for your own."
            )
        if game and "@" in game:
            raise InputError("with --server, --game takes a plain name. Leave the version out.")
        with server.connect() as client:
            listed = client.matches(tournament, bot, faults)
            yield from (one for one in listed if game is None or one.game == game.lower())
        return
    with Store(db) as store, store.snapshot():
        wanted = None if game is None else _tournaments_of(store, game)
        only = None if tournament is None else get_tournament(store, tournament)
        require_known_bot(store, bot)
        found: Iterator[MatchSummary | GameErrorSummary] = (
            list_game_errors(store, only, bot)
            if set_aside
            else list_matches(store, only, bot=bot, faults_only=faults)
        )
        yield from (one for one in found if wanted is None or one.tournament in wanted)


def _tournaments_of(store: Store, game: str) -> set[str]:
    name, version = game_filter(store, game)
    games = {one.name: one.setting.rules for one in list_tournaments(store)}
    return {
        tournament
        for tournament, rules in games.items()
        if rules.name == name and version in (None, rules.source and rules.source.version)
    }


def report(
    folder: str | Path,
    tournament: str | None = None,
    *,
    logs: bool = False,
    secrets: bool = False,
    replays: int | None = None,
    db: str | Path | None = None,
) -> "Report":
    """Write standings, ratings and at most `replays` replays a tournament as a static site.

    `logs` includes what bots printed, and `secrets` the deals that are still in use.
    """
    from referee.results.viewer.report import write_report  # it loads jinja2

    check_folder(site := Path(folder))
    with Store(database(db)) as store, reserve_folder(site):
        chosen = None if tournament is None else get_tournament(store, tournament)
        return write_report(store, site, chosen, logs=logs, secrets=secrets, replays=replays)

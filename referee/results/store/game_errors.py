"""Matches in which the game itself failed: who sat there, and what it takes to see it again."""

import zlib
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from sqlite3 import Row
from typing import NamedTuple

import msgspec

from referee.errors import InputError
from referee.results.store.database import Store, now
from referee.results.store.tournaments import Tournament
from referee.rules.game import GameProblem
from referee.seeds import Seed

_SEATS = "game_errors JOIN game_error_seats ON error_id = game_errors.id"
_ENTRANTS = """JOIN entrants
    ON entrants.tournament_id = game_errors.tournament_id AND entrants.number = entrant"""


class BrokenMatch(NamedTuple):
    series: int
    number: int
    deal: Seed
    entrants: tuple[int, ...]  # by seat
    problem: GameProblem
    answers: bytes  # as in `MatchResult`

    @property
    def movers(self) -> set[int]:
        """The entrants whose moves were being applied."""
        return {self.entrants[seat] for seat in self.problem.seats}


class GameErrorSummary(msgspec.Struct, frozen=True, kw_only=True):
    id: int
    tournament: str
    series: int
    number: int
    game: str
    set_aside: bool  # otherwise it stopped the run
    bots: list[str]
    moves: list[str | None]  # by seat: those that were being applied
    message: str
    place: str
    trace: str


def add_game_error(
    store: Store, tournament: Tournament, match: BrokenMatch, *, set_aside: bool
) -> int:
    problem = match.problem
    moves = dict.fromkeys(problem.seats, "") | dict(zip(problem.seats, problem.moves, strict=False))
    with store.transaction():
        error_id: int = store.insert(
            "game_errors",
            {
                "tournament_id": tournament.id,
                "series": match.series,
                "number": match.number,
                "set_aside": set_aside,
                "message": problem.message,
                "place": problem.place,
                "trace": problem.trace,
                "deal_seed": match.deal.key,
                "script_zlib": zlib.compress(match.answers),
                "played_at": now(),
            },
        )
        seats = [(error_id, seat, one, moves.get(seat)) for seat, one in enumerate(match.entrants)]
        store.insert_many("game_error_seats", "error_id, seat, entrant, move", seats)
    return error_id


def set_aside_in_series(store: Store, tournament: Tournament, series: int) -> list[BrokenMatch]:
    """In their order."""
    rows = store.rows(
        f"""SELECT * FROM {_SEATS} WHERE tournament_id = ? AND series = ? AND set_aside
        ORDER BY number, seat""",
        *(tournament.id, series),
    )
    return [_broken_match(list(seats)) for _, seats in groupby(rows, itemgetter("id"))]


def get_game_error(store: Store, error_id: int) -> tuple[str, BrokenMatch]:
    """With the name of its tournament."""
    sql = f"""SELECT game_errors.*, entrant, move, name FROM {_SEATS}
        JOIN tournaments ON tournaments.id = tournament_id WHERE error_id = ? ORDER BY seat"""
    if 0 < error_id < 2**63 and (seats := store.rows(sql, error_id).fetchall()):
        return seats[0]["name"], _broken_match(seats)
    raise InputError(
        f"{store.path} has no game error {error_id}. `referee matches --set-aside` lists them."
    )


def _broken_match(seats: list[Row]) -> BrokenMatch:
    row = seats[0]
    moves = {seat: one["move"] for seat, one in enumerate(seats) if one["move"] is not None}
    return BrokenMatch(
        row["series"],
        row["number"],
        Seed(row["deal_seed"]),
        tuple(seat["entrant"] for seat in seats),
        GameProblem(row["message"], row["place"], row["trace"], (*moves,), (*moves.values(),)),
        zlib.decompress(row["script_zlib"]),
    )


def list_game_errors(
    store: Store, tournament: Tournament | None = None, bot: str | None = None
) -> Iterator[GameErrorSummary]:
    """In schedule order."""
    rows = store.rows(
        f"""SELECT game_errors.id, tournaments.name AS tournament, series, game_errors.number, game,
            set_aside, message, place, trace, move, entrants.label, bots.name AS bot
        FROM {_SEATS} {_ENTRANTS}
        JOIN players ON players.id = player_id JOIN bots ON bots.id = bot_id
        JOIN tournaments ON tournaments.id = game_errors.tournament_id
        JOIN settings ON settings.id = setting_id
        WHERE tournaments.id = coalesce(?, tournaments.id)
        ORDER BY tournaments.id, series, game_errors.number, game_errors.id, seat""",
        tournament and tournament.id,
    )
    for _, group in groupby(rows, itemgetter("id")):
        seats = list(group)
        if bot is None or any(bot in (seat["bot"], seat["label"]) for seat in seats):
            by_seat = {"bots": [s["label"] for s in seats], "moves": [s["move"] for s in seats]}
            yield msgspec.convert({**seats[0], **by_seat}, GameErrorSummary, strict=False)


def count_set_aside(store: Store, tournament: Tournament) -> int:
    sql = "SELECT count(*) FROM game_errors WHERE tournament_id = ? AND set_aside"
    return int(store.value(sql, tournament.id))


def set_aside_by_entrant(store: Store, tournament: Tournament) -> Counter[int]:
    """How many matches were set aside because the game failed on each one's move."""
    entrants = store.column(
        f"SELECT entrant FROM {_SEATS} WHERE tournament_id = ? AND set_aside AND move IS NOT NULL",
        tournament.id,
    )
    return Counter(entrants)


def set_aside_by_player(store: Store, setting_id: int) -> Counter[int]:
    """The same, over every tournament of a setting but the gradings, which may be secret."""
    players = store.column(
        f"""SELECT player_id FROM {_SEATS} {_ENTRANTS}
        JOIN tournaments ON tournaments.id = game_errors.tournament_id
        WHERE setting_id = ? AND set_aside AND move IS NOT NULL
        AND format != 'grade'""",
        setting_id,
    )
    return Counter(players)

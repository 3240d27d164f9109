"""Stored matches, with their seats, replays and logs, and how long they took."""

import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from operator import itemgetter
from sqlite3 import Cursor, Row
from statistics import fmean, median
from typing import TYPE_CHECKING, Literal, NamedTuple

import msgspec

from referee.errors import InputError, suggest
from referee.match.conditions import MatchConditions
from referee.match.record import RESIGNED, FaultKind, LogChunk
from referee.match.tick_update import Score
from referee.results.store.database import Store, now
from referee.results.store.tournaments import Tournament, get_tournament

if TYPE_CHECKING:
    from referee.arena.job import MatchResult

SeatOutcome = Literal["win", "draw", "loss"]
MATCH_SCORE: dict[SeatOutcome, float] = {"win": 1.0, "draw": 0.5, "loss": 0.0}
UNFINISHED = ("stalemate", "limit")

# From `matches` and `seats`, on to who sat there.
JOIN_BOTS = """JOIN entrants
        ON entrants.tournament_id = matches.tournament_id AND entrants.number = entrant
    JOIN players ON players.id = player_id JOIN bots ON bots.id = bot_id"""

HAS_REPLAY = "EXISTS (SELECT 1 FROM replays WHERE replays.match_id = id)"

_RESULTS = "results.*, EXISTS (SELECT 1 FROM counted_matches WHERE id = results.match_id) AS counts"

_OF_GAME = """matches JOIN tournaments ON tournaments.id = matches.tournament_id
    JOIN settings ON settings.id = setting_id AND game = ?"""
_LATEST_MATCHES = 10_000


def seat_outcomes(reason: str, ranks: Sequence[int], faults: Sequence[object]) -> list[SeatOutcome]:
    """`faults` has something true for each seat that had one."""
    first: SeatOutcome = "win" if ranks.count(1) == 1 else "draw"
    seats = zip(ranks, _forfeits(reason, ranks, faults), strict=True)
    return [first if rank == 1 and not forfeits else "loss" for rank, forfeits in seats]


def _forfeits(reason: str, ranks: Sequence[int], faults: Sequence[object]) -> list[bool]:
    all_left = reason == RESIGNED and max(ranks) == 1
    return [all_left or bool(fault) for fault in faults]


class PlayedMatch(NamedTuple):
    """What series, standings and ratings need of a match. The tuples are by seat."""

    series: int
    deal: int
    reason: str
    entrants: tuple[int, ...]
    ranks: tuple[int, ...]
    scores: tuple[Score, ...]
    faults: tuple[FaultKind | None, ...]
    fingerprint: int | None = None  # from `Record.fingerprint`

    @property
    def forfeits(self) -> list[bool]:
        """By seat, whether it loses whatever its rank: by a fault, or as all have left."""
        return _forfeits(self.reason, self.ranks, self.faults)

    @property
    def outcomes(self) -> list[SeatOutcome]:
        return seat_outcomes(self.reason, self.ranks, self.faults)

    @property
    def is_rated(self) -> bool:
        return not all(self.forfeits)

    def solo_key(self, lower_is_better: bool) -> tuple[int, Score]:
        """The best sorts first: finished games by their score, then unfinished ones, then forfeits.

        Where points are gathered, a game that is cut short keeps what it had, and so is finished.
        """
        if self.forfeits[0]:
            return 2, 0
        if not lower_is_better:
            return 0, -self.scores[0]
        return (1, 0) if self.reason in UNFINISHED else (0, self.scores[0])


class SeatedBot(NamedTuple):
    name: str
    label: str
    owner: str | None


class SeatFault(msgspec.Struct, frozen=True):
    seat: int
    kind: str
    detail: str


class MatchSummary(msgspec.Struct, frozen=True):
    id: int
    tournament: str
    series: int
    number: int
    game: str
    bots: list[str]
    versions: list[int]
    ranks: list[int]
    scores: list[Score]
    reason: str
    faults: list[SeatFault]
    counts: bool = True  # False: it is void, a bot in it is excluded, or its series is struck


def add_matches(
    store: Store, tournament: Tournament, finished: Sequence[tuple[PlayedMatch, "MatchResult"]]
) -> None:
    matches, seats, replays, logs = [], [], [], []
    numbers: list[tuple[int, int | None, str, float]] = []
    with store.transaction():
        played_at = now()
        for match_id, (played, match) in enumerate(finished, last_match_id(store) + 1):
            place = (match_id, tournament.id, match.series, match.number, played.deal)
            par = match.par or (None, None)
            course = (played.reason, match.steps, played.fingerprint)
            matches.append((*place, *course, *par, match.seconds, played_at))
            replays.append((match_id, match.replay))
            numbers += [(match_id, None, *number) for number in match.numbers.items()]
            details = {fault.seat: fault.detail for fault in match.faults}
            for seat, (report, outcome) in enumerate(
                zip(match.seats, played.outcomes, strict=True)
            ):
                seats.append(
                    (
                        *(match_id, seat, played.entrants[seat], played.ranks[seat]),
                        *(played.scores[seat], outcome, played.faults[seat], details.get(seat)),
                        *(report.moves, report.think_us, report.slowest_us),
                    )
                )
                logs += [(match_id, seat, chunk.turn, chunk.text) for chunk in report.log]
                numbers += [(match_id, seat, *number) for number in report.numbers.items()]
        store.insert_many(
            "matches",
            "id, tournament_id, series, number, deal, reason, steps, fingerprint, par,"
            " par_is_exact, seconds, played_at",
            matches,
        )
        store.insert_many(
            "seats",
            "match_id, seat, entrant, rank, score, outcome, fault, fault_detail, moves, think_us,"
            " slowest_us",
            seats,
        )
        store.insert_many("replays", "match_id, jsonl_zlib", replays)
        store.insert_many("logs", "match_id, seat, turn, text", logs)
        store.insert_many("numbers", "match_id, seat, name, value", numbers)


def places(store: Store, tournament: Tournament) -> Cursor:
    """The id, series, number and time of each match that counts, in schedule order."""
    sql = """SELECT id, series, number, played_at FROM counted_matches WHERE tournament_id = ?
        ORDER BY series, number"""
    return store.rows(sql, tournament.id)


def last_match_id(store: Store) -> int:
    """Ids are never used again, so this only grows."""
    return int(store.value("SELECT seq FROM sqlite_sequence WHERE name = 'matches'") or 0)


def count_matches(store: Store, tournament: Tournament, *, counted: bool = False) -> int:
    """With `counted`, only those that no ruling has taken out."""
    table = "counted_matches" if counted else "matches"
    return int(store.value(f"SELECT count(*) FROM {table} WHERE tournament_id = ?", tournament.id))


def count_tables(store: Store, tournament: Tournament) -> list[tuple[list[int], int]]:
    """The entrants of each table, with the number of series in which they have played there."""
    rows = store.rows(
        """SELECT entrants, count(*) FROM series WHERE tournament_id = ?1
        AND number IN (SELECT series FROM matches WHERE tournament_id = ?1) GROUP BY entrants""",
        tournament.id,
    )
    return [(msgspec.json.decode(entrants), times) for entrants, times in rows]


def series_matches(
    store: Store, tournament: Tournament, series: int, *, counted: bool = False
) -> Iterator[PlayedMatch]:
    """In their order."""
    return read_played(
        store.rows(
            f"""SELECT id, series, deal, reason, entrant, rank, score, fault, fingerprint
            FROM {"counted_matches" if counted else "matches"} JOIN seats ON match_id = id
            WHERE tournament_id = ? AND series = ? ORDER BY number, seat""",
            *(tournament.id, series),
        )
    )


def read_played(rows: Cursor) -> Iterator[PlayedMatch]:
    """From rows of a match id and the fields of `PlayedMatch`, one a seat."""
    rows.row_factory = None
    for (_, *match), seats in groupby(rows, itemgetter(0, 1, 2, 3)):
        *by_seat, fingerprints = list(zip(*seats, strict=True))[4:]
        yield PlayedMatch._make((*match, *by_seat, fingerprints[0]))


def list_matches(
    store: Store,
    tournament: Tournament | None = None,
    *,
    bot: str | None = None,
    faults_only: bool = False,
) -> Iterator[MatchSummary]:
    """In schedule order, which unlike the order of their ids does not depend on `jobs`."""
    rows = store.rows(
        f"""SELECT {_RESULTS} FROM matches JOIN results ON match_id = matches.id
        WHERE tournament_id BETWEEN ? AND ?
        ORDER BY tournament_id, matches.series, matches.number, seat""",
        *((tournament.id, tournament.id) if tournament else (0, 2**62)),
    )
    for _, group in groupby(rows, itemgetter("match_id")):
        seats = list(group)
        if faults_only and not any(seat["fault"] for seat in seats):
            continue
        if bot is None or any(bot in (seat["bot"], seat["entrant"]) for seat in seats):
            yield _summary(seats)


def require_known_bot(store: Store, bot: str | None) -> None:
    """By a bot's name, also while it awaits its check, or by its label in a tournament."""
    sql = "SELECT 1 FROM bots WHERE name = ?1 UNION ALL SELECT 1 FROM submissions WHERE name = ?1"
    if bot is None or store.row(sql, bot):
        return
    known = store.column("SELECT name FROM bots UNION SELECT label FROM entrants")
    if bot not in known:
        raise InputError(f"unknown bot {bot!r}. {suggest(bot, known)}")


def get_match(store: Store, match_id: int) -> MatchSummary:
    sql = f"SELECT {_RESULTS} FROM results WHERE match_id = ? ORDER BY seat"
    if 0 < match_id < 2**63 and (seats := store.rows(sql, match_id).fetchall()):
        return _summary(seats)
    raise _no_match(store, match_id)


def tournament_of(store: Store, match_id: int) -> str:
    """Its name."""
    sql = """SELECT name FROM matches JOIN tournaments ON tournaments.id = tournament_id
        WHERE matches.id = ?"""
    if 0 < match_id < 2**63 and (name := store.value(sql, match_id)):
        return str(name)
    raise _no_match(store, match_id)


def setting_of_match(store: Store, match_id: int) -> MatchConditions:
    return get_tournament(store, tournament_of(store, match_id)).setting


def _no_match(store: Store, match_id: int) -> InputError:
    return InputError(f"{store.path} has no match {match_id}. `referee matches` lists them.")


def seated_bots(store: Store, match_id: int) -> list[SeatedBot]:
    """By seat."""
    rows = store.rows(
        f"""SELECT name, label, owner FROM matches JOIN seats ON match_id = matches.id {JOIN_BOTS}
        WHERE matches.id = ? ORDER BY seat""",
        match_id,
    )
    return [SeatedBot(*row) for row in rows]


def _summary(seats: list[Row]) -> MatchSummary:
    first = seats[0]
    return MatchSummary(
        id=first["match_id"],
        tournament=first["tournament"],
        series=first["series"],
        number=first["number"],
        game=first["game"],
        bots=[seat["entrant"] for seat in seats],
        versions=[seat["version"] for seat in seats],
        ranks=[seat["rank"] for seat in seats],
        scores=[seat["score"] for seat in seats],
        reason=first["reason"],
        faults=[SeatFault(s["seat"], s["fault"], s["fault_detail"]) for s in seats if s["fault"]],
        counts=bool(first["counts"]),
    )


def replay_text(store: Store, match_id: int) -> str:
    from referee.match.replay_file import decompress

    if setting_of_match(store, match_id).rules.is_outside:  # its own log, which need not be UTF-8
        return outside_log(store, match_id).decode(errors="replace")
    return with_todays_names(decompress(_stored(store, match_id)), seated_bots(store, match_id))


def with_todays_names(replay: str, seated: Sequence[SeatedBot]) -> str:
    """A bot that took an alias after it had played must not be known by its replays."""
    if not any(bot.owner for bot in seated):
        return replay
    first, _, rest = replay.partition("\n")
    header = msgspec.json.decode(first, type=dict[str, dict[str, msgspec.Raw]])["header"]
    labels = [
        was if not bot.owner or re.match(rf"{re.escape(bot.name)}($|[@,#])", was) else bot.label
        for was, bot in zip(msgspec.json.decode(header["bots"]), seated, strict=True)
    ]
    return f"{msgspec.json.encode({'header': {**header, 'bots': labels}}).decode()}\n{rest}"


def match_ids(store: Store, tournament: Tournament) -> list[int]:
    """Of those whose replay is kept."""
    sql = f"SELECT id FROM matches WHERE tournament_id = ? AND {HAS_REPLAY} ORDER BY id"
    return store.column(sql, tournament.id)


def kept_size(store: Store, match_id: int) -> int:
    return len(_stored(store, match_id))


def outside_log(store: Store, match_id: int) -> bytes:
    """What its outside referee wrote to `{log}`."""
    return zlib.decompress(_stored(store, match_id))


def _stored(store: Store, match_id: int) -> bytes:
    require_kept(store, match_id)
    return bytes(store.value("SELECT jsonl_zlib FROM replays WHERE match_id = ?", match_id))


def require_kept(store: Store, match_id: int) -> None:
    if not store.row("SELECT 1 FROM replays WHERE match_id = ?", match_id):
        raise InputError(
            f"the replay and logs of match {match_id} were deleted to make room for newer ones. "
            "Its result still counts."
        )


def match_numbers(store: Store, tournament: Tournament) -> Cursor:
    sql = "SELECT * FROM match_numbers WHERE tournament = ? ORDER BY match_id, seat, name"
    return store.rows(sql, tournament.name)


def match_logs(store: Store, match_id: int) -> dict[int, list[LogChunk]]:
    """By seat."""
    sql = "SELECT seat, turn, text FROM logs WHERE match_id = ? ORDER BY rowid"
    return store.grouped(LogChunk, sql, match_id)


class Overhead(NamedTuple):
    """A worker's seconds, other than its bots' thinking."""

    match: float  # with its bots running
    start: float  # of one bot


def think_seconds(store: Store, game: str) -> dict[tuple[str, str], float]:
    """Mean think time a match, by name and digest, oldest first."""
    thinking = store.rows(
        f"""SELECT bots.name, digest, avg(think_us) / 1e6 FROM {_OF_GAME}
        JOIN seats ON match_id = matches.id {JOIN_BOTS} GROUP BY bots.id ORDER BY version""",
        game,
    )
    return {(name, digest): seconds for name, digest, seconds in thinking}


def overhead(store: Store, game: str) -> Overhead:
    """Bots are started in a series' first deal, if at all; and in the first series they must be."""
    rest = "max(0, seconds - (SELECT total(think_us) FROM seats WHERE match_id = matches.id) / 1e6)"
    seats = "(SELECT count(*) FROM seats WHERE match_id = matches.id)"
    later = store.column(
        f"""SELECT {rest} FROM {_OF_GAME} WHERE matches.number > {seats}
        ORDER BY matches.id DESC LIMIT {_LATEST_MATCHES}""",
        game,
    )
    match = median(later or [0])
    first = store.rows(
        f"""SELECT max({rest}), {seats} FROM {_OF_GAME}
        WHERE series = 1 AND matches.number <= {seats} GROUP BY tournaments.id""",
        game,
    )
    return Overhead(match, fmean([max(0, cold - match) / count for cold, count in first] or [0]))


def earlier_matches(store: Store, match_id: int, seat: int) -> list[tuple[int, int]]:
    """Match ids with the entrant's seat in each, oldest first.

    A process takes the same place in each deal's matches, and ends with a fault. Which worker
    played a match is not stored, so with several jobs the process had only some of these.
    """
    rows = store.rows(
        """WITH placed AS (
            SELECT id, row_number() OVER (PARTITION BY series, deal ORDER BY number) AS place
            FROM matches WHERE tournament_id = (SELECT tournament_id FROM matches WHERE id = ?1))
        SELECT id, seat, fault FROM placed JOIN seats ON match_id = id
        WHERE id < ?1 AND place = (SELECT place FROM placed WHERE id = ?1)
            AND entrant = (SELECT entrant FROM seats WHERE match_id = ?1 AND seat = ?2)
        ORDER BY id DESC""",
        *(match_id, seat),
    )
    return [(row["id"], row["seat"]) for row in takewhile(lambda row: not row["fault"], rows)][::-1]

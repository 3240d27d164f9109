"""What the report sums up. Each query reads a tournament once, whatever its size."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from referee.match.record import RESIGNED
from referee.match.tick_update import Score
from referee.results.store.database import Store
from referee.results.store.matches import HAS_REPLAY, UNFINISHED
from referee.results.store.tournaments import Tournament

_SEATS = "counted_matches AS matches JOIN seats ON seats.match_id = id"


class OutcomeCounts(NamedTuple):
    wins: int = 0
    draws: int = 0
    losses: int = 0
    total_score: float = 0

    @property
    def matches(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def share(self) -> float:
        """Of the match score there was to be had."""
        return (self.wins + self.draws / 2) / max(self.matches, 1)

    @property
    def payoff(self) -> float:
        return self.total_score / max(self.matches, 1)


class Thinking(NamedTuple):
    moves: int = 0
    total_us: int = 0
    slowest_us: int = 0
    matches_by_band: Sequence[int] = ()  # by the mean think time of a move in the match


class MatchBrief(NamedTuple):
    id: int
    series: int
    number: int
    winner: int | None  # an entrant
    has_fault: bool


class FaultBrief(NamedTuple):
    match: int
    seat: int
    kind: str
    detail: str


class Loss(NamedTuple):
    match: int
    score: Score
    best_score: Score | None  # the winner's, or the deal's par
    winner: int | None  # an entrant; None in solo play
    gave_up: bool


class Attempt(NamedTuple):
    """One entrant's try at a solo deal."""

    match: int
    entrant: int
    deal: int  # from 1
    par: Score | None
    par_is_exact: bool
    score: Score
    gave_up: bool
    has_fault: bool


def _among(tournament: Tournament, after: int) -> str:
    """Its matches that were stored after the one with that id."""
    own, later = f"tournament_id = {tournament.id:d}", f"id > {after:d}"
    if not after:
        return own
    # With the first series named, the index leads past all the earlier ones.
    first = f"SELECT min(+series) FROM matches WHERE +{own} AND {later}"
    return f"{own} AND {later} AND series >= ({first})"


def by_seat(
    store: Store, tournament: Tournament, after: int = 0
) -> dict[int, dict[int, OutcomeCounts]]:
    """By entrant, then by seat."""
    tallies: dict[int, dict[int, OutcomeCounts]] = defaultdict(dict)
    for entrant, seat, *tally in store.rows(
        f"""SELECT entrant, seat, sum(outcome = 'win'), sum(outcome = 'draw'),
            sum(outcome = 'loss'), total(score)
        FROM {_SEATS} WHERE {_among(tournament, after)} GROUP BY entrant, seat"""
    ):
        tallies[entrant][seat] = OutcomeCounts(*tally)
    return tallies


def by_opponent(store: Store, tournament: Tournament) -> dict[int, dict[int, OutcomeCounts]]:
    """By entrant, then by opponent: how often it finished ahead, level and behind."""
    tallies: dict[int, dict[int, OutcomeCounts]] = defaultdict(dict)
    for entrant, opponent, ahead, level, behind, own, others in store.rows(
        f"""SELECT seats.entrant, other.entrant,
            sum(seats.rank < other.rank), sum(seats.rank = other.rank),
            sum(seats.rank > other.rank), total(seats.score), total(other.score)
        FROM {_SEATS} JOIN seats AS other ON other.match_id = id AND other.entrant > seats.entrant
        WHERE tournament_id = ? GROUP BY 1, 2""",
        tournament.id,
    ):
        tallies[entrant][opponent] = OutcomeCounts(ahead, level, behind, own)
        tallies[opponent][entrant] = OutcomeCounts(behind, level, ahead, others)
    return tallies


def thinking(store: Store, tournament: Tournament, bands_us: Sequence[int]) -> dict[int, Thinking]:
    """`bands_us` are the borders between the bands, in rising order."""
    reaching = ", ".join(f"sum(think_us >= {border:d} * moves)" for border in bands_us)
    rows = store.rows(
        f"""SELECT entrant, sum(moves), sum(think_us), max(slowest_us), count(*), {reaching}
        FROM {_SEATS} WHERE tournament_id = ? AND moves GROUP BY entrant""",
        tournament.id,
    )
    return {
        entrant: Thinking(
            moves, total, slowest, [a - b for a, b in zip(past, [*past[1:], 0], strict=True)]
        )
        for entrant, moves, total, slowest, *past in rows
    }


def fault_counts(store: Store, tournament: Tournament, after: int = 0) -> dict[int, dict[str, int]]:
    """By entrant, then by kind."""
    counts: dict[int, dict[str, int]] = defaultdict(dict)
    for entrant, kind, count in store.rows(
        f"""SELECT entrant, fault, count(*) FROM {_SEATS}
        WHERE {_among(tournament, after)} AND fault IS NOT NULL GROUP BY 1, 2"""
    ):
        counts[entrant][kind] = count
    return counts


def first_faults(
    store: Store, tournament: Tournament, most: int, after: int = 0
) -> dict[int, list[FaultBrief]]:
    """By entrant, `most` of each kind."""
    sql = f"""SELECT entrant, match_id, seat, fault, fault_detail FROM (
            SELECT match_id, seat, series, number,
                row_number() OVER (PARTITION BY entrant, fault ORDER BY series, number) AS nth
            FROM {_SEATS} WHERE {_among(tournament, after)} AND fault IS NOT NULL
        ) JOIN seats USING (match_id, seat) WHERE nth <= ? ORDER BY series, number"""
    return store.grouped(FaultBrief, sql, most)


def worst_losses(
    store: Store, tournament: Tournament, most: int, after: int = 0
) -> dict[int, list[Loss]]:
    """By entrant, those furthest from the winner's score or from par. Faults are not among them."""
    among = _among(tournament, after)
    if tournament.setting.players == 1:
        gave_up = _gave_up(tournament)
        losses = f"""WITH {_pars(tournament, after)}
            SELECT entrant, id, score, pars.par AS best, NULL AS winner, {gave_up} AS gave_up,
                series, number
            FROM {_SEATS} JOIN pars USING (deal)
            WHERE {among} AND fault IS NULL AND (score != pars.par OR {gave_up})"""
    else:
        losses = f"""SELECT seats.entrant, id, seats.score, first.score AS best,
                first.entrant AS winner, 0 AS gave_up, series, number
            FROM {_SEATS} JOIN seats AS first ON first.match_id = id AND first.seat = (
                SELECT min(seat) FROM seats WHERE match_id = id AND rank = 1
            )
            WHERE {among} AND seats.outcome = 'loss' AND seats.fault IS NULL"""
    sql = f"""SELECT entrant, id, score, best, winner, gave_up FROM (
            SELECT *, row_number() OVER (
                PARTITION BY entrant ORDER BY gave_up DESC, abs(score - best) DESC, series, number
            ) AS nth FROM ({losses})
        ) WHERE nth <= ? ORDER BY nth"""
    return store.grouped(Loss, sql, most)


def solo_attempts(store: Store, tournament: Tournament, deals: int) -> list[Attempt]:
    """At the first so many deals."""
    rows = store.rows(
        f"""WITH {_pars(tournament)}
        SELECT id, entrant, nth, pars.par, is_exact, score, {_gave_up(tournament)},
            fault IS NOT NULL
        FROM {_SEATS} JOIN pars USING (deal) WHERE tournament_id = ?1 AND nth <= ?2""",
        *(tournament.id, deals),
    )
    return [Attempt(*row) for row in rows]


def _pars(tournament: Tournament, after: int = 0) -> str:
    """Where a game states no par, the best score that any bot made on the deal stands in.

    Only one match of a deal stores its par, so that is read whether or not the match counts.
    """
    par, is_exact = "max(par)", "max(par_is_exact)"
    if not tournament.setting.has_par:
        best = "min" if tournament.setting.rules.lower_is_better(1) else "max"
        counts = "EXISTS (SELECT 1 FROM counted_matches WHERE id = match_id)"
        counts += f" AND fault IS NULL AND NOT {_gave_up(tournament)}"
        par = f"{best}(score) FILTER (WHERE {counts})"
        is_exact = "1"
    return f"""pars AS (
        SELECT deal, row_number() OVER (ORDER BY min(number)) AS nth, {par} AS par,
            {is_exact} AS is_exact
        FROM matches JOIN seats ON match_id = id WHERE {_among(tournament, after)} GROUP BY deal
    )"""


def _gave_up(tournament: Tournament) -> str:
    """Where points are gathered, a game that is cut short keeps those that it had."""
    if tournament.setting.rules.lower_is_better(1):
        return f"reason IN {(*UNFINISHED, RESIGNED)}"
    return f"reason = '{RESIGNED}'"


def match_briefs(store: Store, tournament: Tournament) -> Iterator[MatchBrief]:
    """In schedule order."""
    rows = store.rows(
        f"""SELECT id, series, number, max(iif(outcome = 'win', entrant, NULL)), count(fault) > 0
        FROM {_SEATS} WHERE tournament_id = ? GROUP BY series, number ORDER BY series, number""",
        tournament.id,
    )
    return (MatchBrief(*row) for row in rows)


def matches_by_breadth(store: Store, tournament: Tournament, *, latest_first: bool) -> list[int]:
    """Ids of those with a replay: every series' first match, then every second one, and so on."""
    return store.column(
        f"""SELECT id FROM counted_matches WHERE tournament_id = ? AND {HAS_REPLAY}
        ORDER BY number, series {"DESC" if latest_first else ""}""",
        tournament.id,
    )


def extent(store: Store, tournament: Tournament) -> tuple[int, float, int | None]:
    """How many matches it has, their mean number of steps, and the first that ran to its end."""
    sql = f"""SELECT count(*), coalesce(avg(steps), 0),
            min(id) FILTER (WHERE reason != 'fault' AND {HAS_REPLAY})
        FROM matches WHERE tournament_id = ?"""
    return tuple(store.row(sql, tournament.id))


def last_played_at(store: Store, tournament: Tournament) -> str | None:
    found: str | None = store.value(
        "SELECT max(played_at) FROM matches WHERE tournament_id = ?", tournament.id
    )
    return found

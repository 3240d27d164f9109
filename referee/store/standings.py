"""A tournament's table, from its own matches."""

import json
from collections import Counter, defaultdict
from operator import itemgetter

import msgspec

from referee.match.record import competition_ranks
from referee.ratings import Rating
from referee.store.contests import in_play
from referee.store.database import Store
from referee.store.evidence import contests, tournament_deals
from referee.store.matches import UNFINISHED
from referee.store.ratings import Rated, entrant_ratings
from referee.store.tournaments import CONTEST, StoredEntrant, Tournament, list_entrants

# By entrant: "win", "draw", "loss", "fault", "series"; in solo play also "ahead" and "level".
Tallies = defaultdict[int, Counter[str]]


class AgainstPar(msgspec.Struct, frozen=True):
    """Totals over the solo deals that a bot finished."""

    finished: int = 0
    score: int = 0
    par: int = 0
    par_is_exact: bool = True  # otherwise a lower bound


class Standing(msgspec.Struct, frozen=True, kw_only=True):
    rank: int
    bot: str  # its label in this tournament
    series_won: int
    matches: int
    wins: int
    draws: int
    losses: int
    faults: int
    score: float  # 1 a win, ½ a shared first place
    tie_break: float
    mu: float
    sigma: float
    best_rank: int  # with `worst_rank`, a 95% range for its rank by skill
    worst_rank: int
    entrant: int
    name: str
    version: int
    params: dict[str, str]
    owner: str | None
    submitted_at: str
    solo: AgainstPar | None


def standings(store: Store, tournament: Tournament) -> list[Standing]:
    """Best first. Equal bots share a rank, and stand in an order drawn from the seed."""
    solo = tournament.setting.players == 1
    with store.snapshot():
        entrants = list_entrants(store, tournament)
        tallies = (_tally_solo_deals if solo else _tally_matches)(store, tournament)
        _tally_series(store, tournament, tallies)
        rated = entrant_ratings(store, tournament)
        pars = _against_par(store, tournament) if solo else {}
    unrated = Rated(Rating(), (1, len(entrants)))
    rated = {one.number: rated.get(one.number, unrated) for one in entrants}
    ranks = competition_ranks(
        [_sort_key(tournament, one, tallies[one.number], rated[one.number]) for one in entrants]
    )
    table = []
    for rank, entrant in sorted(zip(ranks, entrants, strict=True), key=itemgetter(0)):
        rating, (best, worst) = rated[entrant.number]
        tally = tallies[entrant.number]
        table.append(
            Standing(
                rank=rank,
                bot=entrant.label,
                series_won=tally["series"],
                matches=tally["win"] + tally["draw"] + tally["loss"],
                wins=tally["win"],
                draws=tally["draw"],
                losses=tally["loss"],
                faults=tally["fault"],
                score=_score(tally),
                tie_break=_tie_break(entrant, tally),
                mu=rating.mu,
                sigma=rating.sigma,
                best_rank=best,
                worst_rank=worst,
                entrant=entrant.number,
                name=entrant.name,
                version=entrant.version,
                params=entrant.params,
                owner=entrant.owner,
                submitted_at=entrant.added_at,
                solo=pars.get(entrant.number, AgainstPar()) if solo else None,
            )
        )
    return table


def still_playing(store: Store, tournament: Tournament, table: list[Standing]) -> list[Standing]:
    """A contest keeps its replaced versions and retired bots, but does not rank them."""
    if tournament.format != CONTEST:
        return table
    playing = in_play(store, tournament)
    rows = [row for row in table if row.entrant in playing]
    ranks = competition_ranks([row.rank for row in rows])
    return [msgspec.structs.replace(row, rank=rank) for row, rank in zip(rows, ranks, strict=True)]


def _score(tally: Counter[str]) -> float:
    return tally["win"] + tally["draw"] / 2


def _tie_break(entrant: StoredEntrant, tally: Counter[str]) -> float:
    """The format's own; or in solo play, the rivals that it beat, deal by deal."""
    return entrant.tie_break + tally["ahead"] + tally["level"] / 2


def _sort_key(
    tournament: Tournament, entrant: StoredEntrant, tally: Counter[str], rated: Rated
) -> tuple[float, ...]:
    if tournament.format in ("ladder", CONTEST):
        # It pairs equals and plays some more than others, so counting wins would rank nobody.
        return (-rated.rating.conservative,)
    return -entrant.placing, -tally["series"], -_score(tally), -_tie_break(entrant, tally)


def _tally_matches(store: Store, tournament: Tournament) -> Tallies:
    tallies: Tallies = defaultdict(Counter)
    for entrant, outcome, count, faults in store.rows(
        """SELECT entrant, outcome, count(*), count(fault) FROM matches JOIN seats ON match_id = id
        WHERE tournament_id = ? GROUP BY entrant, outcome""",
        tournament.id,
    ):
        tallies[entrant].update({outcome: count, "fault": faults})
    return tallies


def _tally_solo_deals(store: Store, tournament: Tournament) -> Tallies:
    tallies: Tallies = defaultdict(Counter)
    for deal in tournament_deals(store, tournament):
        (result,) = contests(deal)
        sharing = Counter(result.ranks)
        for entrant, outcome, rank, fault in zip(
            result.entrants, result.outcomes, result.ranks, result.faults, strict=True
        ):
            level = sharing[rank] - 1
            ahead = len(result.ranks) - rank - level
            tallies[entrant].update([outcome], fault=bool(fault), ahead=ahead, level=level)
    return tallies


def _tally_series(store: Store, tournament: Tournament, tallies: Tallies) -> None:
    for winner, entrants in store.rows(
        """SELECT winner, entrants FROM series
        WHERE tournament_id = ? AND finished AND (bye OR winner IS NOT NULL)""",
        tournament.id,
    ):
        for entrant in json.loads(entrants) if winner is None else [winner]:
            tallies[entrant]["series"] += 1


def _against_par(store: Store, tournament: Tournament) -> dict[int, AgainstPar]:
    rows = store.rows(
        """WITH pars AS MATERIALIZED (
            SELECT deal, max(par) AS par, max(par_is_exact) AS is_exact FROM matches
            WHERE tournament_id = ?1 GROUP BY deal
        )
        SELECT entrant, count(*), sum(score), total(pars.par), min(coalesce(is_exact, 0))
        FROM matches JOIN seats ON match_id = id JOIN pars USING (deal)
        WHERE tournament_id = ?1 AND fault IS NULL AND reason NOT IN (?2, ?3) GROUP BY entrant""",
        *(tournament.id, *UNFINISHED),
    )
    return {
        entrant: AgainstPar(finished, score, int(par), bool(is_exact))
        for entrant, finished, score, par, is_exact in rows
    }

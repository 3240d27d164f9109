"""A tournament's table, from its own matches."""

from collections import Counter, defaultdict
from operator import itemgetter

import msgspec

from referee.match.position import Score
from referee.match.record import competition_ranks
from referee.ratings import Rating
from referee.store.appeals import counted_series, excluded_entrants
from referee.store.contests import in_play, retired_names
from referee.store.database import Store
from referee.store.evidence import contests, tournament_deals
from referee.store.game_errors import set_aside_by_entrant
from referee.store.matches import UNFINISHED
from referee.store.ratings import RatingWithRange, entrant_ratings
from referee.store.tournaments import CONTEST, PRACTICE, StoredEntrant, Tournament, list_entrants

# By entrant: "win", "draw", "loss", "fault", "series"; in solo play also "ahead" and "level".
CountsByEntrant = defaultdict[int, Counter[str]]


class AgainstPar(msgspec.Struct, frozen=True):
    """Totals over the solo deals that a bot finished."""

    finished: int = 0
    score: Score = 0
    par: int = 0  # 0, and not exact, in a game that has none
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
    set_aside: int = 0  # matches in which the game failed on its move
    retired: bool = False  # its matches still count


def standings(store: Store, tournament: Tournament) -> list[Standing]:
    """Best first. Equal bots share a rank, and stand in an order drawn from the seed.

    Excluded bots are left out.
    """
    solo = tournament.setting.players == 1
    with store.snapshot():
        excluded = excluded_entrants(store, tournament)
        # A guest's stand-in is retired only so that it is never entered.
        retired = set() if tournament.format == PRACTICE else retired_names(store)
        entrants = [one for one in list_entrants(store, tournament) if one.number not in excluded]
        counts_of = (_count_solo_deals if solo else _count_matches)(store, tournament)
        _count_series(store, tournament, counts_of)
        rated = entrant_ratings(store, tournament)
        pars = _against_par(store, tournament) if solo else {}
        set_aside = set_aside_by_entrant(store, tournament)
    unrated = RatingWithRange(Rating(), (1, len(entrants)))
    # One that has not played yet could pass any of the others.
    unknown = sum(one.number not in rated for one in entrants)
    rated = {
        number: RatingWithRange(rating, (best, worst + unknown))
        for number, (rating, (best, worst)) in rated.items()
    }
    rated = {one.number: rated.get(one.number, unrated) for one in entrants}
    ranks = competition_ranks(_sort_keys(tournament, entrants, counts_of, rated))
    table = []
    for rank, entrant in sorted(zip(ranks, entrants, strict=True), key=itemgetter(0)):
        rating, (best, worst) = rated[entrant.number]
        counts = counts_of[entrant.number]
        table.append(
            Standing(
                rank=rank,
                bot=entrant.label,
                series_won=counts["series"],
                matches=_matches(counts),
                wins=counts["win"],
                draws=counts["draw"],
                losses=counts["loss"],
                faults=counts["fault"],
                score=_score(counts),
                tie_break=_tie_break(entrant, counts),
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
                set_aside=set_aside[entrant.number],
                retired=entrant.name in retired,
            )
        )
    return table


def ranked_by(tournament: Tournament) -> str:
    """What orders its standings: "series", "score" or "rating"."""
    if tournament.format in ("ladder", CONTEST):
        # It pairs equals and plays some more than others, so counting wins would rank nobody.
        return "rating"
    asked: str = tournament.config.get("rank_by", "series")
    return "score" if tournament.format == "gauntlet" and asked == "series" else asked


def still_playing(store: Store, tournament: Tournament, table: list[Standing]) -> list[Standing]:
    """A contest keeps its replaced versions and retired bots, but does not rank them."""
    if tournament.format != CONTEST:
        return table
    playing = in_play(store, tournament)
    rows = [row for row in table if row.entrant in playing]
    ranks = competition_ranks([row.rank for row in rows])
    return [msgspec.structs.replace(row, rank=rank) for row, rank in zip(rows, ranks, strict=True)]


def _score(counts: Counter[str]) -> float:
    return counts["win"] + counts["draw"] / 2


def _tie_break(entrant: StoredEntrant, counts: Counter[str]) -> float:
    """The format's own; or in solo play, the rivals that it beat, deal by deal."""
    return entrant.tie_break + counts["ahead"] + counts["level"] / 2


def _share(counts: Counter[str]) -> float:
    return _score(counts) / max(_matches(counts), 1)


def _matches(counts: Counter[str]) -> int:
    return counts["win"] + counts["draw"] + counts["loss"]


def _sort_keys(
    tournament: Tournament,
    entrants: list[StoredEntrant],
    counts_of: CountsByEntrant,
    rated: dict[int, RatingWithRange],
) -> list[tuple[float, ...]]:
    measure = ranked_by(tournament)

    def merit(entrant: StoredEntrant) -> tuple[float, ...]:
        counts = counts_of[entrant.number]
        if measure == "rating":
            return entrant.placing, rated[entrant.number].rating.conservative
        if tournament.format == "gauntlet":
            # The baseline plays every series. Head to head, its equal would score half.
            halfway = entrant.entry_order == 0 and tournament.setting.players == 2
            return (0.5 if halfway else _share(counts),)
        if measure == "score":
            return entrant.placing, _share(counts), counts["series"], _tie_break(entrant, counts)
        return entrant.placing, counts["series"], _score(counts), _tie_break(entrant, counts)

    return [tuple(-figure for figure in merit(entrant)) for entrant in entrants]


def _count_matches(store: Store, tournament: Tournament) -> CountsByEntrant:
    counts_of: CountsByEntrant = defaultdict(Counter)
    for entrant, outcome, count, faults in store.rows(
        """SELECT entrant, outcome, count(*), count(fault)
        FROM counted_matches JOIN seats ON match_id = id
        WHERE tournament_id = ? GROUP BY entrant, outcome""",
        tournament.id,
    ):
        counts_of[entrant].update({outcome: count, "fault": faults})
    return counts_of


def _count_solo_deals(store: Store, tournament: Tournament) -> CountsByEntrant:
    counts_of: CountsByEntrant = defaultdict(Counter)
    for deal in tournament_deals(store, tournament):
        (result,) = contests(deal, tournament.setting)
        sharing = Counter(result.ranks)
        for entrant, outcome, rank, fault in zip(
            result.entrants, result.outcomes, result.ranks, result.faults, strict=True
        ):
            level = sharing[rank] - 1
            ahead = len(result.ranks) - rank - level
            counts_of[entrant].update([outcome], fault=bool(fault), ahead=ahead, level=level)
    return counts_of


def _count_series(store: Store, tournament: Tournament, counts_of: CountsByEntrant) -> None:
    for series in counted_series(store, tournament):
        for entrant in series.entrants:
            counts_of[entrant]["series"] += series.bye or entrant == series.winner


def _against_par(store: Store, tournament: Tournament) -> dict[int, AgainstPar]:
    rows = store.rows(
        """WITH pars AS (
            SELECT deal, max(par) AS par, max(par_is_exact) AS is_exact FROM matches
            WHERE tournament_id = ?1 GROUP BY deal
        )
        SELECT entrant, count(*), sum(score), total(pars.par), min(coalesce(is_exact, 0))
        FROM counted_matches JOIN seats ON match_id = id JOIN pars USING (deal)
        WHERE tournament_id = ?1 AND fault IS NULL AND NOT (?2 AND reason IN (?3, ?4))
        GROUP BY entrant""",
        *(tournament.id, tournament.setting.rules.lower_is_better(1), *UNFINISHED),
    )
    return {
        entrant: AgainstPar(finished, score, int(par), bool(is_exact))
        for entrant, finished, score, par, is_exact in rows
    }

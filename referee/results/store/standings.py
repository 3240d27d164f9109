"""A tournament's table, from its own matches."""

from collections import Counter, defaultdict

import msgspec

from referee.match.tick_update import Score
from referee.results.store.contests import in_play, retired_names
from referee.results.store.database import Store
from referee.results.store.evidence import Strength, as_ranked, tournament_deals, with_payoff_ranges
from referee.results.store.game_errors import set_aside_by_entrant
from referee.results.store.matches import UNFINISHED
from referee.results.store.order import ranked, ranked_by, standings_order
from referee.results.store.ratings import entrant_estimates
from referee.results.store.rulings import counted_series, excluded_entrants
from referee.results.store.tournaments import StoredEntrant, Tournament, list_entrants
from referee.text import counted

# By entrant: "win", "draw", "loss", "fault", "series", and the sum of its "places"; in solo play
# also "ahead" and "level".
CountsByEntrant = defaultdict[int, Counter[str]]


class AgainstPar(msgspec.Struct, frozen=True):
    """Totals over the solo deals that a bot finished."""

    finished: int = 0
    score: Score = 0
    par: int = 0  # 0, and not exact, in a game that has none
    par_is_exact: bool = True  # otherwise a lower bound

    @property
    def mean_par(self) -> str:
        if not self.finished:
            return "-"
        return f"{'' if self.par_is_exact else '≥'}{self.par / self.finished:.2f}"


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
    share: float | None = None  # `score` a match
    mean_place: float | None = None  # a fault is the last place
    mean_score: float | None = None  # of solo deals; one not finished counts as the worst that was
    rounds: int | None = None  # that it survived in a knockout; None if it only ever faulted
    conservative: float = 0.0
    payoff: float | None = None  # the mean score a match, in a game of payoffs
    payoff_low: float | None = None  # with `payoff_high`, its 95% interval
    payoff_high: float | None = None
    repeats: int = 0  # matches that only played an earlier game again


def standings(store: Store, tournament: Tournament) -> list[Standing]:
    """Best first. Equal bots share a rank, and stand in an order drawn from the seed.

    Excluded bots are left out.
    """
    solo = tournament.setting.players == 1
    with store.snapshot():
        excluded = excluded_entrants(store, tournament)
        # A guest's stand-in is retired only so that it is never entered.
        retired = set() if tournament.kind == "practice" else retired_names(store)
        entrants = [one for one in list_entrants(store, tournament) if one.number not in excluded]
        counts_of = (_count_solo_deals if solo else _count_matches)(store, tournament)
        for series in counted_series(store, tournament):
            for number in series.entrants:
                counts_of[number]["series"] += series.bye or number == series.winner
        estimates = entrant_estimates(store, tournament)
        pars, worst_score = _against_par(store, tournament) if solo else ({}, None)
        set_aside = set_aside_by_entrant(store, tournament)
        baseline, level = _baseline(store, tournament, entrants)
        if baseline and tournament.setting.by_payoff and baseline.number in estimates:
            own = estimates[baseline.number]
            as_its_equal = own._replace(payoff=level, payoff_low=level, payoff_high=level)
            estimates[baseline.number] = as_its_equal
            estimates = with_payoff_ranges(estimates, tournament.setting)
    # One that has not played yet could pass any of the others.
    unknown = sum(one.number not in estimates for one in entrants)
    is_knockout = tournament.format == "knockout"
    table = []
    for entrant in entrants:
        estimate, counts = estimates.get(entrant.number, Strength()), counts_of[entrant.number]
        best = estimate.best_rank or 1
        worst = estimate.worst_rank + unknown if estimate.worst_rank else len(entrants)
        matches = counts["win"] + counts["draw"] + counts["loss"]
        score, par = counts["win"] + counts["draw"] / 2, pars.get(entrant.number, AgainstPar())
        mean_score = None
        if matches and worst_score is not None:
            # So that giving up on a hard deal gains nothing.
            mean_score = round((par.score + (matches - par.finished) * worst_score) / matches, 9)
        table.append(
            Standing(
                rank=0,
                bot=entrant.label,
                series_won=counts["series"],
                matches=matches,
                wins=counts["win"],
                draws=counts["draw"],
                losses=counts["loss"],
                faults=counts["fault"],
                score=score,
                tie_break=entrant.tie_break + counts["ahead"] + counts["level"] / 2,
                entrant=entrant.number,
                name=entrant.name,
                version=entrant.version,
                params=entrant.params,
                owner=entrant.owner,
                submitted_at=entrant.added_at,
                solo=par if solo else None,
                set_aside=set_aside[entrant.number],
                retired=entrant.name in retired,
                share=(0.5 if entrant is baseline else score / matches) if matches else None,
                mean_place=counts["places"] / matches if matches else None,
                mean_score=mean_score,
                rounds=int(entrant.placing) if is_knockout and entrant.placing >= 0 else None,
                conservative=estimate.rating.conservative,
                **estimate._replace(best_rank=best, worst_rank=worst)._asdict(),
            )
        )
    return ranked(standings_order(tournament), table)


def still_playing(store: Store, tournament: Tournament, table: list[Standing]) -> list[Standing]:
    """A contest keeps its replaced versions and retired bots, but does not rank them."""
    if tournament.kind != "contest":
        return table
    playing = in_play(store, tournament)
    return ranked(standings_order(tournament), [row for row in table if row.entrant in playing])


def figure_notes(store: Store, tournament: Tournament, table: list[Standing]) -> list[str]:
    """What a reader must know of this table's figures, in the terminal and in the report."""
    notes = []
    baseline, _ = _baseline(store, tournament, list_entrants(store, tournament))
    if baseline and any(row.entrant == baseline.number for row in table):
        notes.append(
            f"The others played only {baseline.label}, so it stands at what its own equal would "
            "get against it."
        )
    is_by_mean = any(figure.key == "mean_score" for figure in standings_order(tournament))
    if is_by_mean and any(row.solo and row.solo.finished < row.matches for row in table):
        notes.append("In the mean, an unfinished deal counts as the worst that any bot finished.")
    if repeating := sum(row.repeats > 0 for row in table):
        notes.append(repeats_note(repeating))
    return notes


def repeats_note(bots: int) -> str:
    return (
        f"{counted(bots, 'bot')} played the same games again and again. A repeat is no new "
        "evidence, so the ranges are wide. In a game of turns, --opening-moves varies them."
    )


def _baseline(
    store: Store, tournament: Tournament, entrants: list[StoredEntrant]
) -> tuple[StoredEntrant | None, float]:
    """A gauntlet's first bot, and the payoff that its equal would get against it.

    It meets the weak as well, so its own mean compares with nobody's. But where the seats do not
    share a fixed total, nothing says what its equal would get, and its own mean has to stand.
    """
    is_duel = tournament.format == "gauntlet" and tournament.setting.players == 2
    if not is_duel or ranked_by(tournament) == "rating":
        return None, 0
    sql = """SELECT DISTINCT round(avg(score), 9) FROM counted_matches JOIN seats ON match_id = id
        WHERE tournament_id = ? AND reason != 'fault' GROUP BY id LIMIT 2"""
    halves = store.rows(sql, tournament.id).fetchall() if tournament.setting.by_payoff else [(0,)]
    first = next((one for one in entrants if one.entry_order == 0), None)
    return (first, halves[0][0] + 0.0) if len(halves) == 1 else (None, 0)


def _count_matches(store: Store, tournament: Tournament) -> CountsByEntrant:
    counts_of: CountsByEntrant = defaultdict(Counter)
    for entrant, outcome, count, faults, places in store.rows(
        """SELECT entrant, outcome, count(*), count(fault), sum(iif(fault IS NULL, rank, ?))
        FROM counted_matches JOIN seats ON match_id = id
        WHERE tournament_id = ? GROUP BY entrant, outcome""",
        *(tournament.setting.players, tournament.id),
    ):
        counts_of[entrant].update({outcome: count, "fault": faults, "places": places})
    return counts_of


def _count_solo_deals(store: Store, tournament: Tournament) -> CountsByEntrant:
    counts_of: CountsByEntrant = defaultdict(Counter)
    for deal in tournament_deals(store, tournament):
        (result,) = as_ranked(deal, tournament.setting)
        sharing = Counter(result.ranks)
        for entrant, outcome, rank, fault in zip(
            result.entrants, result.outcomes, result.ranks, result.faults, strict=True
        ):
            level = sharing[rank] - 1
            ahead = len(result.ranks) - rank - level
            counts_of[entrant].update([outcome], fault=bool(fault), ahead=ahead, level=level)
            counts_of[entrant]["places"] += len(result.ranks) if fault else rank
    return counts_of


def _against_par(
    store: Store, tournament: Tournament
) -> tuple[dict[int, AgainstPar], Score | None]:
    """By entrant; and the worst score of any finished deal."""
    sign = tournament.setting.score_sign
    rows = store.rows(
        """WITH pars AS (
            SELECT deal, max(par) AS par, max(par_is_exact) AS is_exact FROM matches
            WHERE tournament_id = ?1 GROUP BY deal
        )
        SELECT entrant, count(*), sum(score), total(pars.par), min(coalesce(is_exact, 0)),
            min(?2 * score)
        FROM counted_matches JOIN seats ON match_id = id JOIN pars USING (deal)
        WHERE tournament_id = ?1 AND outcome != 'loss' AND NOT (?2 < 0 AND reason IN (?3, ?4))
        GROUP BY entrant""",
        *(tournament.id, sign, *UNFINISHED),
    ).fetchall()
    pars = {
        entrant: AgainstPar(finished, score, int(par), bool(is_exact))
        for entrant, finished, score, par, is_exact, _ in rows
    }
    return pars, sign * min(row[-1] for row in rows) if rows else None

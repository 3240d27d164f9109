"""What a comparison came to, as figures and as a sentence."""

from statistics import fmean
from typing import Any, Literal

import msgspec

from referee.results.ratings.inference import FEWEST_UNBOUNDED_DEALS, PayoffTest, SprtVerdict
from referee.results.rows import Result, html_table
from referee.results.store import Store
from referee.results.store.bots import with_params
from referee.results.store.game_errors import count_set_aside, set_aside_by_entrant
from referee.results.store.matches import list_matches, series_matches
from referee.results.store.rulings import excluded_entrants
from referee.results.store.tournaments import Tournament, list_entrants
from referee.rules.spec import Scoring
from referee.text import counted, interval_texts
from referee.tournament.comparison_series import CompareScore
from referee.tournament.series import MOST_SET_ASIDE

# Why a test has no verdict, if not just for want of matches.
Obstacle = Literal["excluded", "repeats", "no range"]
UNITS: dict[Scoring, str] = {"places": "Elo", "payoff": "normalised Elo"}


class BadDeal(msgspec.Struct, frozen=True):
    deal: int
    score: float  # from 0 to 1; with payoffs, NEW's gain
    match: int  # the id of NEW's worst match in it
    matches: list[int]  # the ids of all of them


class SoloSummary(msgspec.Struct, frozen=True):
    finished: int  # deals
    mean_score: float | None  # in those
    score_name: str


class Comparison(Result, frozen=True, kw_only=True):
    name: str
    new: str
    old: str
    new_bot: str  # `new` is its label; this is NAME@VERSION, with any parameters
    old_bot: str
    same_bot: bool  # the same files and parameters
    against: list[str]
    verdict: SprtVerdict
    obstacle: Obstacle | None
    matches: int
    different_matches: int
    deals: int
    struck_deals: int  # further ones, which rulings have taken out
    wins: int  # NEW's matches head to head, and otherwise its deals
    draws: int
    losses: int
    score: float
    elo: float
    elo_low: float
    elo_high: float
    scoring: Scoring = "places"
    payoff: float | None = None  # NEW's mean score a match
    payoff_low: float | None = None
    payoff_high: float | None = None
    gain: float | None = None  # by how much that is better than OLD's
    gain_low: float | None = None
    gain_high: float | None = None
    llr: float
    elo0: float
    elo1: float
    counts: list[int]  # of deals, from NEW's worst possible score to its best
    faults: dict[str, int]  # new, old, opponents
    solo: dict[str, SoloSummary] | None  # new, old
    worst_deals: list[BadDeal]
    set_aside: dict[str, int]  # all, and those in which the game failed on a move of new, old

    def _repr_html_(self) -> str:
        figures = "wins draws losses elo elo_low elo_high payoff payoff_low payoff_high llr"
        return html_table(self.rows(), self.sentence(), ["new", "old", "verdict", *figures.split()])

    def headline(self) -> str:
        elo, low, high = (round(elo) for elo in (self.elo, self.elo_low, self.elo_high))
        record = f"{self.wins}–{self.draws}–{self.losses}"
        line = f"{elo:+} {UNITS[self.scoring]} ({low:+} to {high:+})  {record}  LLR {self.llr:.2f}"
        if self.payoff is None:
            return line
        mean, least, most = interval_texts(self.payoff, self.payoff_low, self.payoff_high, sign="+")
        return f"{mean} a match ({least} to {most})  {line}"

    def names(self) -> tuple[str, str]:
        """Of NEW and OLD: in full, unless only their labels tell them apart."""
        return (
            (self.new, self.old) if self.new_bot == self.old_bot else (self.new_bot, self.old_bot)
        )

    def sentence(self) -> str:
        matches = counted(self.matches, "match", "matches")
        if why := self._why_undecided(matches):
            return "It is undecided whether {} is stronger than {}: {}".format(*self.names(), why)
        elo, low, high = (round(elo) for elo in (self.elo, self.elo_low, self.elo_high))
        measured = f"{elo:+} Elo (95% interval {low:+} to {high:+})"
        if self.gain is not None:
            gain, least, most = interval_texts(self.gain, self.gain_low, self.gain_high, sign="+")
            measured = f"a lead of {gain} a match (95% interval {least} to {most})"
        return (
            f"{self._finding()}: it measured {measured} over {matches}, and the smallest gain "
            f"tested for was {self.elo1:g} {UNITS[self.scoring]}"
            f"{f', against {self.elo0:g}' if self.elo0 else ''}."
        )

    def is_open(self) -> bool:
        """Whether more matches could change the answer."""
        if self.obstacle:  # a rare payoff may also end what looks like repeats
            is_short = self.scoring == "payoff" and self.deals < FEWEST_UNBOUNDED_DEALS
            return is_short and self.obstacle != "excluded"
        clear = self.elo_high < self.elo0 or self.elo_low > self.elo1
        is_broken = self.set_aside["all"] >= MOST_SET_ASIDE
        return self.verdict == "undecided" and not clear and not is_broken

    def _why_undecided(self, matches: str) -> str | None:
        if not self.matches:
            return "no match counts." if self.struck_deals else "no deal has been played."
        if self.obstacle == "repeats":
            count = self.different_matches
            games = f"only {count:,} different games" if count > 1 else "all the same game"
            return (
                f"the {matches} were {games}, and a repeat is no new evidence. In a game of turns, "
                "vary them with --opening-moves, or with more --openings."
            )
        if self.obstacle == "no range":
            return (
                f"a rare large loss may not have shown in {matches}. A verdict takes "
                f"{FEWEST_UNBOUNDED_DEALS} deals, unless the game keeps to a score_range."
            )
        return None

    def _finding(self) -> str:
        """No more than the test has shown, and nothing that the interval contradicts."""
        (new, old), low, high = self.names(), round(self.elo_low), round(self.elo_high)
        elo0, elo1 = (f"{abs(elo):g} {UNITS[self.scoring]}" for elo in (self.elo0, self.elo1))
        if self.verdict == "undecided":
            if low <= 0 <= high:
                return f"It is undecided whether {new} is stronger than {old}"
            side = "stronger" if low > 0 else "weaker"
            return f"{new} is {side} than {old}, though the test stopped short of its verdict"
        if self.verdict == "not stronger":
            if high < 0:
                return f"{new} is not stronger than {old}, but weaker"
            hedge = "probably " if high > max(self.elo1, 0) else ""
            if low > 0:
                return f"{new} is stronger than {old}, but {hedge}by less than {elo1}"
            by = f" by {elo1} or more" if self.elo1 > 0 else ""
            return f"{new} is {hedge}not stronger than {old}{by}"
        hedge = "probably " if low < self.elo0 else ""
        if self.elo0 < 0 and low <= 0:
            return f"{new} is {hedge}not weaker than {old} by {elo0} or more"
        by = f" by more than {elo0}" if self.elo0 > 0 else ""
        return f"{new} is {hedge}stronger than {old}{by}"


def summarise(store: Store, tournament: Tournament, series: CompareScore) -> Comparison:
    entrants = {entrant.number: entrant for entrant in list_entrants(store, tournament)}
    (new, old, opponents), test = series.sides, series.test
    elo, low, high = test.estimate
    ours, theirs = entrants[new], entrants[old]
    caused = set_aside_by_entrant(store, tournament)
    solo = None
    if tournament.setting.players == 1:
        solo = {"new": _solo(store, tournament, series, new)}
        solo["old"] = _solo(store, tournament, series, old)
    return Comparison(
        name=tournament.name,
        new=ours.label,
        old=theirs.label,
        new_bot=with_params(f"{ours.name}@{ours.version}", ours.params),
        old_bot=with_params(f"{theirs.name}@{theirs.version}", theirs.params),
        same_bot=(ours.digest, ours.params) == (theirs.digest, theirs.params),
        against=sorted(entrants[opponent].label for opponent in opponents),
        verdict=test.verdict,
        obstacle=_obstacle(store, tournament, series),
        matches=series.deals * series.deal_length,
        different_matches=len(series.games),
        deals=series.deals,
        struck_deals=len(series.struck),
        wins=series.record[1],
        draws=series.record[0],
        losses=series.record[-1],
        score=series.places.score,
        elo=elo,
        elo_low=low,
        elo_high=high,
        llr=test.llr,
        elo0=tournament.config.elo0,
        elo1=tournament.config.elo1,
        counts=series.places.counts,
        faults={
            "new": series.faults[new],
            "old": series.faults[old],
            "opponents": sum(series.faults[opponent] for opponent in opponents),
        },
        solo=solo,
        set_aside={
            "all": count_set_aside(store, tournament),
            "new": caused[new],
            "old": caused[old],
        },
        worst_deals=_bad_deals(store, tournament, series),
        **_payoffs(series),
    )


def _payoffs(series: CompareScore) -> dict[str, Any]:
    if not isinstance(test := series.test, PayoffTest):
        return {}
    figures: dict[str, Any] = {"scoring": "payoff"}
    for name, interval in ("payoff", series.payoffs.interval(test.margins)), ("gain", test.gain):
        figures |= zip((name, f"{name}_low", f"{name}_high"), interval or (), strict=False)
    return figures


def _obstacle(store: Store, tournament: Tournament, series: CompareScore) -> Obstacle | None:
    if series.test.verdict != "undecided":
        return None
    if excluded_entrants(store, tournament):
        return "excluded"
    if series.only_repeats:
        return "repeats"
    return "no range" if isinstance(series.test, PayoffTest) and series.test.is_too_short else None


def _solo(store: Store, tournament: Tournament, series: CompareScore, entrant: int) -> SoloSummary:
    played = series_matches(store, tournament, 1)
    own = (one for one in played if one.entrants == (entrant,) and one.deal not in series.struck)
    rules = tournament.setting.rules
    scores = [match.scores[0] for match in own if not match.solo_key(rules.lower_is_better(1))[0]]
    return SoloSummary(len(scores), fmean(scores) if scores else None, rules.score_name(1))


def _bad_deals(store: Store, tournament: Tournament, series: CompareScore) -> list[BadDeal]:
    ids, length = [match.id for match in list_matches(store, tournament)], series.deal_length
    return [
        BadDeal(deal, score, ids[match - 1], ids[(deal - 1) * length : deal * length])
        for score, _, deal, match in series.setbacks
    ]

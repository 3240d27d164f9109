"""What a comparison came to, as figures and as a sentence."""

from collections import Counter
from statistics import fmean

import msgspec

from referee.ratings.sprt import SprtVerdict
from referee.store import Store
from referee.store.bots import with_params
from referee.store.game_errors import count_set_aside, set_aside_by_entrant
from referee.store.matches import list_matches, series_matches
from referee.store.tournaments import Tournament, list_entrants
from referee.text import counted
from referee.tournament.comparison.score import CompareScore
from referee.tournament.series.series import MOST_SET_ASIDE


class BadDeal(msgspec.Struct, frozen=True):
    deal: int
    score: float
    match: int  # the id of NEW's worst match in it
    matches: list[int]  # the ids of all of them


class SoloSummary(msgspec.Struct, frozen=True):
    finished: int  # deals
    mean_score: float | None  # in those
    score_name: str


class Comparison(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    new: str
    old: str
    new_bot: str  # `new` is its label; this is NAME@VERSION, with any parameters
    old_bot: str
    same_bot: bool  # the same files and parameters
    against: list[str]
    verdict: SprtVerdict
    matches: int
    deals: int
    wins: int  # NEW's matches head to head, and otherwise its deals
    draws: int
    losses: int
    score: float
    elo: float
    elo_low: float
    elo_high: float
    llr: float
    elo0: float
    elo1: float
    counts: list[int]  # of deals, from NEW's worst possible score to its best
    faults: dict[str, int]  # new, old, opponents
    solo: dict[str, SoloSummary] | None  # new, old
    worst_deals: list[BadDeal]
    set_aside: dict[str, int]  # all, and those in which the game failed on a move of new, old

    def headline(self) -> str:
        elo, low, high = (round(elo) for elo in (self.elo, self.elo_low, self.elo_high))
        record = f"{self.wins}–{self.draws}–{self.losses}"
        return f"{elo:+} Elo ({low:+} to {high:+})  {record}  LLR {self.llr:.2f}"

    def names(self) -> tuple[str, str]:
        """Of NEW and OLD: in full, unless only their labels tell them apart."""
        return (
            (self.new, self.old) if self.new_bot == self.old_bot else (self.new_bot, self.old_bot)
        )

    def sentence(self) -> str:
        elo, low, high = (round(elo) for elo in (self.elo, self.elo_low, self.elo_high))
        return (
            f"{self._finding()}: it measured {elo:+} Elo (95% interval {low:+} to {high:+}) over "
            f"{counted(self.matches, 'match', 'matches')}, and the smallest gain tested for was "
            f"{self.elo1:g} Elo{f', against {self.elo0:g}' if self.elo0 else ''}."
        )

    def is_open(self) -> bool:
        """Whether more matches could change the answer."""
        clear = self.elo_high < self.elo0 or self.elo_low > self.elo1
        is_broken = self.set_aside["all"] >= MOST_SET_ASIDE
        return self.verdict == "undecided" and not clear and not is_broken

    def _finding(self) -> str:
        """No more than the test has shown, and nothing that the interval contradicts."""
        (new, old), low, high = self.names(), round(self.elo_low), round(self.elo_high)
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
                return f"{new} is stronger than {old}, but {hedge}by less than {self.elo1:g} Elo"
            by = f" by {self.elo1:g} Elo or more" if self.elo1 > 0 else ""
            return f"{new} is {hedge}not stronger than {old}{by}"
        hedge = "probably " if low < self.elo0 else ""
        if self.elo0 < 0 and low <= 0:
            return f"{new} is {hedge}not weaker than {old} by {-self.elo0:g} Elo or more"
        by = f" by more than {self.elo0:g} Elo" if self.elo0 > 0 else ""
        return f"{new} is {hedge}stronger than {old}{by}"


def summarise(store: Store, tournament: Tournament, series: CompareScore) -> Comparison:
    entrants = {entrant.number: entrant for entrant in list_entrants(store, tournament)}
    (new, old, opponents), test = series.sides, series.test
    elo, low, high = test.estimate
    ours, theirs = entrants[new], entrants[old]
    wins, draws, losses = _record(store, tournament, series)
    caused = set_aside_by_entrant(store, tournament)
    solo = None
    if tournament.setting.players == 1:
        solo = {"new": _solo(store, tournament, new), "old": _solo(store, tournament, old)}
    return Comparison(
        name=tournament.name,
        new=ours.label,
        old=theirs.label,
        new_bot=with_params(f"{ours.name}@{ours.version}", ours.params),
        old_bot=with_params(f"{theirs.name}@{theirs.version}", theirs.params),
        same_bot=(ours.digest, ours.params) == (theirs.digest, theirs.params),
        against=sorted(entrants[opponent].label for opponent in opponents),
        verdict=test.verdict,
        matches=series.played,
        deals=sum(test.counts),
        wins=wins,
        draws=draws,
        losses=losses,
        score=test.score,
        elo=elo,
        elo_low=low,
        elo_high=high,
        llr=test.llr,
        elo0=tournament.config["elo0"],
        elo1=tournament.config["elo1"],
        counts=test.counts,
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
    )


def _record(store: Store, tournament: Tournament, series: CompareScore) -> tuple[int, int, int]:
    """NEW's wins, draws and losses: in matches if it met OLD, and otherwise in deals."""
    if series.sides.opponents or tournament.setting.players == 1:
        counts, level = series.test.counts, len(series.test.counts) // 2
        return sum(counts[level + 1 :]), counts[level], sum(counts[:level])
    leads = Counter[int]()
    for match in series_matches(store, tournament, 1):
        seat = match.entrants.index(series.sides.new)
        leads[match.ranks[1 - seat] - match.ranks[seat]] += 1
    return leads[1], leads[0], leads[-1]


def _solo(store: Store, tournament: Tournament, entrant: int) -> SoloSummary:
    own = (match for match in series_matches(store, tournament, 1) if match.entrants == (entrant,))
    rules = tournament.setting.rules
    scores = [match.scores[0] for match in own if not match.solo_key(rules.lower_is_better(1))[0]]
    return SoloSummary(len(scores), fmean(scores) if scores else None, rules.score_name(1))


def _bad_deals(store: Store, tournament: Tournament, series: CompareScore) -> list[BadDeal]:
    ids, length = [match.id for match in list_matches(store, tournament)], series.deal_length
    return [
        BadDeal(deal, score, ids[match - 1], ids[(deal - 1) * length : deal * length])
        for score, _, deal, match in series.setbacks
    ]

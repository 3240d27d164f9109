"""What a comparison came to, as figures and as a sentence."""

from statistics import fmean

import msgspec

from referee.ratings.sprt import Verdict
from referee.store import Store
from referee.store.matches import list_matches, series_matches
from referee.store.tournaments import Tournament, list_entrants
from referee.text import counted
from referee.tournament.compare_series import CompareSeries


class BadDeal(msgspec.Struct, frozen=True):
    deal: int
    score: float
    match: int  # the id of NEW's worst match in it
    matches: list[int]  # the ids of all of them


class Solo(msgspec.Struct, frozen=True):
    finished: int  # deals
    mean_score: float | None  # in those
    score_name: str


class Comparison(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    new: str
    old: str
    against: list[str]
    verdict: Verdict
    matches: int
    deals: int
    score: float
    elo: float
    elo_low: float
    elo_high: float
    llr: float
    elo0: float
    elo1: float
    counts: list[int]  # of deals, from NEW's worst possible score to its best
    faults: dict[str, int]  # new, old, opponents
    solo: dict[str, Solo] | None  # new, old
    worst_deals: list[BadDeal]

    def sentence(self) -> str:
        elo, low, high = (round(elo) for elo in (self.elo, self.elo_low, self.elo_high))
        return (
            f"{self._finding()}: it measured {elo:+} Elo (95% interval {low:+} to {high:+}) over "
            f"{counted(self.matches, 'match', 'matches')}, and the smallest gain tested for was "
            f"{self.elo1:g} Elo{f', against {self.elo0:g}' if self.elo0 else ''}."
        )

    def _finding(self) -> str:
        """No more than the test has shown, whatever its bounds."""
        new, old = self.new, self.old
        if self.verdict == "undecided":
            return f"It is undecided whether {new} is stronger than {old}"
        if self.verdict == "not stronger":
            if self.elo_high < 0:
                return f"{new} is not stronger than {old}, but weaker"
            by = f" by {self.elo1:g} Elo or more" if self.elo1 > 0 else ""
            return f"{new} is not stronger than {old}{by}"
        if self.elo0 < 0 and self.elo_low <= 0:
            return f"{new} is not weaker than {old} by {-self.elo0:g} Elo or more"
        by = f" by more than {self.elo0:g} Elo" if self.elo0 > 0 else ""
        return f"{new} is stronger than {old}{by}"


def summarise(store: Store, tournament: Tournament, series: CompareSeries) -> Comparison:
    labels = {entrant.number: entrant.label for entrant in list_entrants(store, tournament)}
    (new, old, opponents), test = series.sides, series.test
    elo, low, high = test.estimate
    solo = None
    if tournament.setting.players == 1:
        solo = {"new": _solo(store, tournament, new), "old": _solo(store, tournament, old)}
    return Comparison(
        name=tournament.name,
        new=labels[new],
        old=labels[old],
        against=sorted(labels[opponent] for opponent in opponents),
        verdict=test.verdict,
        matches=series.played,
        deals=sum(test.counts),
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
        worst_deals=_bad_deals(store, tournament, series),
    )


def _solo(store: Store, tournament: Tournament, entrant: int) -> Solo:
    own = (match for match in series_matches(store, tournament, 1) if match.entrants == (entrant,))
    scores = [score for trouble, score in (match.solo_key for match in own) if not trouble]
    return Solo(
        len(scores), fmean(scores) if scores else None, tournament.setting.rules.score_name(1)
    )


def _bad_deals(store: Store, tournament: Tournament, series: CompareSeries) -> list[BadDeal]:
    ids, length = [match.id for match in list_matches(store, tournament)], series.deal_length
    return [
        BadDeal(deal, score, ids[match - 1], ids[(deal - 1) * length : deal * length])
        for score, _, deal, match in series.setbacks
    ]

"""Is NEW stronger than OLD? Starting such a comparison, extending it, and what it comes to."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle, islice
from statistics import fmean
from typing import Any, Literal, TypeVar

import msgspec
from msgspec.structs import replace

from referee.errors import InputError
from referee.results.config import TournamentConfig
from referee.results.ratings.inference import FEWEST_UNBOUNDED_DEALS, UPPER, PayoffTest, SprtVerdict
from referee.results.rows import Result, html_table
from referee.results.store import Store, tournaments
from referee.results.store.bots import with_params
from referee.results.store.evidence import by_deal
from referee.results.store.game_errors import count_set_aside, set_aside_by_entrant
from referee.results.store.matches import list_matches, series_matches
from referee.results.store.rulings import excluded_entrants, is_excluded_bot, struck_deals
from referee.results.store.tournaments import Tournament
from referee.rules.spec import Scoring
from referee.text import counted, interval_texts
from referee.tournament.comparison_series import CompareScore, Sides, matches_a_deal
from referee.tournament.entrants import find_candidates, read_lineup
from referee.tournament.launch import RESUME_KEYS, Run, resumed_config, update_report
from referee.tournament.plan import TournamentPlan, check_report, make_plan
from referee.tournament.read_config import checked_flags, read_config
from referee.tournament.runner import Progress, Runner, restore
from referee.tournament.series import MOST_SET_ASIDE, StopRule

DEFAULT_DEALS = 10_000
WORSE_THAN_START = "The tuned values did worse than the start. Keep the start, or tune for longer."
_LARGEST_ELO = 1000

_Rule = TypeVar("_Rule", bound=StopRule)

# Why a test has no verdict, if not just for want of matches.
Obstacle = Literal["excluded", "repeats", "no range"]
_UNITS: dict[Scoring, str] = {"places": "Elo", "payoff": "normalised Elo"}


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
        line = f"{elo:+} {_UNITS[self.scoring]} ({low:+} to {high:+})  {record}  LLR {self.llr:.2f}"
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
            f"tested for was {self.elo1:g} {_UNITS[self.scoring]}"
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
        elo0, elo1 = (f"{abs(elo):g} {_UNITS[self.scoring]}" for elo in (self.elo0, self.elo1))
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


def plan_comparison(
    run: Run, bots: Sequence[str], bounds: Mapping[str, float], flags: Mapping[str, Any]
) -> TournamentPlan:
    """`bots` are OLD, NEW and any opponents. `bounds` may have `elo0` and `elo1`.

    OLD enters first, so that of two new versions of one bot NEW is the later.
    """
    config = replace(read_config(None, {**flags, "bots": bots}, run.db), kind="compare", **bounds)
    with Store(run.db) as store:
        _check(store, config)
        limit = _limit(config, checked_flags(flags))
        config = replace(config, max_matches=limit, best_of=None, deals=None)
        plan = make_plan(store, config, run.note)
        for one in plan.candidates:
            if is_excluded_bot(store, one.name, one.digest):
                raise InputError(
                    f"{one.reference} is excluded, so none of its matches would count. `referee "
                    "rulings` says why. Undo that, or use another --db."
                )
    if opponents := plan.candidates[2:]:
        # An opponent that fills several seats is an entrant for each, with its own processes.
        seated = islice(cycle(opponents), max(len(opponents), config.players - 1))
        plan.candidates[2:] = seated
    return plan


def _check(store: Store, config: TournamentConfig) -> None:
    (old, new, *against), players = config.bots, config.players
    if not -_LARGEST_ELO <= config.elo0 < config.elo1 <= _LARGEST_ELO:
        raise InputError(
            f"--elo0 ({config.elo0:g}) must be less than --elo1 ({config.elo1:g}), and both "
            f"within {_LARGEST_ELO:,} of 0. The defaults are 0 and 20."
        )
    if players == 1 and against:
        raise InputError("a solo game has no opponents. Leave --against out, or raise --players.")
    if players > 2 and not against:
        raise InputError(
            f"a table of {players} needs opponents for NEW and OLD to meet. "
            "Name some, as in --against greedy."
        )
    for bot in (new, old):
        if set(bot) & set("*?[") and (found := len(find_candidates(store, [bot]))) > 1:
            raise InputError(f"{bot} is {found} bots. NEW and OLD must be one each.")


def _limit(config: TournamentConfig, given: Mapping[str, Any]) -> int:
    if given.keys() >= {"deals", "max_matches"}:
        raise InputError("--deals and --max-matches each bound a comparison. Keep one.")
    length = matches_a_deal(config.players, len(config.bots) > 2)
    limit: int = given.get("max_matches", given.get("deals", DEFAULT_DEALS) * length)
    _check_limit(limit, 0, length)
    return limit


def _check_limit(limit: int, played: int, deal_length: int) -> None:
    least = played - played % deal_length + deal_length
    if limit < least:
        so_far = f", and it counts the {played:,} already played" if played else ""
        raise InputError(
            f"--max-matches must be at least {least:,}: a deal takes {deal_length} matches{so_far}."
        )


def extend_comparison(run: Run, name: str, flags: Mapping[str, Any]) -> Tournament:
    """Go on with it, unless it is decided. Spent matches are doubled, unless told."""
    with Store(run.db) as store:
        tournament = tournaments.get_tournament(store, name)
        if tournament.kind != "compare":
            command = "tune" if tournament.kind == "tune" else "tournament"
            raise InputError(
                f"{name!r} is a {tournament.kind_or_format}, not a comparison. "
                f"Resume it with `referee {command} --resume`."
            )
        config = resumed_config(tournament, flags, (*RESUME_KEYS, "max_matches"))
        score = recounted(new_score(store, tournament), store, tournament)
        if score.test.verdict != "undecided" or score.is_exhausted:
            if tournament.finished_at:
                run.note(f"{name} is already decided.")
                return tournament
            # It was stopped between its last match and its ratings.
            config = replace(config, max_matches=score.limit)
        elif excluded_entrants(store, tournament):
            raise InputError(
                f"{name!r} cannot go on: one of its bots is excluded. `referee rulings` says why. "
                "Undo that, or start a new comparison."
            )
        elif tournament.finished_at and count_set_aside(store, tournament) >= MOST_SET_ASIDE:
            raise InputError(
                f"{name!r} cannot go on: its game failed {MOST_SET_ASIDE} times. "
                "Mend the game, and start a new comparison."
            )
        elif "max_matches" in flags:
            _check_limit(flags["max_matches"], score.played, score.deal_length)
        elif score.played >= score.limit and tournament.finished_at:
            config = replace(config, max_matches=2 * score.limit)
        # The report of the tuning that it checks has its verdict too, unless --report takes over.
        tunings = [] if config.report else _checked_by(store, tournament)
        for tuning in tunings:
            check_report(tuning.config)
        try:
            return run.resume(store, tournament, config, play_comparison)
        finally:
            for tuning in tunings:
                update_report(store, tuning, tuning.config)


def _checked_by(store: Store, comparison: Tournament) -> list[Tournament]:
    """The tuning that it closes, if there is one."""
    stored = tournaments.list_tournaments(store)
    return [one for one in stored if one.id == comparison.config.checks]


def new_score(store: Store, tournament: Tournament) -> CompareScore:
    entered = sorted(
        tournaments.list_entrants(store, tournament), key=lambda entrant: entrant.entry_order
    )
    old, new, *opponents = (entrant.number for entrant in entered)
    sides, config = Sides(new, old, tuple(sorted(opponents))), tournament.config
    limit, struck = config.max_matches or 0, struck_deals(store, tournament)
    return CompareScore(sides, tournament.setting, config.elo0, config.elo1, limit, struck)


def recounted(rule: _Rule, store: Store, tournament: Tournament) -> _Rule:
    """The rule of a comparison or a tuning, once it has counted all that is stored."""
    for deal in by_deal(series_matches(store, tournament, 1)):
        rule.count(deal)
    return rule


def store_finding(store: Store, tournament: Tournament) -> None:
    """Its verdict, for the report and the standings, and for the tuning that it may check."""
    result = summarise(store, tournament)
    winner = new_score(store, tournament).sides.new if result.verdict == "stronger" else None
    with store.transaction():
        series = tournaments.list_series(store, tournament)
        tournaments.save_series(store, tournament, [replace(s, winner=winner) for s in series])
        tournaments.update_config(store, tournament, finding=result.sentence())
        for tuning in _checked_by(store, tournament):
            notes = [note for note in tuning.config.notes if note != WORSE_THAN_START]
            notes += [WORSE_THAN_START] * (result.elo_high < 0)
            tournaments.update_config(store, tuning, finding=result.sentence(), notes=notes)


def play_comparison(runner: Runner) -> Iterator[Progress]:
    store, tournament, config = runner.store, runner.tournament, runner.config
    tournaments.update_tournament(store, tournament, planned_series=1)
    if config.max_matches:
        tournaments.update_config(store, tournament, max_matches=config.max_matches)
        tournament = tournaments.get_tournament(store, tournament.name)
    score = new_score(store, tournament)
    lineup = read_lineup(store, tournament, config.sandbox)
    for progress in runner.play(restore(store, tournament, [score.series(lineup)])):
        share, text = _test_progress(score, _UNITS[lineup.setting.scoring])
        yield progress._replace(share=share, text=text)
    store_finding(store, tournament)
    runner.finish()


def _test_progress(score: CompareScore, unit: str) -> tuple[float, str]:
    """It is as far along as the nearer of its ends: a bound of the test, or the last match."""
    test = score.test
    share = min(abs(test.llr) / UPPER, 1)
    if isinstance(test, PayoffTest):
        share = min(share, score.deals / FEWEST_UNBOUNDED_DEALS)
    share = 1 if test.verdict != "undecided" else max(share, score.played / score.limit)
    elo, low, high = (round(elo) for elo in test.estimate)
    evidence = f"LLR {test.llr:+.2f} of ±{UPPER:.2f}"
    text = f"{score.played:,} matches, {elo:+} {unit} ({low:+} to {high:+}), {evidence}"
    return min(share, 1), text


def summarise(store: Store, tournament: Tournament) -> Comparison:
    score = recounted(new_score(store, tournament), store, tournament)
    entrants = {entrant.number: entrant for entrant in tournaments.list_entrants(store, tournament)}
    (new, old, opponents), test = score.sides, score.test
    elo, low, high = test.estimate
    ours, theirs = entrants[new], entrants[old]
    caused = set_aside_by_entrant(store, tournament)
    solo = None
    if tournament.setting.players == 1:
        solo = {"new": _solo(store, tournament, score, new)}
        solo["old"] = _solo(store, tournament, score, old)
    return Comparison(
        name=tournament.name,
        new=ours.label,
        old=theirs.label,
        new_bot=with_params(f"{ours.name}@{ours.version}", ours.params),
        old_bot=with_params(f"{theirs.name}@{theirs.version}", theirs.params),
        same_bot=(ours.digest, ours.params) == (theirs.digest, theirs.params),
        against=sorted(entrants[opponent].label for opponent in opponents),
        verdict=test.verdict,
        obstacle=_obstacle(store, tournament, score),
        matches=score.deals * score.deal_length,
        different_matches=len(score.games),
        deals=score.deals,
        struck_deals=len(score.struck),
        wins=score.record[1],
        draws=score.record[0],
        losses=score.record[-1],
        score=score.places.score,
        elo=elo,
        elo_low=low,
        elo_high=high,
        llr=test.llr,
        elo0=tournament.config.elo0,
        elo1=tournament.config.elo1,
        counts=score.places.counts,
        faults={
            "new": score.faults[new],
            "old": score.faults[old],
            "opponents": sum(score.faults[opponent] for opponent in opponents),
        },
        solo=solo,
        set_aside={
            "all": count_set_aside(store, tournament),
            "new": caused[new],
            "old": caused[old],
        },
        worst_deals=_bad_deals(store, tournament, score),
        **_payoffs(score),
    )


def _payoffs(score: CompareScore) -> dict[str, Any]:
    if not isinstance(test := score.test, PayoffTest):
        return {}
    figures: dict[str, Any] = {"scoring": "payoff"}
    for name, interval in ("payoff", score.payoffs.interval(test.margins)), ("gain", test.gain):
        figures |= zip((name, f"{name}_low", f"{name}_high"), interval or (), strict=False)
    return figures


def _obstacle(store: Store, tournament: Tournament, score: CompareScore) -> Obstacle | None:
    if score.test.verdict != "undecided":
        return None
    if excluded_entrants(store, tournament):
        return "excluded"
    if score.only_repeats:
        return "repeats"
    return "no range" if isinstance(score.test, PayoffTest) and score.test.is_too_short else None


def _solo(store: Store, tournament: Tournament, score: CompareScore, entrant: int) -> SoloSummary:
    played = series_matches(store, tournament, 1)
    own = (one for one in played if one.entrants == (entrant,) and one.deal not in score.struck)
    rules = tournament.setting.rules
    scores = [match.scores[0] for match in own if not match.solo_key(rules.lower_is_better(1))[0]]
    return SoloSummary(len(scores), fmean(scores) if scores else None, rules.score_name(1))


def _bad_deals(store: Store, tournament: Tournament, score: CompareScore) -> list[BadDeal]:
    ids, length = [match.id for match in list_matches(store, tournament)], score.deal_length
    return [
        BadDeal(deal, share, ids[match - 1], ids[(deal - 1) * length : deal * length])
        for share, _, deal, match in score.setbacks
    ]

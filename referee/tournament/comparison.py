"""Is NEW stronger than OLD? Starting such a comparison, extending it, and what it comes to."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle, islice
from typing import Any, TypeVar

import msgspec

from referee.errors import InputError
from referee.results.config import TournamentConfig
from referee.results.ratings.inference import FEWEST_UNBOUNDED_DEALS, UPPER, PayoffTest
from referee.results.store import Store
from referee.results.store.evidence import by_deal
from referee.results.store.game_errors import count_set_aside
from referee.results.store.matches import series_matches
from referee.results.store.rulings import excluded_entrants, is_excluded_bot, struck_deals
from referee.results.store.tournaments import (
    Tournament,
    get_tournament,
    list_entrants,
    list_series,
    list_tournaments,
    save_series,
    update_config,
    update_tournament,
)
from referee.tournament import launch
from referee.tournament.comparison_result import UNITS, Comparison, summarise
from referee.tournament.comparison_series import CompareScore, Sides, compare_series, matches_a_deal
from referee.tournament.entrants import find_candidates, read_lineup
from referee.tournament.plan import TournamentPlan, make_plan
from referee.tournament.read_config import checked_flags, read_config
from referee.tournament.runner import Progress, Runner
from referee.tournament.series import MOST_SET_ASIDE, StopRule

DEFAULT_DEALS = 10_000
_LARGEST_ELO = 1000

_Rule = TypeVar("_Rule", bound=StopRule)


class Question(msgspec.Struct, frozen=True):
    new: str
    old: str
    against: Sequence[str] = ()
    elo0: float = 0.0
    elo1: float = 20.0


def extended_config(
    store: Store, tournament: Tournament, flags: Mapping[str, Any]
) -> TournamentConfig | None:
    """What to resume with; None if it is decided. Spent matches are doubled, unless told."""
    if tournament.kind != "compare":
        command = "tune" if tournament.kind == "tune" else "tournament"
        raise InputError(
            f"{tournament.name!r} is a {tournament.kind_or_format}, not a comparison. "
            f"Resume it with `referee {command} --resume`."
        )
    config = launch.resumed_config(tournament, flags, (*launch.RESUME_KEYS, "max_matches"))
    score = _stored_score(store, tournament)
    if score.test.verdict != "undecided" or score.is_exhausted:
        if tournament.finished_at:
            return None
        # It was stopped between its last match and its ratings.
        return msgspec.structs.replace(config, max_matches=score.limit)
    if excluded_entrants(store, tournament):
        raise InputError(
            f"{tournament.name!r} cannot go on: one of its bots is excluded. `referee rulings` "
            "says why. Undo that, or start a new comparison."
        )
    if tournament.finished_at and count_set_aside(store, tournament) >= MOST_SET_ASIDE:
        raise InputError(
            f"{tournament.name!r} cannot go on: its game failed {MOST_SET_ASIDE} times. "
            "Mend the game, and start a new comparison."
        )
    if "max_matches" in flags:
        _check_limit(flags["max_matches"], score.played, score.deal_length)
    elif score.played >= score.limit and tournament.finished_at:
        return msgspec.structs.replace(config, max_matches=2 * score.limit)
    return config


def plan_comparison(
    store: Store, question: Question, flags: Mapping[str, Any], note: launch.Note
) -> TournamentPlan:
    # OLD enters first, so that of two new versions of one bot NEW is the later.
    bots = [question.old, question.new, *question.against]
    config = read_config(None, {**flags, "bots": bots}, store.path)
    _check(store, question, config.players)
    length = matches_a_deal(config.players, bool(question.against))
    given = checked_flags(flags)
    if given.keys() >= {"deals", "max_matches"}:
        raise InputError("--deals and --max-matches each bound a comparison. Keep one.")
    limit = given.get("max_matches", given.get("deals", DEFAULT_DEALS) * length)
    _check_limit(limit, 0, length)
    config = msgspec.structs.replace(config, max_matches=limit, best_of=None, deals=None)
    config = msgspec.structs.replace(config, kind="compare", elo0=question.elo0, elo1=question.elo1)
    plan = make_plan(store, config, note)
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


def _check(store: Store, question: Question, players: int) -> None:
    if not -_LARGEST_ELO <= question.elo0 < question.elo1 <= _LARGEST_ELO:
        raise InputError(
            f"--elo0 ({question.elo0:g}) must be less than --elo1 ({question.elo1:g}), and both "
            f"within {_LARGEST_ELO:,} of 0. The defaults are 0 and 20."
        )
    if players == 1 and question.against:
        raise InputError("a solo game has no opponents. Leave --against out, or raise --players.")
    if players > 2 and not question.against:
        raise InputError(
            f"a table of {players} needs opponents for NEW and OLD to meet. "
            "Name some, as in --against greedy."
        )
    for bot in (question.new, question.old):
        if set(bot) & set("*?[") and (found := len(find_candidates(store, [bot]))) > 1:
            raise InputError(f"{bot} is {found} bots. NEW and OLD must be one each.")


def _check_limit(limit: int, played: int, deal_length: int) -> None:
    least = played - played % deal_length + deal_length
    if limit < least:
        so_far = f", and it counts the {played:,} already played" if played else ""
        raise InputError(
            f"--max-matches must be at least {least:,}: a deal takes {deal_length} matches{so_far}."
        )


def new_score(store: Store, tournament: Tournament) -> CompareScore:
    entered = sorted(list_entrants(store, tournament), key=lambda entrant: entrant.entry_order)
    old, new, *opponents = (entrant.number for entrant in entered)
    sides, config = Sides(new, old, tuple(sorted(opponents))), tournament.config
    limit, struck = config.max_matches or 0, struck_deals(store, tournament)
    return CompareScore(sides, tournament.setting, config.elo0, config.elo1, limit, struck)


def recounted(rule: _Rule, store: Store, tournament: Tournament) -> _Rule:
    """The rule of a comparison or a tuning, once it has counted all that is stored."""
    for deal in by_deal(series_matches(store, tournament, 1)):
        rule.count(deal)
    return rule


def _stored_score(store: Store, tournament: Tournament) -> CompareScore:
    return recounted(new_score(store, tournament), store, tournament)


def stored_comparison(store: Store, tournament: Tournament) -> Comparison:
    return summarise(store, tournament, _stored_score(store, tournament))


def store_finding(store: Store, tournament: Tournament) -> None:
    """Its verdict, for the report and the standings, and for the tuning that it may check."""
    score = _stored_score(store, tournament)
    finding = summarise(store, tournament, score).sentence()
    winner = next(iter(score.leaders({})), None)
    with store.transaction():
        series = list_series(store, tournament)
        save_series(store, tournament, [msgspec.structs.replace(s, winner=winner) for s in series])
        for one in list_tournaments(store):
            if one.id in (tournament.id, tournament.config.checks):
                update_config(store, one, finding=finding)


def play_comparison(runner: Runner, config: TournamentConfig) -> Iterator[Progress]:
    store, tournament = runner.store, runner.tournament
    update_tournament(store, tournament, planned_series=1)
    if config.max_matches:
        update_config(store, tournament, max_matches=config.max_matches)
        tournament = get_tournament(store, tournament.name)
    score = new_score(store, tournament)
    lineup = read_lineup(store, tournament, config.sandbox)
    for progress in runner.play([compare_series(lineup, score)]):
        share, text = _test_progress(score, UNITS[lineup.setting.scoring])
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

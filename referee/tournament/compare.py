"""Is NEW stronger than OLD? Starting such a comparison, extending it, and what it comes to."""

from collections.abc import Mapping, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import msgspec

from referee.errors import InputError
from referee.ratings import sprt
from referee.seeds import Seed
from referee.store import Store
from referee.store.matches import series_matches
from referee.store.tournaments import (
    COMPARE,
    Tournament,
    get_tournament,
    list_entrants,
    update_tournament,
)
from referee.tournament import launch
from referee.tournament.compare_result import Comparison, summarise
from referee.tournament.compare_series import CompareSeries, Sides, matches_a_deal
from referee.tournament.draft import Draft, make_draft
from referee.tournament.entrants import draw_numbers, find_candidates
from referee.tournament.read_settings import checked_flags, read_settings
from referee.tournament.run import Progress, Run, Watcher
from referee.tournament.series import Terms

_DEFAULT_DEALS = 10_000
_LARGEST_ELO = 1000


class Question(msgspec.Struct, frozen=True):
    new: str
    old: str
    against: Sequence[str] = ()
    elo0: float = 0.0
    elo1: float = 20.0


def start(
    database: Path, question: Question, flags: Mapping[str, Any], watcher: Watcher
) -> Comparison:
    with Store(database) as store:
        draft = _draft(store, question, flags, watcher)
    [finished] = launch.start(database, [draft], watcher, _play)
    with Store(database) as store:
        return summarise(store, finished, _recount(store, finished))


def resume(database: Path, name: str, flags: Mapping[str, Any], watcher: Watcher) -> Comparison:
    """Go on to a verdict. One that has spent its matches gets as many again, unless told."""
    with Store(database) as store:
        tournament = get_tournament(store, name)
        if tournament.format != COMPARE:
            raise InputError(
                f"{name!r} is a {tournament.format}, not a comparison. "
                "Resume it with `referee tournament --resume`."
            )
        settings = launch.resumed_settings(tournament, flags, (*launch.RESUME_KEYS, "max_matches"))
        series = _recount(store, tournament)
        decided = series.test.verdict != "undecided"
        if decided and tournament.finished_at:
            watcher.note(f"{name} is already decided.")
            return summarise(store, tournament, series)
        if decided:  # it was stopped between its last match and its ratings
            settings = msgspec.structs.replace(settings, max_matches=series.limit)
        elif "max_matches" in flags:
            _check_limit(flags["max_matches"], series.played, series.deal_length)
        elif series.finished and tournament.finished_at:
            settings = msgspec.structs.replace(settings, max_matches=2 * series.limit)
        tournament = launch.resume(store, tournament, settings, watcher, _play)
        return summarise(store, tournament, _recount(store, tournament))


def _draft(store: Store, question: Question, flags: Mapping[str, Any], watcher: Watcher) -> Draft:
    # OLD enters first, so that of two new versions of one bot NEW is the later.
    bots = [question.old, question.new, *question.against]
    settings = read_settings(None, {**flags, "bots": bots})
    _check(store, question, settings.players)
    length = matches_a_deal(settings.players, bool(question.against))
    given = checked_flags(flags)
    if given.keys() >= {"deals", "max_matches"}:
        raise InputError("--deals and --max-matches each bound a comparison. Keep one.")
    limit = given.get("max_matches", given.get("deals", _DEFAULT_DEALS) * length)
    _check_limit(limit, 0, length)
    settings = msgspec.structs.replace(settings, max_matches=limit, best_of=None, deals=None)
    draft = make_draft(store, settings, watcher.note)
    if opponents := draft.candidates[2:]:
        # An opponent that fills several seats is an entrant for each, with its own processes.
        seated = islice(cycle(opponents), max(len(opponents), settings.players - 1))
        draft.candidates[2:] = seated
        draft.numbers = draw_numbers(draft.candidates, Seed(draft.seed.encode()))
    draft.kind = COMPARE
    draft.extra_config = {"format": COMPARE, "elo0": question.elo0, "elo1": question.elo1}
    return draft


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


def _series(store: Store, tournament: Tournament, terms: Terms, limit: int) -> CompareSeries:
    entered = sorted(list_entrants(store, tournament), key=lambda entrant: entrant.entry_order)
    old, new, *opponents = (entrant.number for entrant in entered)
    sides = Sides(new, old, tuple(sorted(opponents)))
    return CompareSeries(terms, sides, tournament.config["elo0"], tournament.config["elo1"], limit)


def _recount(store: Store, tournament: Tournament) -> CompareSeries:
    """The comparison as it stands in the database."""
    terms = Terms(setting=tournament.setting, seed=Seed(tournament.seed.encode()), entrants={})
    series = _series(store, tournament, terms, tournament.config["max_matches"])
    for match in series_matches(store, tournament, series.number):
        series.count(match)
    return series


def _play(run: Run) -> None:
    limit = run.settings.max_matches or run.tournament.config["max_matches"]
    config = run.tournament.config | {"max_matches": limit}
    update_tournament(run.store, run.tournament, planned_series=1, config=config)
    series = _series(run.store, run.tournament, run.terms, limit)
    run.progress = lambda: _progress(series)
    run.runner.play([series])
    finding = summarise(run.store, run.tournament, series).sentence()  # for the report
    update_tournament(run.store, run.tournament, config=config | {"finding": finding})


def _progress(series: CompareSeries) -> Progress:
    """It is as far along as the nearer of its ends: a bound of the test, or the last match."""
    test = series.test
    share = max(series.played / series.limit, test.llr / sprt.UPPER, test.llr / sprt.LOWER)
    elo, low, high = (round(elo) for elo in test.estimate)
    evidence = f"LLR {test.llr:+.2f} of ±{sprt.UPPER:.2f}"
    return Progress(
        min(share, 1), f"{series.played:,} matches, {elo:+} Elo ({low:+} to {high:+}), {evidence}"
    )

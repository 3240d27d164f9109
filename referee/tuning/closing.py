"""The end of a tuning: its values are compared with the start on fresh deals."""

from collections.abc import Iterator
from itertools import count

import msgspec

from referee.bots.reference import split_params
from referee.errors import InputError, RefereeError
from referee.seeds import Seed
from referee.store import Store
from referee.store.bots import with_params
from referee.store.tournaments import (
    COMPARE,
    Tournament,
    list_tournaments,
    tournament_names,
    update_tournament,
)
from referee.tournament.comparison.question import stored_comparison
from referee.tournament.comparison.result import Comparison
from referee.tournament.entry.draft import Draft, make_draft
from referee.tournament.launch import Note
from referee.tournament.series.series import MOST_SET_ASIDE
from referee.tournament.settings.config import TournamentConfig
from referee.tuning.plan import TuningPlan, as_text, stored_plan
from referee.tuning.probes import Probes
from referee.tuning.spsa import Values

_EDGE = 0.05  # of a range: a mean of positions seldom reaches the very end


class Tuned(msgspec.Struct, frozen=True):
    name: str
    params: Values
    start: Values
    entrant: str
    matches: int  # without those of the check
    check: Comparison
    notes: list[str]


def find_check(store: Store, tuning: Tournament) -> Tournament | None:
    checks = (one for one in list_tournaments(store) if one.config.get("checks") == tuning.id)
    return next(checks, None)


def draft_check(store: Store, tuning: Tournament, config: TournamentConfig, note: Note) -> Draft:
    """An ordinary comparison, of at most as many matches as the tuning."""
    probes = Probes.recounted(store, tuning)
    if probes.is_hopeless:
        raise InputError(
            f"{tuning.name} has stopped: both probes had a fault in each of its first deals. Mend "
            "the bot or narrow the ranges, and start again. A parameter reaches the bot as text, "
            "such as 1.25."
        )
    if probes.played < probes.limit:
        raise RefereeError(
            f"{tuning.name} has stopped: its game failed {MOST_SET_ASIDE} times. Mend the game, "
            "and start again."
        )
    sides = (probes.spsa.answer(), stored_plan(tuning).start)
    bot, fixed = split_params(tuning.config["bots"][0])
    new, old = (with_params(bot, fixed | as_text(values)) for values in sides)
    taken = set(tournament_names(store))
    names = (f"{tuning.name}-check{f'-{n}' if n > 1 else ''}" for n in count(1))
    config = msgspec.structs.replace(
        config,
        name=next(name for name in names if name not in taken),
        bots=(old, new, *tuning.config["bots"][2:]),
        seed=f"0x{Seed(tuning.seed.encode()).derive('check').key[:16].hex()}",
        report=None,
    )
    draft = make_draft(store, config, note)
    bounds = {key: tuning.config[key] for key in ("elo0", "elo1")}
    draft.extra_config = {"format": COMPARE, "checks": tuning.id, **bounds}
    return draft


def conclude(store: Store, tuning: Tournament, check: Tournament) -> Tuned:
    """Its finding and notes are also stored, for the report."""
    plan, probes = stored_plan(tuning), Probes.recounted(store, tuning)
    values, comparison = probes.spsa.answer(), stored_comparison(store, check)
    notes = list(_notes(plan, values, probes.spsa.shows_effect, comparison))
    config = tuning.config | {"finding": comparison.sentence(), "notes": notes}
    if config != tuning.config:
        update_tournament(store, tuning, config=config)
    _, fixed = split_params(tuning.config["bots"][0])
    entrant = with_params(plan.bot, fixed | as_text(values))
    return Tuned(tuning.name, values, plan.start, entrant, probes.played, comparison, notes)


def _notes(plan: TuningPlan, values: Values, has_effect: bool, check: Comparison) -> Iterator[str]:
    if not has_effect:
        advice = "If the bot reads its parameters only once, tune with --restart. "
        yield (
            "The parameters made no measurable difference between the probes. "
            f"{'' if plan.restart else advice}Check that it reads them by these names. "
            "If it does, it is near its best already, or needs more matches."
        )
    for name, span in plan.ranges.items():
        place = span.position(values[name])
        has_inside = not span.whole or span.high - span.low > 1
        if has_inside and min(place, 1 - place) <= _EDGE:
            side = "lower" if place < 0.5 else "upper"
            yield (
                f"{name} ended at the {side} edge of its range, {span}. If the bot allows it, "
                "widen the range and tune again."
            )
    if check.elo_high < 0:
        yield "The tuned values did worse than the start. Keep the start, or tune for longer."

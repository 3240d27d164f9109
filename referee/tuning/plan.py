"""What a tuning is asked to do, checked and made ready to store."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from referee.bots.ranges import MAX_RANGES, Range, parse_range
from referee.bots.reference import split_params
from referee.bots.snapshot import manifest_of
from referee.errors import InputError
from referee.store import Store
from referee.store.bots import with_params
from referee.store.tournaments import TUNE, Tournament
from referee.text import shortened
from referee.tournament.comparison.question import Question, draft_comparison
from referee.tournament.entry.draft import Draft
from referee.tournament.entry.entrants import find_candidates
from referee.tournament.launch import Note
from referee.tournament.settings.read_config import read_config

DEFAULT_MATCHES = 2000


class TuneRequest(msgspec.Struct, frozen=True):
    bot: str
    params: Sequence[str] = ()  # NAME=RANGE, or a NAME from the bot's [tune]
    against: Sequence[str] = ()
    restart: bool = False
    elo0: float = 0.0  # with elo1, for the closing comparison
    elo1: float = 20.0


class TuningPlan(msgspec.Struct, frozen=True):
    """Stored under the key `tune` of the tournament's config."""

    bot: str  # as it was typed, without parameters
    ranges: dict[str, Range]
    start: dict[str, int | float]
    restart: bool


def stored_plan(tournament: Tournament) -> TuningPlan:
    return msgspec.convert(tournament.config["tune"], TuningPlan)


def draft_tuning(store: Store, asked: TuneRequest, flags: Mapping[str, Any], note: Note) -> Draft:
    """The bot enters twice, once for each probe of a deal, with its other parameters."""
    setting = read_config(None, {**flags, "bots": [asked.bot]}, store.path).setting
    found, *others = find_candidates(store, [asked.bot], game=setting.rules)
    if others:
        raise InputError(f"{asked.bot} is {len(others) + 1} bots. Name one to tune.")
    bot, given = split_params(asked.bot)
    ranges = _ranges(asked.params, manifest_of(found.digest).tune, bot)
    start = {name: _start(name, span, given.get(name)) for name, span in ranges.items()}
    against = asked.against
    if setting.players > 2 and not against:
        against = [with_params(bot, as_text(start) | given)]
    probe = with_params(bot, {name: given[name] for name in given if name not in ranges})
    budget = {} if "deals" in flags else {"max_matches": DEFAULT_MATCHES}
    question = Question(probe, probe, against, asked.elo0, asked.elo1)
    draft = draft_comparison(store, question, {**budget, **flags}, note)
    plan = msgspec.to_builtins(TuningPlan(bot, ranges, start, asked.restart))
    draft.kind = TUNE
    draft.extra_config |= {"format": TUNE, "tune": plan}
    return draft


def as_text(values: Mapping[str, int | float]) -> dict[str, str]:
    return {name: str(value) for name, value in values.items()}


def _ranges(flags: Sequence[str], declared: dict[str, Range], bot: str) -> dict[str, Range]:
    if len(flags) > MAX_RANGES:
        raise InputError(f"--param is given more than the limit of {MAX_RANGES} times.")
    ranges = {}
    for flag in flags:
        name, equals, text = (part.strip() for part in flag.partition("="))
        place = f"--param {shortened(flag)}"
        if name in ranges:
            raise InputError(f"{place}: {name} is given twice. Remove one.")
        if not equals and name not in declared:
            raise InputError(
                f"{place}: [tune] in bot.toml has no such range. Write NAME=LOW..HIGH."
            )
        ranges[name] = parse_range(name, text, place) if equals else declared[name]
    if not ranges and not declared:
        raise InputError(
            f"{bot} has nothing to tune. Give a range, as in --param c=0.1..3.0, or end its "
            'bot.toml with a line [tune] and lines such as c = "0.1..3.0".'
        )
    return dict(sorted((ranges or declared).items()))


def _start(name: str, span: Range, given: str | None) -> int | float:
    if given is None:
        return span.rounded(span.at(0.5))
    try:
        value = float(given)
    except ValueError:
        value = math.nan
    place = f"{name}={shortened(given)}"
    if not span.low <= value <= span.high:
        raise InputError(f"{place}: the start must be a number in {span}. Change it, or the range.")
    if span.whole and not value.is_integer():
        raise InputError(
            f"{place}: the range {span} has only whole numbers. For all numbers, write it as "
            f"{msgspec.structs.replace(span, whole=False)}."
        )
    return int(value) if span.whole else value

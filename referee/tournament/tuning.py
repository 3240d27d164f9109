"""Tuning a bot's parameters: its plan, its one long series, and the comparison that ends it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import Any

from msgspec.structs import replace

from referee.bots.cache import without_cache
from referee.bots.names import MAX_RANGES, Range, is_address, parse_range, split_params
from referee.bots.snapshot import manifest_of
from referee.errors import InputError, RefereeError
from referee.results.config import TournamentConfig, TuningConfig
from referee.results.rows import Result, html_table
from referee.results.store import Store, tournaments
from referee.results.store.bots import with_params
from referee.results.store.evidence import Deal
from referee.results.store.tournaments import PathPoint, Tournament
from referee.seeds import Seed
from referee.text import shortened
from referee.tournament import comparison
from referee.tournament.comparison import Comparison
from referee.tournament.entrants import find_candidates, read_lineup
from referee.tournament.launch import Run, resumed_config, update_report
from referee.tournament.plan import TournamentPlan, check_report, make_plan
from referee.tournament.read_config import read_config
from referee.tournament.runner import Progress, Runner, restore
from referee.tournament.series import MOST_SET_ASIDE, Lineup, Points, SeatedDeal, Series, deal_id
from referee.tournament.spsa import Spsa, Values

DEFAULT_MATCHES = 2000

_HOPELESS_DEALS = 8  # at the start, in all of which both probes had a fault
_SHOWN_VALUES = 4

_EDGE = 0.05  # of a range: a mean of positions seldom reaches the very end


class Tuned(Result, frozen=True):
    name: str
    params: Values
    start: Values
    entrant: str
    matches: int  # without those of the check
    check: Comparison
    notes: list[str]

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"parameter": name, "start": self.start[name], "tuned": value}
            for name, value in self.params.items()
        ]

    def _repr_html_(self) -> str:
        return html_table(self.rows(), self.check.sentence())


def plan_tuning(
    run: Run,
    bots: Sequence[str],
    params: Sequence[str],
    restart: bool,
    bounds: Mapping[str, float],
    flags: Mapping[str, Any],
) -> TournamentPlan:
    """The first of `bots` enters twice, once for each probe of a deal, with its other parameters.

    Each of `params` is NAME=RANGE, or a NAME from its [tune]. `bounds` are for its check.
    """
    tuned, *against = bots
    setting = read_config(None, {**flags, "bots": [tuned]}, run.db).setting
    with Store(run.db) as store:
        found, *others = find_candidates(store, [tuned], game=setting.rules)
    if others:
        raise InputError(f"{tuned} is {len(others) + 1} bots. Name one to tune.")
    bot, given = split_params(tuned)
    # An address may hold a key, and a pickled function's folder does not last.
    shown = found.name if is_address(bot) or without_cache(bot) != bot else bot
    ranges = _ranges(params, manifest_of(found.digest).tune, shown)
    start = {name: _start(name, span, given.get(name)) for name, span in ranges.items()}
    if setting.players > 2 and not against:
        against = [with_params(bot, _as_text(start) | given)]
    probe = with_params(bot, {name: given[name] for name in given if name not in ranges})
    budget = {} if "deals" in flags else {"max_matches": DEFAULT_MATCHES}
    plan = comparison.plan_comparison(run, [probe, probe, *against], bounds, {**budget, **flags})
    plan.config = replace(
        plan.config, kind="tune", tune=TuningConfig(shown, ranges, start, restart)
    )
    return plan


def _as_text(values: Mapping[str, int | float]) -> dict[str, str]:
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
            f"{replace(span, whole=False)}."
        )
    return int(value) if span.whole else value


class _Probes:
    """A `StopRule` that asks for one step's matches at a time, and learns from each deal.

    A step's probes depend only on the steps before it, so any number of workers get one answer.
    """

    def __init__(self, store: Store, tournament: Tournament) -> None:
        assert tournament.config.tune
        self.tune = tune = tournament.config.tune
        self._seed = Seed(tournament.seed.encode())
        self._score = comparison.new_score(store, tournament)
        self.deal_length, self.limit = self._score.deal_length, self._score.limit
        largest_lead = 0 if tournament.setting.by_payoff else 1
        self.spsa = Spsa(tune.ranges, tune.start, self.limit // self.deal_length, largest_lead)
        self._faulty_deals = 0

    @property
    def played(self) -> int:
        return self.spsa.played * self.deal_length

    @property
    def is_hopeless(self) -> bool:
        return self._faulty_deals >= _HOPELESS_DEALS

    def series(self, lineup: Lineup) -> Series:
        plain, sides = self._score.series(lineup), self._score.sides

        def of_match(index: int) -> SeatedDeal:
            seats = plain.seating.of_match(index)
            direction = self._direction(deal_id(seats.deal))
            probes = {sides.new: direction, sides.old: [-sign for sign in direction]}
            params = {
                entrant: lineup.entrants[entrant].params
                | _as_text(self.spsa.probe(probes[entrant]))
                for entrant in probes.keys() & seats.entrants
            }
            fresh = frozenset(params if self.tune.restart else ())
            return seats._replace(params=params, fresh=fresh, wants_par=False)

        # One probe's timeouts say nothing of the next, so they forfeit nothing.
        seating = plain.seating._replace(of_match=of_match)
        return Series(
            lineup, 1, 1, plain.pairing, seating, self, expected=self.limit, may_forfeit=False
        )

    def needed(self, played: int, points: Points) -> int:
        return played if self.is_hopeless else self.spsa.step_end * self.deal_length

    def count(self, deal: Deal) -> None:
        if len(deal) < self.deal_length:
            return
        sides = self._score.sides
        faulted = {e for one in deal for e, f in zip(one.entrants, one.faults, strict=True) if f}
        if self._faulty_deals == self.spsa.played and faulted >= {sides.new, sides.old}:
            self._faulty_deals += 1
        self.spsa.add(self._direction(deal[0].deal), self._score.lead(deal))

    def leaders(self, points: Points) -> list[int]:
        return []

    def path(self, first_step: int) -> list[PathPoint]:
        return [
            PathPoint(step.deals * self.deal_length, name, value, step.answer[name])
            for step in self.spsa.path[first_step:]
            for name, value in step.current.items()
        ]

    def _direction(self, deal: int) -> list[int]:
        """By the deal's id and not its place, which changes when an earlier one is set aside."""
        count = len(self.tune.ranges)
        bits = self._seed.number(2**count, "direction", deal)
        return [1 if bits >> index & 1 else -1 for index in range(count)]


def play_tuning(runner: Runner) -> Iterator[Progress]:
    store, tournament, config = runner.store, runner.tournament, runner.config
    tournaments.update_tournament(store, tournament, planned_series=1)
    probes, stored_steps = _Probes(store, tournament), 0
    series = probes.series(read_lineup(store, tournament, config.sandbox))
    for progress in runner.play(restore(store, tournament, [series])):
        if points := probes.path(stored_steps):
            tournaments.save_path(store, tournament, points)
            stored_steps = len(probes.spsa.path)
        values = [f"{name}={value}" for name, value in probes.spsa.answer().items()]
        shown = " ".join(values[:_SHOWN_VALUES]) + (" …" if values[_SHOWN_VALUES:] else "")
        text = f"{probes.played:,} of {probes.limit:,} matches, {shown}"
        yield progress._replace(share=probes.played / probes.limit, text=text)
    tournaments.save_path(store, tournament, probes.path(stored_steps))
    runner.finish()


def finish_tuning(run: Run, name: str, flags: Mapping[str, Any]) -> Tuned:
    """Whatever is left of it, and then of its check. The finding is also stored, for the report."""
    with Store(run.db) as store:
        tuning = tournaments.get_tournament(store, name)
        if tuning.kind != "tune":
            raise InputError(
                f"{name!r} is a {tuning.kind_or_format}, not a tuning. "
                "`referee tournaments` lists them."
            )
        check_report(config := resumed_config(tuning, flags))
        if not tuning.finished_at:
            tuning = run.resume(store, tuning, config, play_tuning)
        probes = comparison.recounted(_Probes(store, tuning), store, tuning)
        run.resumed_by = name
        check = comparison.summarise(store, _check(run, store, tuning, config, probes))
        tune, values = probes.tune, probes.spsa.answer()
        notes = list(_notes(tune, values, probes.spsa.shows_effect, check))
        if (tuning.config.finding, list(tuning.config.notes)) != (check.sentence(), notes):
            tournaments.update_config(store, tuning, finding=check.sentence(), notes=notes)
        update_report(store, tuning, config)
    _, fixed = split_params(tuning.config.bots[0])
    entrant = with_params(tune.bot, fixed | _as_text(values))
    return Tuned(name, values, tune.start, entrant, probes.played, check, notes)


def _check(
    run: Run, store: Store, tuning: Tournament, config: TournamentConfig, probes: _Probes
) -> Tournament:
    """Play an ordinary comparison, of at most as many matches as the tuning."""
    announcement = "Comparing the tuned values with the start, on fresh deals."
    for check in tournaments.list_tournaments(store):
        if check.config.checks == tuning.id:
            if check.finished_at:
                return check
            run.note(announcement)
            config = replace(config, max_matches=None, report=None)
            return run.resume(store, check, config, comparison.play_comparison)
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
    sides = (probes.spsa.answer(), probes.tune.start)
    bot, fixed = split_params(tuning.config.bots[0])
    new, old = (with_params(bot, fixed | _as_text(values)) for values in sides)
    names = (f"{tuning.name}-check{f'-{n}' if n > 1 else ''}" for n in count(1))
    config = replace(
        config,
        kind="compare",
        name=tournaments.unused_name(store, names),
        bots=(old, new, *tuning.config.bots[2:]),
        seed=f"0x{Seed(tuning.seed.encode()).derive('check').key[:16].hex()}",
        report=None,
        tune=None,
        checks=tuning.id,
        finding=None,
        notes=(),
    )
    plan = make_plan(store, config, run.note)
    run.note(announcement)
    return run.start(plan, comparison.play_comparison)


def _notes(
    tune: TuningConfig, values: Values, has_effect: bool, check: Comparison
) -> Iterator[str]:
    if not has_effect:
        advice = "If the bot reads its parameters only once, tune with --restart. "
        yield (
            "The parameters made no measurable difference between the probes. "
            f"{'' if tune.restart else advice}Check that it reads them by these names. "
            "If it does, it is near its best already, or needs more matches."
        )
    for name, span in tune.ranges.items():
        place = span.position(values[name])
        has_inside = not span.whole or span.high - span.low > 1
        if has_inside and min(place, 1 - place) <= _EDGE:
            side = "lower" if place < 0.5 else "upper"
            yield (
                f"{name} ended at the {side} edge of its range, {span}. If the bot allows it, "
                "widen the range and tune again."
            )
    if check.elo_high < 0:
        yield comparison.WORSE_THAN_START

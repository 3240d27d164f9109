"""A match job for an outside referee, and what it prints, read as the result."""

import itertools
import json
import os
import re
import time
import zlib
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from referee.arena.bot_pool import BotPool, build_failure
from referee.arena.event_loop import EventLoop
from referee.arena.game_host import build_game
from referee.arena.job import LaunchOptions, MatchJob, MatchResult, SeatReport
from referee.arena.outside.run import OUTPUT_LIMIT, RefereeRun, outside_seed, run_referee
from referee.arena.pipes import BotLog
from referee.bots.errors import BuildError
from referee.bots.game_files import game_manifest
from referee.bots.process.sandbox import Sandbox
from referee.bots.process.start import sandbox_advice
from referee.bots.program import Program
from referee.errors import InputError
from referee.match.conditions import MatchConditions
from referee.match.live import Failure
from referee.match.record import Fault, Result, competition_ranks, payoffs
from referee.match.tick_update import InvalidGameOutput, Score, plain_score, unrounded
from referee.rules.game import GameProblem
from referee.rules.spec import finite_number
from referee.text import MIB, counted, printable

_MOST_NUMBERS = 1000  # of a match, and of each seat

_WHOLE_NUMBER = re.compile(r"[+-]?[0-9]{1,100}")
_SEED_LINE = re.compile(r"^seed *= *([+-]?[0-9]{1,100})\s*$", re.MULTILINE)
_LONGEST_NAME = 100
_DEEPEST = 8
_EXAMPLE = '{"ranks": [0, 1], "errors": [0, 0]}'


class OutsideResult(NamedTuple):
    places: list[Score]  # by seat; lower is better
    scores: list[Score] | None
    faults: dict[int, str]  # by seat: what the referee said
    numbers: dict[int | None, dict[str, float]]  # by seat, and under None those of the match


class BadVerdict(Exception):
    """The message says what is wrong with the output."""


def play_outside(
    job: MatchJob, launching: LaunchOptions, pool: BotPool, loop: EventLoop
) -> tuple[MatchResult, bool]:
    """The result, and False if it went wrong while the cache had lost some of what it needed."""
    began, rules, players = time.perf_counter(), job.setting.rules, len(job.seats)
    _check_can_host(job, launching)
    assert rules.source
    game, manifest = build_game(rules, launching), game_manifest(rules.source.digest)
    bots, absent = _build_bots(job, pool)
    if _too_few_seats_left(len(absent), players):
        run = RefereeRun(None, b"", BotLog(), b"", [BotLog() for _ in job.seats])
        return _result(job, OutsideResult([0] * players, None, {}, {}), absent, run, began), True
    run = run_referee(job, game, bots, manifest.match_seconds, loop)
    try:
        verdict = _verdict(job, run, manifest.result, "{seed}" in game.command)
        result = _result(job, verdict, absent, run, began, game.sandbox)
    except BadVerdict as error:
        advice = sandbox_advice(game.sandbox, f"{error} {run.errors.quote()}")
        command = f"The command was `{game.command}`, with the seed {outside_seed(job)}."
        problem = _problem(f"{error}{advice} {command}", run)
        logs = [log.take() for log in run.bot_logs]
        result = MatchResult.unfinished(job, problem, b"", logs, time.perf_counter() - began)
    went_well = not (result.problem or result.faults)
    return result, went_well or all(each.is_whole() for each in (game, *bots.values()))


def _check_can_host(job: MatchJob, launching: LaunchOptions) -> None:
    name = job.setting.game
    if os.name != "posix":
        raise InputError(f"{name} has an outside referee, which needs Linux or macOS. Use WSL.")
    if not launching.sandbox_game and any(entrant.sandboxed for entrant in job.seats):
        raise InputError(
            f"{name} has an outside referee, which starts all the bots of a match together, so "
            "no sandbox can keep one from another. Submitted bots cannot play it."
        )


def _build_bots(job: MatchJob, pool: BotPool) -> tuple[dict[int, Program], dict[int, Failure]]:
    bots, absent = {}, dict(job.forfeits)
    for seat, entrant in enumerate(job.seats):
        try:
            if seat not in absent:
                bots[seat] = pool.build(entrant)
        except BuildError as error:
            absent[seat] = build_failure(entrant, error)
    return bots, absent


def _too_few_seats_left(faults: int, players: int) -> bool:
    return bool(faults) and players - faults <= 1


def _verdict(job: MatchJob, run: RefereeRun, form: str, was_given_seed: bool) -> OutsideResult:
    if run.failure:
        raise BadVerdict(run.failure)
    output, players = run.output.decode("utf-8-sig", errors="replace"), len(job.seats)
    rules = job.setting.rules
    if form == "scores":
        lowest = min(0, *(rules.score_range or [0]))
        verdict = read_scores(output, players, rules.lower_is_better(players), lowest)
    elif len(run.output) > OUTPUT_LIMIT:
        raise BadVerdict(f"its output is over the limit of {OUTPUT_LIMIT // MIB} MiB.")
    else:
        verdict = read_ranks(output, players)
    if was_given_seed:
        check_seed(output, verdict, outside_seed(job))
    if job.setting.by_payoff and not verdict.scores:
        raise BadVerdict(
            'it gave ranks but no "scores", with a number for each seat, so it cannot be scored by '
            "payoff. Print them, or use --scoring places."
        )
    return verdict


def _payoffs(
    setting: MatchConditions, scores: list[Score] | None, faulted: Collection[int]
) -> list[Score]:
    """Without `scores` nobody played, and a seat that was ready has a walkover."""
    assert setting.score_range, "an outside referee is refused payoffs without one"
    lowest, highest = setting.score_range
    worst, best = map(plain_score, (lowest, highest)[:: setting.score_sign])
    scores = scores or [best] * setting.players
    # Outside the range, the score of a seat with a fault only marks it, as -1 does.
    marks = [seat for seat in faulted if not lowest <= scores[seat] <= highest]
    return payoffs(setting, [worst if n in marks else s for n, s in enumerate(scores)], faulted)


def _problem(message: str, run: RefereeRun) -> GameProblem:
    (output := BotLog()).add(run.output)
    quotes = (output.quote("Its standard output"), run.errors.quote("Its standard error"))
    return GameProblem(printable(message), trace=printable("".join(quotes).lstrip()))


def _result(
    job: MatchJob,
    verdict: OutsideResult,
    absent: Mapping[int, Failure],
    run: RefereeRun,
    began: float,
    sandbox: Sandbox | None = None,
) -> MatchResult:
    def failure(what: str, log: str) -> Failure:
        advice = sandbox_advice(sandbox, log)
        return Failure("crash", printable(f"the outside referee gave it {what}.{advice}{log}"))

    failures = {
        seat: failure(what, run.bot_logs[seat].quote()) for seat, what in verdict.faults.items()
    } | dict(absent)
    places, scores = verdict.places, verdict.scores or [0] * len(job.seats)
    if job.setting.by_payoff:
        scores = _payoffs(job.setting, verdict.scores, failures)
        places = [-job.setting.score_sign * score for score in scores]
    keys = [(1, 0) if seat in failures else (0, each) for seat, each in enumerate(places)]
    reason = "fault" if _too_few_seats_left(len(failures), len(keys)) else "finished"
    return MatchResult(
        series=job.series,
        number=job.number,
        result=Result(competition_ranks(keys), tuple(scores), reason),
        faults=tuple(Fault(0, seat, *failures[seat]) for seat in sorted(failures)),
        steps=0,
        seats=tuple(
            SeatReport(log=log.take(), numbers=verdict.numbers.get(seat, {}))
            for seat, log in enumerate(run.bot_logs)
        ),
        replay=zlib.compress(run.log_file or run.output),
        seconds=time.perf_counter() - began,
        numbers=verdict.numbers.get(None, {}),
    )


def read_scores(output: str, players: int, lower_wins: bool, lowest: float = 0) -> OutsideResult:
    """A score below `lowest` is a fault."""
    readings = {each for each in _readings(output, players) if len(each) == players}
    if len(readings) != 1:
        count = sum(map(len, _runs(output)))
        advice = "Print the scores on lines of their own, and the log to standard error."
        if '"ranks"' in output:
            advice = 'If it prints JSON, set result = "json".'
        problem = f"it printed {counted(count, 'whole number')} for {counted(players, 'seat')}"
        raise BadVerdict(
            f"{'its scores cannot be told from its log' if readings else problem}. {advice}"
        )
    scores = [_exact(word) for word in readings.pop()]
    faults = {seat: f"a score of {score}" for seat, score in enumerate(scores) if score < lowest}
    return OutsideResult([score if lower_wins else -score for score in scores], scores, faults, {})


def _readings(output: str, players: int) -> Iterator[tuple[str, ...]]:
    """The numbers that could be the scores. A log line may start with one too, such as a time."""
    yield from (runs := _runs(output))
    yield tuple(itertools.chain.from_iterable(runs))
    for line in output.split("\n") if players > 1 else ():
        if len(numbers := _leading_numbers(line)) < len(line.split()):
            yield numbers


def _runs(output: str) -> list[tuple[str, ...]]:
    """The words of each stretch of lines that hold nothing but whole numbers."""
    lines = itertools.groupby(
        output.split("\n"), lambda line: len(_leading_numbers(line)) == len(line.split())
    )
    return [tuple(" ".join(run).split()) for is_numbers, run in lines if is_numbers]


def _leading_numbers(line: str) -> tuple[str, ...]:
    return tuple(itertools.takewhile(_WHOLE_NUMBER.fullmatch, line.split()))


def check_seed(output: str, verdict: OutsideResult, seed: int) -> None:
    """One that ignores the seed gives each seating another map, and luck does not cancel out."""
    echoed: list[float] = [int(text) for text in _SEED_LINE.findall(output)]
    echoed += [value for name, value in verdict.numbers.get(None, {}).items() if name == "seed"]
    if echoed and seed not in echoed:
        raise BadVerdict(
            f"it played the seed {int(echoed[0])}, not the one that it was given. "
            "Pass {seed} as it wants: CodinGame's referees take `-seed {seed}` or `-d seed={seed}`."
        )


def read_ranks(output: str, players: int) -> OutsideResult:
    """Text counts as a number too, since the usual scripts pass on what a bot printed as it is."""
    fields = _find_object(output)
    ranks = _by_seat(fields.pop("ranks", None), players)
    errors = _by_seat(fields.pop("errors", None) or [0] * players, players)
    if not ranks or not errors:
        key = "errors" if ranks else "ranks"
        raise BadVerdict(f"its {key} must list a number for each of {counted(players, 'seat')}.")
    scores = _by_seat(fields.get("scores"), players)
    numbers: dict[int | None, dict[str, float]] = {}
    for seat, name, value in _extras(fields, players):
        if (number := finite_number(value)) is not None:
            kept = numbers.setdefault(seat, {})
            if len(kept) < _MOST_NUMBERS:
                kept[printable(name[:_LONGEST_NAME].encode(errors="replace").decode())] = number
    faults = {seat: "an error" for seat, error in enumerate(errors) if error}
    return OutsideResult(ranks, scores, faults, numbers)


def _find_object(output: str) -> dict[str, Any]:
    """The whole output, or else the last line that has ranks."""
    lines = [line for line in output.split("\n") if '"ranks"' in line]
    for text in (output, *lines[-1:]):
        try:
            value = json.loads(text, parse_float=unrounded)
        except (ValueError, RecursionError):
            continue
        if isinstance(value, list) and len(value) == 1:  # psyleague allows a list of matches
            (value,) = value
        if isinstance(value, dict):
            return value
    raise BadVerdict(f"it did not print one JSON object such as {_EXAMPLE}.")


def _by_seat(values: object, players: int) -> list[Score] | None:
    if not isinstance(values, list) or len(values) != players:
        return None
    return None if None in map(finite_number, values) else list(map(_exact, values))


def _exact(value: float | str) -> Score:
    if isinstance(value, str):
        value = unrounded(value.strip())
    try:
        return plain_score(value)
    except InvalidGameOutput as error:
        raise BadVerdict(f"{error}.") from None


def _extras(fields: dict[str, Any], players: int) -> Iterator[tuple[int | None, str, object]]:
    """Each other value, with its seat and its name."""
    for key, value in fields.items():
        name = "" if key in ("test_data", "player_data") else key  # psyleague's
        if key == "attributes" and isinstance(value, list):  # cgarena's
            for each in value:
                if isinstance(each, dict) and "name" in each:
                    seat, turn = each.get("player"), each.get("turn")
                    if seat is None or (type(seat) is int and 0 <= seat < players):
                        suffix = "" if turn is None else f".{turn}"
                        yield seat, f"{each['name']}{suffix}", each.get("value")
        elif not isinstance(value, list):
            yield from ((None, *leaf) for leaf in _leaves(name, value))
        elif len(value) == players and key != "scores":
            for seat, each in enumerate(value):
                yield from ((seat, *leaf) for leaf in _leaves(name, each))


def _leaves(name: str, value: object, depth: int = 0) -> Iterator[tuple[str, object]]:
    if not isinstance(value, dict):
        yield name or "value", value
    elif depth < _DEEPEST:
        for key, inner in value.items():
            yield from _leaves(f"{name}.{key}" if name else key, inner, depth + 1)

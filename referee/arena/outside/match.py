"""A match job for an outside referee, and the result that its verdict comes to."""

import os
import time
import zlib
from collections.abc import Collection, Mapping

from referee.arena.clock.event_loop import EventLoop
from referee.arena.game.host import build_game
from referee.arena.job import Hosting, MatchJob, MatchResult, SeatReport
from referee.arena.outside.run import OUTPUT_LIMIT, RefereeRun, outside_seed, run_referee
from referee.arena.outside.verdict import (
    BadVerdict,
    OutsideResult,
    check_seed,
    read_ranks,
    read_scores,
)
from referee.arena.seat.log import BotLog
from referee.arena.seat.pool import BotPool, build_failure
from referee.bots.build import BuildError, Program
from referee.errors import InputError
from referee.loaders.files import game_manifest
from referee.match.live import Failure
from referee.match.position import Score, plain_score
from referee.match.record import Fault, Result, competition_ranks, payoffs
from referee.match.setting import Setting
from referee.process import Sandbox, sandbox_advice
from referee.rules.errors import GameProblem
from referee.text import MIB, printable


def play_outside(
    job: MatchJob, hosting: Hosting, pool: BotPool, loop: EventLoop
) -> tuple[MatchResult, bool]:
    """The result, and False if it went wrong while the cache had lost some of what it needed."""
    began, rules, players = time.perf_counter(), job.setting.rules, len(job.seats)
    _check_can_host(job, hosting)
    assert rules.source
    game, manifest = build_game(rules, hosting), game_manifest(rules.source.digest)
    bots, absent = _build_bots(job, pool)
    if _is_spoiled(len(absent), players):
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


def _check_can_host(job: MatchJob, hosting: Hosting) -> None:
    name = job.setting.game
    if os.name != "posix":
        raise InputError(f"{name} has an outside referee, which needs Linux or macOS. Use WSL.")
    if not hosting.sandbox_game and any(entrant.sandboxed for entrant in job.seats):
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


def _is_spoiled(faults: int, players: int) -> bool:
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


def _payoffs(setting: Setting, scores: list[Score] | None, faulted: Collection[int]) -> list[Score]:
    """Without `scores` nobody played, and a seat that was ready has a walkover."""
    assert setting.score_range, "an outside referee is refused payoffs without one"
    lowest, highest = setting.score_range
    worst, best = map(plain_score, (lowest, highest)[:: setting.score_sign])
    scores = scores or [best] * setting.players
    # Outside the range, the score of a seat with a fault only marks it, as -1 does.
    marks = [seat for seat in faulted if not lowest <= scores[seat] <= highest]
    return payoffs(setting, [worst if n in marks else s for n, s in enumerate(scores)], faulted)


def _problem(message: str, run: RefereeRun) -> GameProblem:
    (output := BotLog()).add(0, run.output)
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
    reason = "fault" if _is_spoiled(len(failures), len(keys)) else "finished"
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

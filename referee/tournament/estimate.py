"""How large a tournament would be and about how long it would take, without playing it."""

from math import comb
from statistics import fmean

import msgspec

from referee.arena.job import KEPT_PROCESSES
from referee.arena.workers import default_jobs
from referee.results.store import Store
from referee.results.store.bots import with_params
from referee.results.store.matches import overhead, think_seconds
from referee.tournament.launch import jobs_of
from referee.tournament.plan import TournamentPlan
from referee.tournament.schedule import planned_format


class Estimate(msgspec.Struct, frozen=True):
    name: str | None
    game: str
    setting: str
    format: str
    bots: int
    series: int
    matches: int  # about
    fewest_matches: int
    most_matches: int  # unless first places are shared
    jobs: int
    timed_bots: int  # how many have think times stored for this game
    seconds: float | None
    entrants: list[str]


def estimate(store: Store, plan: TournamentPlan) -> Estimate:
    config = plan.config
    series = planned_format(plan).planned_series()
    fewest, most = (series * length for length in config.series_length)
    if budget := config.max_matches:
        fewest, most = most, budget
    matches = (fewest + most) // 2
    thinking = think_seconds(store, config.game)
    by_name = {name: seconds for (name, _), seconds in thinking.items()}  # of its latest version
    timed = [
        thinking.get((one.name, one.digest), by_name[one.name])
        for one in plan.candidates
        if one.name in by_name
    ]
    seconds = None
    if timed:
        at_once = min(jobs_of(config), default_jobs(config.players))
        rest = overhead(store, config.game)
        playing = matches * (config.players * fmean(timed) + rest.match)
        bots = len(plan.candidates)
        starts = expected_starts(config.format, bots, config.players, series, at_once)
        seconds = round((playing + starts * rest.start) / at_once, 1)
    return Estimate(
        name=config.name,
        game=config.game,
        setting=config.setting.label(),
        format=config.format,
        bots=len(plan.candidates),
        series=series,
        matches=matches,
        fewest_matches=fewest,
        most_matches=most,
        jobs=jobs_of(config),
        timed_bots=len(timed),
        seconds=seconds,
        entrants=[with_params(one.reference, one.params) for one in plan.candidates],
    )


def expected_starts(format_name: str, bots: int, players: int, series: int, jobs: int) -> int:
    """About how many processes are started. A bot needs one for each seat that it takes."""
    room = KEPT_PROCESSES // players  # for bots, in one worker
    arrivals = series * players  # of a bot at a worker, if every series meets strangers
    if bots <= room:
        arrivals = min(arrivals, bots * jobs)
    elif format_name == "gauntlet":
        arrivals = min(arrivals, series * max(1, players - 1) + jobs)
    elif format_name == "round-robin" and players <= room:
        # A newcomer plays every table that it can make with the bots that stay: see dispatch.py.
        arrivals = min(arrivals, bots + series // comb(room - 1, players - 1))
    return arrivals * players

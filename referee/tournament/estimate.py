"""How large a tournament would be and about how long it would take, without playing it."""

from statistics import fmean

import msgspec

from referee.arena.executor import default_jobs
from referee.store import Store
from referee.store.think_times import seconds_a_match
from referee.tournament.draft import Draft
from referee.tournament.launch import jobs_of
from referee.tournament.schedule import draft_format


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


def estimate(store: Store, draft: Draft) -> Estimate:
    settings = draft.settings
    series = draft_format(draft).planned_series()
    fewest, most = (series * length for length in settings.series_length)
    if budget := settings.max_matches:
        fewest, most = most, budget
    matches = (fewest + most) // 2
    thinking, overhead = seconds_a_match(store, settings.game)
    by_name = {name: seconds for (name, _), seconds in thinking.items()}  # of its latest version
    timed = [
        thinking.get((one.name, one.digest), by_name[one.name])
        for one in draft.candidates
        if one.name in by_name
    ]
    seconds = None
    if timed:
        at_once = min(jobs_of(settings), default_jobs(settings.players))
        seconds = round(matches * (settings.players * fmean(timed) + overhead) / at_once, 1)
    return Estimate(
        name=settings.name,
        game=settings.game,
        setting=settings.setting.label(),
        format=settings.format,
        bots=len(draft.candidates),
        series=series,
        matches=matches,
        fewest_matches=fewest,
        most_matches=most,
        jobs=jobs_of(settings),
        timed_bots=len(timed),
        seconds=seconds,
    )

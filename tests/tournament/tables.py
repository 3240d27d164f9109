"""Series driven by scripted results, for tests of what is scheduled and counted."""

from referee.arena.job import Entrant, MatchResult, SeatReport
from referee.games.registry import GAMES
from referee.match.record import Fault, Result, competition_ranks
from referee.seeds import Seed
from referee.tournament import schedule
from referee.tournament.formats import Pairing
from referee.tournament.series import Length, Lineup


def new_series(
    players=2, *, decisive=False, number=1, seed=b"seed", absent=None, game="tic-a-long", **length
):
    setting = GAMES.conditions(game, players)
    entrants = {n: Entrant(n, f"bot{n}", 1, "") for n in range(players)}
    lineup = Lineup(setting, Seed(seed), entrants, absent or {})
    pairing = Pairing(tuple(entrants), decisive=decisive)
    return schedule.new_series(lineup, number, 1, pairing, Length(decisive=decisive, **length))


def result_of(job, firsts=(), timeouts=()):
    """Those entrants share first place, and those time out."""
    ids = [entrant.id for entrant in job.seats]
    faults = {seat: "timeout" for seat, id_ in enumerate(ids) if id_ in timeouts}
    faults |= {seat: failure.kind for seat, failure in job.forfeits.items()}
    ranks = competition_ranks(
        [2 if s in faults else id_ not in firsts for s, id_ in enumerate(ids)]
    )
    return MatchResult(
        series=job.series,
        number=job.number,
        result=Result(ranks, (0,) * len(ids), "fault" if faults else "out"),
        faults=tuple(Fault(0, seat, kind) for seat, kind in faults.items()),
        steps=0,
        seats=(SeatReport(),) * len(ids),
        replay=b"",
        seconds=0,
    )


def play_out(series, outcome, arrival=lambda jobs: jobs):
    """Every job that was handed out, and every match that counted."""
    handed_out, counted = [], []
    while not series.finished:
        jobs = series.take_jobs(1000)
        assert jobs, "it waits for a result that is not coming"
        handed_out += jobs
        for job in arrival(jobs):
            counted += [played for played, _ in series.accept(outcome(job))]
    return handed_out, counted

"""Tournaments that the real runner schedules and stores, with random players in this process."""

import json
from unittest import mock

from referee.arena.job import LogChunk, MatchResult, Readiness, SeatReport
from referee.match.live import Failure, Match, deal_header
from referee.match.replay_file import compress
from referee.store import Store
from referee.store.tournaments import update_tournament
from referee.tournament import launch
from referee.tournament.draft import make_draft
from referee.tournament.read_settings import read_settings
from referee.tournament.schedule import play_schedule
from tests.match.playing import play_randomly
from tests.support import REPLAYS

GOOD_REPLAYS = sorted(REPLAYS.glob("*.jsonl"))
HOSTILE = "</script><img src=x onerror=alert(1)><!--\x1b[2J\x1b]0;x\x07[bold]{{7*7}}"
LOG = "what the bot printed"
LOG_TAIL = "the tail of its log"


def lines_of(replay, kind):
    lines = map(json.loads, replay.read_text().splitlines())
    return [line[kind] for line in lines if kind in line]


def with_hostile_text(folder):
    """A replay with a crash, whose names and fault would act if they were not kept as text."""
    lines = list(map(json.loads, (REPLAYS / "tic-a-long-crash.jsonl").read_text().splitlines()))
    lines[0]["header"]["bots"] = [HOSTILE, "two\nlines"]
    lines[-2]["fault"]["detail"] = HOSTILE
    path = folder / "hostile.jsonl"
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


class InProcess:
    """An executor. An entrant with the parameter `crash` crashes."""

    capacity = 1
    batch_seconds = 0.1

    def __init__(self):
        self.waiting = []

    def prepare(self, entrants):
        return [Readiness(entrant.id) for entrant in entrants]

    def submit(self, batch):
        self.waiting.append(batch)

    def collect(self, timeout):
        return [[self.play(job) for job in self.waiting.pop(0)]]

    def play(self, job):
        crash = Failure("crash", f"exit status 1\nIts log ended:\n{LOG_TAIL}")
        absent = {seat: crash for seat, bot in enumerate(job.seats) if "crash" in bot.params}
        header = deal_header(job.setting, job.deal, [bot.label for bot in job.seats])
        match = Match(header, job.deal, absent)
        par = match.table.game.par() if job.wants_par else None
        record = play_randomly(match, job.series * 1000 + job.number)
        seats = (SeatReport(4, 8000, 5000, (LogChunk(1, LOG),)),) * len(job.seats)
        faults, steps = tuple(record.faults), len(record.steps)
        return MatchResult(
            job.series, job.number, record.result, faults, steps, seats, compress(record), 0, par
        )

    def close(self):
        pass


def play(db, bots=3, **flags):
    """By default, of a game that takes only a few steps."""
    if "game" not in flags:
        flags["options"] = {"deck_size": 25}
    names = [f"random,n={n}" for n in range(bots)] if isinstance(bots, int) else bots
    settings = read_settings(None, {"bots": names, "clock": "lockstep", "seed": 7} | flags)
    with Store(db) as store:
        draft = make_draft(store, settings, print)
    with mock.patch.object(launch, "open_executor", return_value=InProcess()):
        return next(launch.start(db, [draft], mock.Mock(), play_schedule))


def cut_short(db, tournament, series, matches):
    """Leave a tournament as if it had been stopped after so many matches of that series."""
    with Store(db) as store, store.transaction():
        store.rows(
            "DELETE FROM matches WHERE tournament_id = ? AND (series, number) > (?, ?)",
            *(tournament.id, series, matches),
        )
        sql = (
            "UPDATE series SET finished = 0, winner = NULL WHERE tournament_id = ? AND number >= ?"
        )
        store.rows(sql, tournament.id, series)
        update_tournament(store, tournament, finished_at=None)

"""Tournaments that the real runner schedules and stores, with random players in this process."""

import html
import json
import re
from pathlib import Path
from unittest import mock

from referee.arena.job import MatchResult, Readiness, SeatReport
from referee.games.loader import load_game
from referee.match.engine import PythonEngine
from referee.match.live import Failure, Match, deal_header
from referee.match.record import LogChunk
from referee.match.replay_file import compress, write_replay
from referee.results.store import Store
from referee.results.store.tournaments import get_tournament, update_tournament
from referee.results.viewer.report import write_report
from referee.tournament import launch
from referee.tournament.plan import make_plan
from referee.tournament.read_config import read_config
from referee.tournament.schedule import play_schedule
from tests.match.open_games import open_match
from tests.match.playing import play_randomly
from tests.results.viewer.in_page import unpacked
from tests.support import REPLAYS

GOOD_REPLAYS = sorted(REPLAYS.glob("*.jsonl"))
HOSTILE = "</script><img src=x onerror=alert(1)><!--\x1b[2J\x1b]0;x\x07[bold]{{7*7}}"
GAMES = Path(__file__).parent / "games"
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


def random_replay(rules, players=2, seed=0, **conditions):
    """Of an open game, as text."""
    record = play_randomly(open_match(rules, players, seed, **conditions), seed)
    return write_replay(record).decode()


class InProcess:
    """An executor. An entrant with the parameter `crash` crashes."""

    capacity = 1
    batch_seconds = 0.1

    def __init__(self, rules=None):
        self.waiting, self.engine = [], rules and PythonEngine(rules)

    def prepare(self, entrants):
        return [Readiness(entrant.id) for entrant in entrants]

    def submit(self, batch):
        self.waiting.append(batch)

    def collect(self, timeout):
        return [[self.play(job) for job in self.waiting.pop(0)]]

    def finish(self):
        pass

    def play(self, job):
        crash = Failure("crash", f"exit status 1\nIts log ended:\n{LOG_TAIL}")
        absent = {seat: crash for seat, bot in enumerate(job.seats) if "crash" in bot.params}
        header = deal_header(job.setting, job.deal, [bot.label for bot in job.seats])
        match = Match(header, job.deal, absent, self.engine)
        par = match.table.game.solo_par() if job.wants_par else None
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
    settings = read_config(None, {"bots": names, "clock": "lockstep", "seed": 7} | flags, db)
    rules = load_game(Path(flags["game"])) if flags.get("game", "").endswith(".py") else None
    with Store(db) as store:
        plan = make_plan(store, settings, print)
    with mock.patch.object(launch, "open_executor", return_value=InProcess(rules)):
        return launch.Run(db, print).start(plan, play_schedule)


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


def report(db, folder, name=None, **options):
    """The text of each page, by its path."""
    with Store(db) as store:
        write_report(store, folder, name and get_tournament(store, name), **options)
    return {
        p.relative_to(folder).as_posix(): unpacked(p.read_text()) for p in folder.rglob("*.html")
    }


def words_of(page):
    """What a reader sees of a page."""
    body = re.sub(r"(?s)<script.*?</script>|<[^>]*>", " ", page.partition("<body>")[2])
    return " ".join(html.unescape(body).split())


def again_file(index):
    return html.unescape(re.search(r'(?s)<pre tabindex="0">(.*?)</pre>', index)[1])

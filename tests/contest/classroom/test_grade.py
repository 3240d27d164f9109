"""`referee grade`."""

import csv
import io
from collections import defaultdict
from functools import partial

import pytest

from referee.bots.snapshot import take_snapshot
from referee.contest.classroom.grading import grading_config
from referee.contest.server.visible import VisibleResults
from referee.results.config import OPEN_KEYS, TournamentConfig
from referee.results.store import Store, submissions
from referee.results.store.disclosure import WithheldError
from referee.results.store.submissions import Arrival, set_deadline
from referee.results.store.tournaments import add_tournament, get_tournament
from tests.bots.making import folder_of
from tests.bots.process.running import working_sandbox
from tests.contest.classroom.enrolling import enrolled
from tests.results.viewer.in_page import unpacked
from tests.support import PATIENT, referee, referee_json

pytestmark = pytest.mark.slow

GAME = '''\
from referee.rules import Game


class Bids(Game):
    """The highest bid wins."""

    name = "bids"
    seats = range(1, 4)

    def setup(self):
        self.card, self.bids = self.random.randrange(10**9), []

    def movers(self):
        return [len(self.bids)] if len(self.bids) < self.players else []

    def legal(self, seat):
        return ["1", "2", "3"]

    def apply(self, seat, move):
        self.bids.append(int(move))

    def view(self, seat):
        return self.card

    def scores(self):
        return [*self.bids, 0, 0, 0][: self.players]
'''
# It prints which process it is, and the deal.
BIDDER = """\
import json, os, sys
process = os.urandom(8).hex()
print('{"hello": {}}', flush=True)
for line in sys.stdin:
    if turn := json.loads(line).get("turn"):
        print(process, json.dumps(turn["state"]), file=sys.stderr, flush=True)
        print(json.dumps({"id": turn["id"], "action": {"move": "BID"}}), flush=True)
"""
ROSTER = "name,team\nAl,\nBo,Red\nCy,Red\nDi,\n=Ed,\nFay,\nGus,\n"
FLAGS = ["--game", "./bids.py", "--deadline", "2021-03-02T00:00Z", "--jobs", 1, *PATIENT]


class Course:
    def __init__(self, folder):
        working_sandbox()
        self.folder, self.store = folder, Store(folder / "referee.db", create=True)
        self.alias = {one.owner: one.alias for one, _ in enrolled(self.store, ROSTER)}
        (folder / "bids.py").write_text(GAME)
        self.bidder("one", 1)
        self.bidder("two", 2)

    def bidder(self, name, bid, before=""):
        code = f"# {name}\n{before}\n{BIDDER.replace('BID', str(bid))}"
        files = {"bot.py": code, "bot.toml": 'run = "{python} -S bot.py"\ngames = ["bids"]'}
        return folder_of(self.folder / name, files)

    def hand_in(self, owner, bid, day=1, before=""):
        digest = take_snapshot(self.bidder(f"{owner}{day}", bid, before)).digest
        arrival = Arrival(f"2021-03-0{day}T12:00:00Z")
        sent = submissions.add_submission(self.store, owner, self.alias[owner], digest, 1, arrival)
        submissions.accept(self.store, sent, 0)

    def run(self, *words, **options):
        return referee(*words, cwd=self.folder, **options)

    def grade(self, *words):
        rows = referee_json("grade", *words, cwd=self.folder)
        return {row["name"]: row for row in rows}

    def count(self):
        return self.store.value("SELECT count(*) FROM matches")

    def seen(self):
        """For each process, its bot and the deals that it was shown."""
        seen = defaultdict(list)
        for bot, text in self.store.rows(
            "SELECT bot, text FROM logs JOIN results USING (match_id, seat)"
        ):
            process, deal = text.split(maxsplit=1)
            seen[bot, process].append(deal)
        return seen

    def seats_of(self, owner, version=1):
        sql = """SELECT deal, seat FROM results JOIN matches ON id = match_id
            WHERE bot = ? AND version = ? ORDER BY deal, matches.number"""
        return list(map(tuple, self.store.rows(sql, self.alias[owner], version)))


@pytest.fixture
def course(tmp_path):
    with (course := Course(tmp_path)).store:
        yield course


def scores(rows, baseline="two"):
    marks = {name: row["against"][baseline] for name, row in rows.items()}
    return {name: (mark["score"], mark["matches"]) for name, mark in marks.items()}


def test_every_student_gets_a_row_and_every_bot_the_same_deals_and_seats(course):
    course.hand_in("Al", 3)
    course.hand_in("Red", 2)
    course.hand_in("Di", 1, day=3)
    course.hand_in("Fay", 3, before="raise SystemExit('no model')")
    course.hand_in("Gus", 7)

    rows = course.grade("--against", "one", "--against", "two", "--deals", 4, *FLAGS)

    assert scores(rows) == {
        **{"Al": (1, 8), "Bo": (0.5, 8), "Cy": (0.5, 8), "Di": (0, 8)},
        **{"=Ed": (None, 0), "Fay": (0, 0), "Gus": (0, 8)},
    }
    assert scores(rows, "one")["Di"] == (0.5, 8)
    assert [rows[name]["status"] for name in ("Cy", "Di", "=Ed")] == ["on time", "late", "missing"]
    assert "cannot play" in rows["Fay"]["remark"] and rows["Gus"]["remark"] == "it had 16 faults"
    assert course.seats_of("Al") == course.seats_of("Red") == course.seats_of("Di")
    seen = course.seen()
    assert all(len(set(deals)) == len(deals) for deals in seen.values())
    bots = [bot for bot, _ in seen]
    assert bots.count(course.alias["Al"]) == 2  # one for each seat
    assert bots.count("two") <= 2 * 4
    assert referee_json("leaderboard", cwd=course.folder) == []

    text = course.run("grade", "--resume", "grade", "--excel").stdout
    table = {row["name"]: row for row in csv.DictReader(io.StringIO(text.removeprefix("\ufeff")))}
    assert (table["Al"]["two_score"], table["'=Ed"]["two_score"]) == ("1.0", "")
    assert "100% (45–100)" in course.run("grade", "--resume", "grade").stdout


def test_a_second_run_plays_only_what_is_new_and_respects_rulings(course):
    course.hand_in("Al", 1)
    course.hand_in("Red", 3)
    words = ["--against", "two", *FLAGS]
    course.grade(*words, "--deals", 2)
    course.hand_in("Al", 3, day=3)
    assert (scores(course.grade(*words))["Al"], course.count()) == ((0, 4), 8)

    set_deadline(course.store, "Al", "2021-03-04T00:00:00Z")
    assert (scores(course.grade(*words))["Al"], course.count()) == ((1, 4), 12)
    assert course.seats_of("Al", 2) == course.seats_of("Al", 1)

    course.run("void", 12, "--why", "overloaded")
    course.run("exclude", "Red", "--why", "copied")
    rows = course.grade(*words, "--deals", 3)
    assert (scores(rows)["Al"], scores(rows)["Bo"], course.count()) == ((1, 5), (None, 0), 14)
    assert "excluded" in rows["Bo"]["remark"]

    for change, advice in (["--deals", 2], "only add"), (["--players", 3], "players=3"):
        assert advice in course.run("grade", *words, *change, status=2).stderr
    course.bidder("broken", 1, before="raise SystemExit")
    assert "broken cannot play" in course.run("grade", *words, "--against=broken", status=2).stderr
    assert "grade --resume" in course.run("tournament", "--resume", "grade", status=2).stderr


@pytest.mark.parametrize(("players", "matches"), [(1, 2), (3, 6)])
def test_alone_or_at_a_larger_table_the_baselines_equal_scores_half(course, players, matches):
    for owner, bid in ("Al", 3), ("Red", 2), ("Di", 1):
        course.hand_in(owner, bid)

    found = scores(course.grade("--against", "two", "--players", players, "--deals", 2, *FLAGS))

    assert [found[name] for name in ("Al", "Bo", "Di")] == [(s, matches) for s in (1, 0.5, 0)]
    assert course.seats_of("Al") == course.seats_of("Di")
    assert all(len(set(deals)) == len(deals) for deals in course.seen().values())


def test_nothing_gives_the_deals_away_until_the_release(course):
    course.hand_in("Al", 7)
    assert "--release" in course.run("grade", "--against", "two", "--deals", 1, *FLAGS).stderr
    seed, alias = get_tournament(course.store, "grade").seed, course.alias["Al"]
    # A series with the same seed, whose report would show it.
    course.run("series", "one", "two", "--game", "./bids.py", "--seed", seed, *PATIENT)
    visible = partial(VisibleResults, course.store, "Al")

    def shown():
        course.run("report", "site")
        course.run("export", "replays")
        files = [path for path in (course.folder / "site").rglob("*") if path.is_file()]
        site = "".join(unpacked(path.read_text("utf-8")) for path in files)
        return {
            "seed": seed in site,
            "report": alias in site,
            "export": (course.folder / "replays" / "1.jsonl").exists(),
            "standings": seed in course.run("standings", "grade", "--json").stdout,
            "matches": bool(visible().matches(None, alias, False, 0, 10)),
            "watching": bool(visible().matches_since(0, alias, 10)[0]),
            "logs": bool(visible().logs(alias, None, 10)),
        }

    assert [place for place, is_shown in shown().items() if is_shown] == []
    for ask in (lambda: visible().replay(1), lambda: visible().logs(alias, 1, 0)):
        with pytest.raises(WithheldError):
            ask()
    for command in ("report", "export"):
        assert "secret" in course.run(command, "x", "--tournament", "grade", status=2).stderr

    assert "secret" in course.run("replay", 1, "--html", "x.html", status=2).stderr

    course.run("grade", "--resume", "grade", "--release")
    assert [place for place, is_shown in shown().items() if not is_shown] == []
    assert visible().replay(1)
    assert "name" in course.run("report", "site", "--logs", status=2).stderr


def test_a_released_grading_takes_no_more_bots_and_keeps_its_marks(course):
    course.hand_in("Al", 1)
    (course.folder / "c.toml").write_text(f'seed = "0x{"ab" * 16}"')
    again = ("c.toml", "--against", "two", "--deals", 1, *FLAGS)
    course.grade(*again)
    assert "--resume NAME" in course.run("grade", *again, "--release", status=2).stderr
    released = course.grade("--resume", "grade", "--release")
    assert "no more bots" in course.run("grade", *again, "--against", "one", status=2).stderr
    course.hand_in("Al", 3, day=2)
    course.hand_in("Di", 3, day=3)
    set_deadline(course.store, "Al", "2021-03-09T00:00:00Z")

    assert "no more bots" in course.run("grade", *again, status=2).stderr
    rows = course.grade("--resume", "grade")

    assert (scores(rows), rows["Al"]["version"], course.count()) == (scores(released), 1, 2)
    assert all("released first" in rows[name]["remark"] for name in ("Al", "Di"))
    assert "Remove the seed" in course.run("grade", *again, "--name=new", status=2).stderr
    assert scores(course.grade(*again[1:], "--name=new"))["Al"] == (1, 2)


def test_a_mark_is_not_for_speed_and_not_from_a_ladders_few_deals(course):
    def config(text, **flags):
        (file := course.folder / "class.toml").write_text(f'game = "gridsy"\n{text}')
        found = grading_config(course.store, file, ["greedy"], flags)
        return found.setting.clock, found.deals

    assert config("deals = 5") == config("players = 1") == ("lockstep", 100)
    assert config('deals = 300\nclock = "race"') == ("race", 300)
    assert config("", deals=5, clock="race") == ("race", 5)


def test_a_grading_that_began_as_a_race_goes_on_as_one(course):
    config = TournamentConfig(kind="grade", game="gridsy", tick_ms=1, deals=5, left_open=OPEN_KEYS)
    setting = add_tournament(course.store, "grade", config, "0x1").setting
    found = grading_config(course.store, None, ["greedy"], {"game": "gridsy"})
    assert (found.setting, found.deals) == (setting, 5)


@pytest.mark.parametrize("players", [1, 2])
def test_marks_by_payoff_and_no_certainty_from_one_game_played_over_and_over(course, players):
    course.hand_in("Al", 3)
    words = ["--against", "two", "--deals", 30, "--players", players, "--scoring", "payoff", *FLAGS]
    varied = course.grade(*words)["Al"]["against"]["two"]
    (course.folder / "bids.py").write_text(GAME.replace("self.random.randrange(10**9)", "0"))
    same = course.grade(*words, "--name", "same")["Al"]["against"]["two"]

    assert (varied["payoff"], varied["score"]) == (same["payoff"], same["score"]) == (3, 1)
    assert varied["matches"] == same["matches"] == 30 * players
    assert varied["low"] > 0.8 and varied["payoff_low"] > 2
    assert same["low"] < 0.2 and same["payoff_low"] < 0
    assert "two_payoff_low" in course.run("grade", "--resume", "same", "--csv").stdout
    assert "3.00 (2." in course.run("grade", "--resume", "grade").stdout

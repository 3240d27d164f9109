"""A served class, whose deadline has passed, on a game of the organiser's own."""

import json

import pytest

from referee.results.store import Store
from referee.v1 import contest_pb2 as pb
from tests.bots.making import folder_of
from tests.contest.classroom.enrolling import enrolled
from tests.contest.server.serving import PLAYER, Server, bearing, player, refused
from tests.results.viewer.in_page import unpacked
from tests.support import eventually, referee, referee_json

pytestmark = pytest.mark.slow

GAME = '''\
from referee.rules import Game, Option


class Bids(Game):
    """Each names a number."""

    name = "bids"
    seats = 2
    declared_options = [Option("most", 3, range(1, 10), "the highest bid")]

    def setup(self):
        self.bids = []

    def movers(self):
        return [len(self.bids)] if len(self.bids) < 2 else []

    def legal(self, seat):
        return [str(bid + 1) for bid in range(self.options["most"])]

    def apply(self, seat, move):
        self.bids.append(int(move) + seat / 4)

    def view(self, seat):
        return self.bids

    def scores(self):
        return [*self.bids, 0, 0][:2]
'''
KEYS = """game = "../bids.py"
bots = ["random"]
title = "Spring term"
deadline = "2021-03-01T17:00Z"
report = "site"
"""
PRIVATE = ("Quixote", "quixote", "s7712345")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home = tmp_path_factory.mktemp("class")
    (home / "bids.py").write_text(GAME)
    server = Server(home / "server", keys=KEYS, options="most = 4")
    with Store(server.db, create=True) as store:
        students = "name,id,email\nJane Quixote,s7712345,quixote@x.org\nAl Li,2,\n"
        server.jane, server.al = enrolled(store, students)
    # It passes the check's four matches, and then crashes with its author's name everywhere.
    code = PLAYER.format(before="", each_turn="assert matches < 5, 'Jane Quixote'")
    manifest = 'name = "Quixote"\nrun = "{python} -S quixote.py"'
    bot = folder_of(home / "s7712345", {"quixote.py": code, "bot.toml": manifest})
    with server:
        server.sent = ask(server, server.jane, "submit", bot)
        eventually(lambda: server.count("faults"))
        yield server


def ask(server, student, *words, **options):
    env = {"REFEREE_SERVER": server.address, "REFEREE_API_TOKEN": student.token, "TZ": "CET-1"}
    return referee(*words, cwd=server.folder.parent, env=env, **options)


def test_submit_shows_the_deadline_and_an_extension_mends_a_late_submission(server):
    assert server.sent.stdout == f"Accepted as {server.jane.student.alias}@1, but late.\n"
    assert "Spring term" in server.sent.stderr
    assert "deadline was 2021-03-01 18:00 CET" in server.sent.stderr

    server.run("roster", "extend", "Jane Quixote", "2131-01-01")

    (listed,) = json.loads(ask(server, server.jane, "submissions", "--json").stdout)
    assert (listed["status"], listed["late"]) == ("accepted", False)


def test_a_verdict_can_be_read_again_by_its_owner_alone(server, tmp_path):
    ask(server, server.al, "submit", player(tmp_path / "bot", "sys.exit('no model')"), status=1)
    (listed,) = json.loads(ask(server, server.al, "submissions", "--json").stdout)

    assert "no model" in ask(server, server.al, "submissions", listed["id"]).stdout
    with server.stub() as stub, refused("NOT_FOUND"):
        request = pb.WatchSubmissionRequest(id=listed["id"])
        next(stub.WatchSubmission(request, metadata=bearing(server.jane.token)))


def test_nothing_that_others_see_names_a_student(server):
    ((match,),) = server.rows("SELECT min(match_id) FROM faults")
    with server.stub() as stub:
        told = [
            stub.GetContest(pb.GetContestRequest()),
            stub.ListBots(pb.ListBotsRequest()),
            stub.ListMatches(pb.ListMatchesRequest(faults_only=True)),
            stub.GetLeaderboard(pb.GetLeaderboardRequest()),
            stub.GetReplay(pb.GetReplayRequest(match_id=match)),
        ]
        request = pb.GetLogsRequest(bot=server.jane.student.alias, match_id=match)
        (own,) = stub.GetLogs(request, metadata=bearing(server.jane.token))
    server.run("report", "results", "--tournament", "contest")
    server.run("export", "exported")
    folders = (server.folder / "results", server.folder / "exported")
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    published = str([told, [(path.name, unpacked(path.read_text("utf-8"))) for path in files]])

    assert server.jane.student.alias in published and "stopped running" in published
    assert [word for word in PRIVATE if word in published] == []
    assert "quixote.py" in own.log.fault_detail


def test_scores_are_exact_and_the_game_can_be_played_at_home(server):
    with server.client() as client:
        match = next(one for one in client.matches(None, None, False) if not one.faults)
    with server.stub() as stub:
        (first,) = stub.ListMatches(pb.ListMatchesRequest(page_size=1)).matches
    assert match.scores[1] % 1 == 0.25
    assert (json.loads(first.options_json), first.game_version) == ({"most": 4}, 1)

    assert "bids" in ask(server, server.al, "leaderboard", "--game", "bids").stdout
    ask(server, server.al, "replay", match.id, "--json")
    ask(server, server.al, "contest", "--download", "copy")

    words = ["series", "random", "random", "--game", "./copy", "--start-ms", 120_000]
    assert referee_json(*words, cwd=server.folder.parent)["game"] == "bids"


def test_a_students_folder_stands_for_their_alias(server):
    (first, *_) = json.loads(ask(server, server.jane, "bot", "logs", "s7712345", "--json").stdout)
    assert first["bot"] == server.jane.student.alias

    words = ["s7712345", first["match"], "--json"]
    for command in (["rerun"], ["play", "--against", "random", "--game", "./bids.py"]):
        done = ask(server, server.jane, "bot", *command, *words)
        assert json.loads(done.stdout)["seat"] == first["seat"]


def test_a_secret_game_is_not_given_out_and_an_outside_referee_is_not_served(tmp_path):
    (tmp_path / "bids.py").write_text(GAME)
    keys = 'game = "../bids.py"\nbots = []'
    with Server(tmp_path / "server", "--secret-game", keys=keys, options="") as server:
        done = server.run("contest", "--server", server.address, "--download", "copy", status=1)
    assert "does not give out" in done.stderr and not (server.folder / "copy").exists()

    toml = 'name = "far"\nseats = 2\nmatch = "sh x {bot1} {bot2}"\nresult = "scores"'
    folder_of(tmp_path / "far", {"game.toml": toml})
    refusal = referee("serve", "--game", "./far", cwd=tmp_path, status=2).stderr
    assert "outside referee" in refusal and "sandbox" in refusal

"""Bots come and go, and the server stops and starts."""

import json
import shutil
import signal
import subprocess
import time
from collections import Counter

import pytest

from referee.contest.server.ladder import MATCHES_A_NEWCOMER
from referee.errors import RefereeError
from referee.files import cache_folder
from referee.results.store import Store
from referee.results.store.matches import list_matches, replay_text
from referee.v1 import contest_pb2 as pb
from tests.arena.remote import conversations, faults, serving
from tests.bots.making import folder_of
from tests.contest.server.serving import Server, player, waiting_build
from tests.support import REFEREE, eventually, referee_json

pytestmark = pytest.mark.slow
TWO_OPPONENTS = 'bots = ["sparring", "sparring,style=bold"]\n'


def ranked(server):
    with server.client() as client:
        return {(row.bot, row.version) for row in client.leaderboard(None, False, None)}


def decks(server):
    """By deal."""
    with Store(server.db) as store, store.snapshot():
        deals = dict(store.rows("SELECT id, deal FROM matches").fetchall())
        return {
            deals[match_id]: tuple(json.loads(text.partition("\n")[0])["header"]["deck"])
            for match_id, text in ((m.id, replay_text(store, m.id)) for m in list_matches(store))
        }


def test_a_new_version_replaces_the_old_and_a_retired_bot_stops(tmp_path):
    one, two = player(tmp_path / "one"), player(tmp_path / "two")
    with Server(tmp_path / "server", keys=TWO_OPPONENTS) as server, server.stub() as stub:
        news = stub.WatchMatches(pb.WatchMatchesRequest(bot="mine"))
        news.initial_metadata()
        first = server.submit("ann", one, "mine")
        assert "mine" in next(news).match.bots

        second = server.submit("ann", two, "mine")
        eventually(lambda: ranked(server) == {("sparring", 1), ("mine", 2)})
        before = server.played("mine", 1)
        server.plays_on()
        assert server.played("mine", 1) == before

        again = server.submit("ann", one, "mine")
        assert (first.version, second.version, again.version) == (1, 2, 1)
        eventually(lambda: server.played("mine", 1) > before)
        labels = server.rows("SELECT label FROM entrants WHERE label LIKE 'mine%' ORDER BY number")
        assert labels == [("mine",), ("mine@2",)]

        server.run("bot", "retire", "mine")
        eventually(lambda: server.log().count("left bot=mine version=1") == 2)
        before = server.played("mine", 1)
        assert ranked(server) == {("sparring", 1)}
        server.plays_on()
        assert server.played("mine", 1) == before
        with pytest.raises(RefereeError, match="retired"):
            server.send("ann", two, "mine")

        server.run("bot", "retire", "mine", "--undo")
        eventually(lambda: server.played("mine", 1) > before)


def test_half_of_a_mirrored_deal_is_never_stored(tmp_path):
    halves = "(SELECT deal FROM matches GROUP BY deal HAVING count(*) != 2)"
    with Server(tmp_path, keys=TWO_OPPONENTS + "deals = 3") as server:
        while server.count("matches") < 60:
            assert not server.count(halves)
            time.sleep(0.005)
    assert not server.count(halves)


def test_after_kill_9_it_has_every_submission_and_match_and_deals_anew(tmp_path, monkeypatch):
    monkeypatch.setenv("REFEREE_CACHE", str(tmp_path / "cache"))
    with Server(tmp_path / "server", keys=TWO_OPPONENTS + f'seed = "{"5a" * 16}"') as server:
        server.plays_on()
        gate = server.gates / "open"
        bot = player(tmp_path / "patient", toml=waiting_build(gate))
        flags = ["--server", server.address, "--token", server.token("ann")]
        with subprocess.Popen([*REFEREE, "submit", bot, *flags], stderr=subprocess.PIPE) as submit:
            try:
                assert any(b"Building" in line for line in submit.stderr)
                seen = server.rows("SELECT * FROM matches")

                assert server.stop(signal.SIGKILL) == -signal.SIGKILL
                shutil.rmtree(cache_folder() / "archives")
                server.start()
            finally:
                gate.touch()
            assert submit.wait(240) == 0

        eventually(lambda: server.played("patient"))
        assert server.rows("SELECT * FROM matches")[: len(seen)] == seen
        assert server.rows("SELECT name FROM tournaments") == [("contest",)]
        assert server.rows("PRAGMA integrity_check") == [("ok",)]
        assert not server.count("faults")
    assert len(set((dealt := decks(server)).values())) == len(dealt)


def test_a_restored_backup_does_not_bring_old_deals_back(tmp_path):
    with Server(tmp_path, keys=TWO_OPPONENTS + f'seed = "{"5a" * 16}"') as server:
        server.plays_on()
        server.stop()
        before = set(decks(server).values())
        server.rows("DELETE FROM series")
        for table in ("matches", "seats", "replays"):
            server.rows(f"DELETE FROM {table}")
        server.start()
        server.plays_on()
    assert not before & set(decks(server).values())


@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 0), (signal.SIGINT, 130)])
def test_a_signal_stops_it_cleanly_in_the_middle_of_everything(tmp_path, number, status):
    with Server(tmp_path / "server", keys=TWO_OPPONENTS) as server, server.stub() as stub:
        server.send("ann", player(tmp_path / "slow", toml=waiting_build(server.gates / "never")))
        news = stub.WatchMatches(pb.WatchMatchesRequest())
        next(news)
        eventually(lambda: server.count("submissions WHERE progress != ''"))

        assert server.stop(number) == status

    assert server.log().endswith(" stopped\n")
    assert [path.name for path in server.folder.glob("referee.db*")] == ["referee.db"]
    assert server.rows("SELECT status FROM submissions") == [("pending",)]
    assert not server.count("faults") and not server.count("series WHERE NOT finished")
    board = referee_json("leaderboard", cwd=server.folder)
    table = referee_json("standings", "contest", cwd=server.folder)["standings"]
    assert [(row["matches"], row["mu"]) for row in board] == [
        (row["matches"], pytest.approx(row["mu"])) for row in table
    ]


def test_solo_bots_are_ranked_on_deals_that_they_share(tmp_path):
    keys = 'bots = ["greedy", "random"]\ngame = "gridsy"\nplayers = 1\ndeals = 3'
    with Server(tmp_path, keys=keys, options="size = 3") as server:
        eventually(lambda: ranked(server) == {("greedy", 1), ("random", 1)})
    assert server.rows("SELECT DISTINCT count(*) FROM matches GROUP BY deal") == [(2,)]
    assert "greedy" in server.run("standings", "contest").stdout


def test_a_large_table_waits_for_enough_bots(tmp_path):
    opponents = json.dumps([f"sparring,style={style}" for style in "abcd"])
    with Server(tmp_path / "server", keys=f"bots = {opponents}\nplayers = 5\ndeals = 1") as server:
        eventually(lambda: "waiting bots=4 needed=5" in server.log())
        server.submit("ann", player(tmp_path / "fifth"))
        eventually(lambda: server.played("fifth") >= 5)
    assert server.rows("SELECT DISTINCT count(*) FROM matches GROUP BY deal") == [(5,)]


def test_it_rests_once_its_bots_are_placed_and_keeps_only_the_latest_replays(tmp_path):
    player(tmp_path / "talker", "rest = 0", each_turn="print('hm' * 500, file=sys.stderr)")
    player(tmp_path / "quiet", "rest = 0")
    keys, flags = 'bots = ["talker", "quiet"]\ndeals = 50', ["--rest", 3600, "--keep-mb", 1]
    size = "SELECT (SELECT total(length(jsonl_zlib)) FROM replays) + total(length(text)) FROM logs"
    with Server(tmp_path, *flags, keys=keys, options="deck_size = 11") as server:
        eventually(lambda: server.count("matches") == 2 * MATCHES_A_NEWCOMER, seconds=600)
        server.run("tournaments")  # time enough to begin another series, were it not resting
        assert not server.count("series WHERE NOT finished")
        eventually(lambda: server.rows(size)[0][0] <= 2**20)
    assert not list(tmp_path.glob("*-wal"))
    assert server.rows(size)[0][0] > 2**19 and server.count("replays WHERE match_id = 2000")
    ((gone,),) = server.rows(
        "SELECT min(id) FROM matches WHERE id NOT IN (SELECT rowid FROM replays)"
    )
    assert "deleted to make room" in server.run("replay", gone, status=2).stderr
    assert "no longer keeps" in server.run("export", "all").stderr
    server.run("report", "site", "--replays", 3)


def test_a_bot_that_the_machine_can_no_longer_run_is_benched_and_not_blamed(tmp_path):
    server = Server(tmp_path / "server", keys=TWO_OPPONENTS)
    tool = folder_of(server.gates / "bin", {"launch": '#!/bin/sh\nexec "$@"\n'}) / "launch"
    bot = folder_of(player(tmp_path / "needy"), {"bot.toml": 'run = "launch {python} bot.py"'})
    with server:
        assert server.submit("ann", bot).status == "accepted"
        server.stop()
        tool.unlink()
        server.start()
        eventually(lambda: "benched bot=needy" in server.log())
        server.plays_on()
    assert not server.count("faults")


def test_by_payoff_all_meet_equally_often_on_whole_deals_also_after_a_restart(tmp_path):
    bots = json.dumps([f"sparring,style={style}" for style in "abc"])
    keys = f'bots = {bots}\nscoring = "payoff"\nbest_of = 3'
    with Server(tmp_path / "server", keys=keys) as server:
        for _ in range(2):
            server.plays_on(16)
            assert server.stop() == 0
            server.start()
    assert server.count("tournaments") == 1
    played = server.rows(
        """SELECT entrants, count(*) FROM series JOIN matches ON matches.series = series.number
        GROUP BY series.number"""
    )
    assert {matches for _, matches in played} - {2} == {4}  # a stop can cut a series short
    met = Counter(frozenset(json.loads(entrants)) for entrants, _ in played)
    assert len(met) == 3
    assert max(met.values()) - min(met.values()) <= 1


def test_the_organisers_opponent_may_be_at_an_address(tmp_path):
    with serving() as remote:
        keys = f'bots = ["{remote.address},name=remote", "sparring"]\n'
        with Server(tmp_path / "server", keys=keys) as server:
            eventually(lambda: ("remote", 1) in ranked(server))
    assert conversations(remote) and faults(server.db.parent) == []

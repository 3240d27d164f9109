"""Turns, limits and cancelling, and trouble that is not the bot's."""

import asyncio
import json
import threading

import pytest

from referee.arena.checks import bot as bot_check
from referee.bots.snapshot import take_snapshot
from referee.contest.admission import OwnerLimits, find_verdict
from referee.contest.checks import CheckPool, SubmissionCheck, check_submission
from referee.contest.server import check_queue
from referee.contest.server.callers import StorePool
from referee.results.store import Store, submissions
from referee.tournament.read_config import read_config
from tests.bots.process.running import working_sandbox
from tests.contest.server.serving import Server, player, waiting_build
from tests.contest.web.browsing import GAME, visitor
from tests.support import eventually, referee


def through_the_queue(tmp_path, owners):
    """How each submission stands as the checks begin, and when they are over."""
    digest, config = take_snapshot(player(tmp_path / "bot")).digest, read_config(None, {})

    async def run(store):
        pool = StorePool(store, threading.Event())
        launching = config.launch_options(store.path)
        queue = check_queue.CheckQueue(pool, config.setting, launching, OwnerLimits(99, 99))
        sent = [submissions.add_submission(store, owner, owner, digest, 1) for owner in owners]
        for one in sent:
            queue.add(one)
        await asyncio.sleep(0)
        first = [queue.with_place(find_verdict(store, one.owner, one.id)) for one in sent]
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})
        last = [queue.with_place(find_verdict(store, one.owner, one.id)) for one in sent]
        await queue.stop()
        pool.close()
        return first, last

    with Store(tmp_path / "referee.db", create=True) as store:
        return asyncio.run(run(store))


def test_owners_take_turns_in_the_order_that_they_are_told(tmp_path, monkeypatch):
    order = []
    monkeypatch.setattr(check_queue, "CHECKS_AT_ONCE", 1)
    monkeypatch.setattr(
        CheckPool, "_check", lambda _, request, *__: order.append(request[0]) or SubmissionCheck()
    )
    first, _ = through_the_queue(tmp_path, "aaabbc")
    assert order == [*"abcaba"]
    assert [one.queue_place for one in first] == [None, 3, 5, 1, 4, 2]


def test_four_owners_who_send_two_each_leave_room_for_a_fifth(tmp_path, monkeypatch):
    monkeypatch.setattr(CheckPool, "_check", lambda *_: SubmissionCheck())
    first, _ = through_the_queue(tmp_path, "aabbccdde")
    assert [one.owner for one in first if one.queue_place] == ["c", "d"]


@pytest.mark.parametrize("trouble", [SubmissionCheck(trouble="No memory."), OSError("No disk.")])
def test_lasting_trouble_is_tried_five_times_and_gives_no_verdict(tmp_path, monkeypatch, trouble):
    tries = []

    def check(*_):
        tries.append(1)
        if isinstance(trouble, OSError):
            raise trouble
        return trouble

    monkeypatch.setattr(check_queue, "_RETRY_SECONDS", 0)
    monkeypatch.setattr(CheckPool, "_check", check)
    _, (last,) = through_the_queue(tmp_path, "a")
    assert (len(tries), last.status, last.on_hold) == (5, "pending", True)


@pytest.mark.slow
def test_a_slow_bot_with_no_fault_passes_when_its_time_is_up(tmp_path, monkeypatch):
    working_sandbox()
    monkeypatch.setattr(bot_check, "PLAY_SECONDS", 1)
    digest = take_snapshot(player(tmp_path / "bot", each_turn="time.sleep(0.5)")).digest
    keys = {"sandbox": True, "start_ms": 60_000, "move_ms": 3000, "clock": "lockstep"}
    config, told = read_config(None, keys, db := tmp_path / "referee.db"), []

    found = check_submission(
        "bot", digest, [config.setting], config.launch_options(db), told.append
    )

    assert (found.reason, found.trouble) == (None, None) and "ok    0 matches" in told[-1]


@pytest.mark.slow
def test_an_owner_sees_their_place_and_can_cancel_a_check(tmp_path):
    with Server(tmp_path / "server", "--web", "127.0.0.1:0") as server:
        stuck = waiting_build(server.gates / "never")
        sent = [server.send("al", player(tmp_path / f"v{n}", toml=stuck), "al") for n in range(3)]
        last = server.send("al", player(tmp_path / "v3"), "al")
        assert server.submit("bo", player(tmp_path / "other")).status == "accepted"
        remote = ("submissions", "--server", server.address, "--token", token := server.token("al"))
        listed = json.loads(server.run(*remote, "--json").stdout)
        assert [one["queue_place"] for one in listed] == [None, None, 1, 2]

        with visitor(server, token) as al:
            assert "number 2 in the queue" in al.get(f"/submissions/{last.id}").text
            assert "cancelled it" in al.post(f"/submissions/{sent[2].id}/cancel").text
        with visitor(server, server.token("bo")) as bo:
            assert bo.post(f"/submissions/{sent[0].id}/cancel").status_code == 404
        assert "cancelled it" in server.run(*remote, sent[0].id, "--cancel").stdout

        assert server.verdict(last).version == 1
        assert "accepted already" in server.run(*remote, last.id, "--cancel", status=1).stderr


OWN_BOT = """    @staticmethod
    def house(turn):
        raise ValueError("no plan")

    bots = {"house": house}

    def setup("""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new"),
    [("self.bids.append(int(move))", "raise ValueError('no plan')"), ("    def setup(", OWN_BOT)],
    ids=["the game", "its house bot"],
)
def test_a_game_that_could_check_no_bot_is_not_served(tmp_path, old, new):
    working_sandbox()
    (tmp_path / "bids.py").write_text(GAME.replace(old, new))
    words = ["serve", "--game=./bids.py", "--listen=127.0.0.1:0", "--start-ms=120000"]
    assert "no plan" in referee(*words, cwd=tmp_path, env={}, status=1).stderr


@pytest.mark.slow
def test_a_submission_stays_pending_while_the_game_fails_on_every_deal(tmp_path):
    broken = tmp_path / "server" / "gates" / "broken"
    setup = f"self.bids = []; assert not __import__('os').path.exists({str(broken)!r})"
    (tmp_path / "bids.py").write_text(GAME.replace("self.bids = []", setup))
    with Server(tmp_path / "server", keys='game = "../bids.py"\nbots = []', options="") as server:
        broken.touch()
        quitter = player(tmp_path / "quitter", each_turn="sys.exit()")
        words = ("submit", quitter, "--server", server.address, "--token", server.token("al"))
        assert "stays pending" in server.run(*words, status=1).stderr
        server.stop()
        broken.unlink()
        server.start()
        eventually(lambda: server.count("submissions WHERE status = 'rejected'"))

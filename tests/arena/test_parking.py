"""Bots that wait: between their matches, and while a person thinks."""

import os
import subprocess
import sys
import time

import psutil
import pytest

from referee.arena.arena import Arena
from referee.arena.attach import AttachedBot
from referee.bots.process.posix import PosixProcess
from tests.arena.hosting import (
    GUEST,
    LAUNCHING,
    FirstLegal,
    against_guest,
    bot,
    job,
    log_of,
    require_fair_clock,
    source,
)
from tests.support import eventually

TELLS_ITS_PID = "def on_start(start): log(os.getpid())\n"
KEEPALIVE = """
Grpc.options = {
    "grpc.keepalive_time_ms": 20,
    "grpc.keepalive_timeout_ms": 1000,
    "grpc.http2.ping_timeout_ms": 1000,
    "grpc.http2.max_pings_without_data": 0,
}.items()
"""
PAST_THE_KEEPALIVE_TIMEOUT = 2.5


def await_parked(process):
    eventually(lambda: process.status() == psutil.STATUS_STOPPED)


def held_up_at_its_end(tmp_path, then):
    """Its `on_end` cannot finish before the file `go` exists."""
    wait = f"while not os.path.exists('{tmp_path}/go'): time.sleep(0.01)"
    return bot(f"{TELLS_ITS_PID}def on_end(end):\n    {wait}\n    {then}")


def test_a_parked_bot_is_stopped_and_finishes_its_work_at_the_cost_of_its_next_action(tmp_path):
    require_fair_clock()
    entrant = held_up_at_its_end(tmp_path, "burn(0.1); log('finished')")
    with Arena(LAUNCHING) as arena:
        process = psutil.Process(int(log_of(against_guest(arena, entrant))))
        against_guest(arena, bot())
        await_parked(process)
        used = process.cpu_times()
        (tmp_path / "go").touch()
        time.sleep(0.2)
        assert process.cpu_times() == used
        second = against_guest(arena, entrant)
    assert log_of(second).startswith(f"finished\n{process.pid}\n")
    assert (second.faults, second.seats[0].slowest_us > 80_000) == ((), True)


def test_a_parked_bot_may_finish_its_work_before_it_is_dismissed(tmp_path):
    entrant = held_up_at_its_end(tmp_path, f"time.sleep(0.5); open('{tmp_path}/saved', 'w')")
    with Arena(LAUNCHING) as arena:
        process = psutil.Process(int(log_of(against_guest(arena, entrant))))
        arena.park()
        await_parked(process)
        (tmp_path / "go").touch()
    assert (tmp_path / "saved").exists()


def test_a_bot_that_plays_match_after_match_is_never_paused(monkeypatch):
    paused, entrant = [], bot()
    monkeypatch.setattr(PosixProcess, "pause", lambda process: paused.append(process))
    with Arena(LAUNCHING) as arena:
        for number in range(3):
            against_guest(arena, entrant, number=number)
        assert not paused
        arena.prepare(bot())
        assert len(paused) == 1


@pytest.mark.parametrize(("pings", "faults"), [(True, []), (False, ["crash"])])
def test_only_a_client_that_pings_may_hang_up_as_it_wakes(pings, faults):
    options = KEEPALIVE if pings else "Grpc.options = [('grpc.http2.bdp_probe', 0)]"
    script = f"""{options}
import signal
woken = []
signal.signal(signal.SIGCONT, lambda *_: woken.append(True))
def on_start(start):
    log(os.getpid())
    if woken: os._exit(1)
    time.sleep(1)
"""
    entrant = bot(script, "grpc")
    with Arena(LAUNCHING) as arena:
        process = psutil.Process(int(log_of(against_guest(arena, entrant))))
        arena.park()
        await_parked(process)
        assert [fault.kind for fault in against_guest(arena, entrant).faults] == faults


@pytest.mark.slow
@pytest.mark.parametrize("unanswered_for", [0, 0.3])
def test_keepalive_timers_that_run_out_over_a_pause_are_no_fault(unanswered_for):
    entrant = bot(KEEPALIVE, "grpc")
    with Arena(LAUNCHING) as arena:
        against_guest(arena, entrant)
        time.sleep(unanswered_for)
        arena.park()
        time.sleep(PAST_THE_KEEPALIVE_TIMEOUT)
        assert not against_guest(arena, entrant).faults


class Ponders(FirstLegal):
    def answer(self):
        time.sleep(PAST_THE_KEEPALIVE_TIMEOUT * (self.heard[-1].id == 2))
        return super().answer()


@pytest.mark.slow
def test_pings_are_answered_while_a_person_thinks():
    visitor, command = bot(), [sys.executable, "-c", source(KEEPALIVE, "grpc")]
    with Arena(LAUNCHING) as arena, AttachedBot() as attached:
        env = {**os.environ, "REFEREE_ADDRESS": attached.address, "REFEREE_TOKEN": attached.token}
        process = subprocess.Popen(command, env=env)
        attached.await_hello()
        seats = job(bot(KEEPALIVE, "grpc"), visitor, GUEST)
        assert not arena.play(seats, {visitor.id: attached, GUEST.id: Ponders()}).faults
    assert process.wait(120) == 0

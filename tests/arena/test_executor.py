"""Worker processes: their results, their failures and their ends."""

import os
import pickle
import signal
import subprocess
import sys
import time

import psutil
import pytest

from referee.arena.workers import LocalExecutor, available_cores, default_jobs
from referee.errors import MachineError
from tests.arena.hosting import (
    LAUNCHING,
    bot,
    both_transports,
    descendants,
    job,
    log_of,
    play,
    program,
    require_fair_clock,
)
from tests.bots.process.running import PATIENCE, alive
from tests.support import eventually

# A bot's parent is its supervisor, whose parent is the worker.
FINDS_ITS_WORKER = """
with open(f"/proc/{os.getppid()}/stat") as stat:
    WORKER = int(stat.read().rpartition(")")[2].split()[1])
"""

needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="its bot reads /proc")


def results_of(executor, *batches):
    for batch in batches:
        executor.submit(batch)
    finished = []
    while len(finished) < len(batches):
        finished += eventually(lambda: executor.collect(1), seconds=600)
    return sorted((result for batch in finished for result in batch), key=lambda each: each.number)


def stalling(folder, transport="json"):
    """A bot with a child, which says so in a file and then never answers."""
    script = f"""
    def on_turn(turn):
        subprocess.Popen(["sleep", "600"], start_new_session=True)
        open("{folder}/stalled", "w").close()
        hang()
    """
    return bot(script, transport)


def test_workers_give_the_results_that_one_arena_would():
    seats = bot(), bot()
    jobs = [job(*seats, number=number) for number in range(4)]
    with LocalExecutor(LAUNCHING, jobs=2) as executor:
        assert executor.capacity == 2
        results = results_of(executor, jobs[:2], jobs[2:])
        assert executor.collect(0) == []
    assert [result.number for result in results] == [0, 1, 2, 3]
    alone = play(*seats, number=3)
    assert (results[3].result, results[3].steps) == (alone.result, alone.steps)


def test_prepare_reports_on_each_entrant_and_keeps_the_bots_that_started():
    before = descendants()
    entrants = [bot(), program("exit(5)"), bot()]
    with LocalExecutor(LAUNCHING, jobs=2) as executor:
        assert descendants() == before
        readiness = executor.prepare(entrants)
        assert len(descendants() - before) == 2 + 2 * 2  # workers; bots and their supervisors
    assert [each.entrant for each in readiness] == [each.id for each in entrants]
    assert [bool(each.problem) for each in readiness] == [False, True, False]
    assert descendants() == before


def test_a_batch_goes_to_the_worker_that_holds_its_bots():
    a, b = [bot("def on_start(start): log(os.getpid())") for _ in range(2)]
    solo = {"game": "gridsy", "options": {"size": 3}}
    with LocalExecutor(LAUNCHING, jobs=2) as executor:
        results = results_of(executor, [job(a, **solo)], [job(b, **solo, number=1)])
        for entrant in b, b, a, a, b:
            results += results_of(executor, [job(entrant, **solo)])
    assert len(set(map(log_of, results))) == 2


@needs_proc
def test_a_dead_workers_batch_is_played_again_and_counted_once(tmp_path):
    script = f"""{FINDS_ITS_WORKER}
def on_end(end):
    if not os.path.exists("{tmp_path}/killed"):
        open("{tmp_path}/killed", "w").close()
        os.kill(WORKER, 9)
"""
    seats = bot(script), bot()
    with LocalExecutor(LAUNCHING, jobs=1) as executor:
        results = results_of(executor, [job(*seats, number=number) for number in range(3)])
    assert (tmp_path / "killed").exists()
    assert [(result.number, result.faults) for result in results] == [(0, ()), (1, ()), (2, ())]


@needs_proc
def test_a_worker_that_dies_twice_is_the_machines_failure_and_others_play_on():
    with LocalExecutor(LAUNCHING, jobs=1) as executor:
        executor.submit([job(bot(f"{FINDS_ITS_WORKER}os.kill(WORKER, 9)"), bot())])
        with pytest.raises(MachineError, match="killed by SIGKILL"):
            eventually(lambda: executor.collect(1))
        assert not results_of(executor, [job(bot(), bot())])[0].faults


def test_a_cache_that_cannot_be_written_is_the_machines_failure(tmp_path, monkeypatch):
    monkeypatch.setenv("REFEREE_CACHE", str(tmp_path))
    seats = bot(), bot()
    (tmp_path / "builds").write_text("a file where a folder should be")
    with LocalExecutor(LAUNCHING, jobs=1) as executor:
        with pytest.raises(MachineError, match="REFEREE_CACHE"):
            executor.prepare(seats)
        with pytest.raises(MachineError, match="REFEREE_CACHE"):
            results_of(executor, [job(*seats)])


def test_closing_mid_match_leaves_nothing_running(tmp_path):
    before = descendants()
    with LocalExecutor(LAUNCHING, jobs=1) as executor:
        for _ in range(2):
            executor.submit([job(stalling(tmp_path), bot())])
        eventually((tmp_path / "stalled").exists)
        started = descendants() - before
        executor.close()
    assert len(started) == 6
    eventually(lambda: not alive(started))
    with pytest.raises(MachineError, match="stopped"):
        executor.submit([])


COORDINATOR = """
import pickle, signal, sys
from referee.arena.workers import LocalExecutor

signal.signal(signal.SIGINT, lambda *_: print("interrupted", flush=True))
hosting, batch = pickle.load(sys.stdin.buffer)
executor = LocalExecutor(hosting, jobs=2)
executor.submit(batch)
executor.collect(600)
"""


@both_transports
def test_workers_ignore_ctrl_c_and_end_with_a_killed_coordinator(transport, tmp_path):
    batch = [job(stalling(tmp_path, transport), bot())]
    (tmp_path / "random.py").write_text("raise SystemExit('the working folder was on the path')")
    with subprocess.Popen(
        [sys.executable, "-P", "-c", COORDINATOR],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        cwd=tmp_path,
        start_new_session=True,
    ) as coordinator:
        try:
            coordinator.stdin.write(pickle.dumps((LAUNCHING, batch)))
            coordinator.stdin.flush()
            eventually((tmp_path / "stalled").exists)
            started = psutil.Process(coordinator.pid).children(recursive=True)
            os.killpg(coordinator.pid, signal.SIGINT)
            assert coordinator.stdout.readline() == b"interrupted\n"
            assert alive(started) == started
        finally:
            coordinator.kill()
        assert coordinator.communicate(timeout=PATIENCE) == (b"", b"")
    eventually(lambda: not alive(started))


@pytest.mark.slow
@needs_proc
@both_transports
@pytest.mark.parametrize("bot_too", [False, True])
def test_a_referee_stopped_for_three_seconds_times_nobody_out(transport, bot_too, tmp_path):
    script = f"""{FINDS_ITS_WORKER}
def on_turn(turn):
    if turn["id"] == 3:
        time.sleep(0.02)
        os.kill(WORKER, 19)
        open("{tmp_path}/stopped", "w").close()
        if {bot_too}:
            os.kill(os.getpid(), 19)
    answer(turn)
"""
    before = descendants()
    with LocalExecutor(LAUNCHING, jobs=1) as executor:
        executor.submit([job(bot(script, transport), bot(), move_ms=1000)])
        eventually((tmp_path / "stopped").exists)
        time.sleep(3)
        for process in sorted(descendants() - before, key=psutil.Process.create_time)[::-1]:
            process.resume()
        ((result,),) = eventually(lambda: executor.collect(1))
    assert not result.faults


@pytest.mark.slow
@both_transports
def test_far_more_jobs_than_cores_cause_no_timeouts(transport):
    require_fair_clock()
    seats = [bot("def on_turn(turn): burn(0.03); answer(turn)", transport) for _ in range(2)]
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        with LocalExecutor(LAUNCHING, jobs=8) as executor:
            short = {"options": {"deck_size": 25}, "move_ms": 100}
            batches = [[job(*seats, number=number, **short)] for number in range(8)]
            results = results_of(executor, *batches)
    finally:
        os.sched_setaffinity(0, cores)
    assert [result.faults for result in results] == [()] * 8


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        (
            "3:cpuset:/\n2:cpu,cpuacct:/docker/1",
            {
                "cpu,cpuacct/cpu.cfs_quota_us": "50000\n",
                "cpu,cpuacct/cpu.cfs_period_us": "100000\n",
            },
            1,
        ),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
    ],
)
def test_a_control_groups_quota_limits_the_cores(membership, files, cores, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    for name, text in {"../../../proc/self/cgroup": membership, **files}.items():
        path = (tmp_path / "sys/fs/cgroup" / name).resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    assert available_cores(tmp_path) == cores


def test_large_tables_get_fewer_jobs_but_always_one():
    assert default_jobs(2) == available_cores() >= default_jobs(8) >= 1


@both_transports
def test_after_a_whole_run_a_parked_bot_finishes_its_last_end(transport, tmp_path):
    wait = f"while not os.path.exists('{tmp_path}/go'): time.sleep(0.01)"
    work = f"time.sleep(1.5); open('{tmp_path}/saved', 'w')"  # longer than `close` allows
    entrant = bot(
        f"def on_start(start): log(os.getpid())\ndef on_end(end):\n    {wait}\n    {work}",
        transport,
    )
    with LocalExecutor(LAUNCHING, jobs=1) as executor:
        (result,) = results_of(executor, [job(entrant, game="gridsy", options={"size": 3})])
        process = psutil.Process(int(log_of(result)))
        eventually(lambda: process.status() == psutil.STATUS_STOPPED)
        (tmp_path / "go").touch()
        executor.finish()
        assert not alive([process])
    assert (tmp_path / "saved").exists()


def test_a_bot_that_never_exits_does_not_hold_up_the_end_of_a_run():
    entrant = bot("def on_start(start): log(os.getpid())\ndef on_end(end): burn(600)")
    with LocalExecutor(LAUNCHING, jobs=1) as executor:
        (result,) = results_of(executor, [job(entrant, game="gridsy", options={"size": 3})])
        process = psutil.Process(int(log_of(result)))
        executor.finish()
    eventually(lambda: not alive([process]))

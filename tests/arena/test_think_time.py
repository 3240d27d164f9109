"""What a bot is charged for, and what it is not."""

import contextlib
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import msgspec
import pytest

from referee.arena import cpu_time, session, think_time
from referee.arena.arena import Arena
from referee.arena.session import TimedAction
from referee.arena.think_time import FairMeter
from tests.arena.hosting import (
    GUEST,
    LAUNCHING,
    PATIENT_MS,
    FirstLegal,
    bot,
    both_transports,
    grpc_in_the_slow_tests,
    job,
    log_of,
    only_fault,
    opening,
    play,
    require_fair_clock,
)
from tests.bots.process.running import working_sandbox
from tests.support import eventually

MS = 10**6

# Ways to compute for 100 ms while the referee is not waiting.
WORK = {
    "itself": "burn(0.1)",
    "thread": "worker = threading.Thread(target=burn, args=[0.1]); worker.start(); worker.join()",
    "ended child": "subprocess.run([*BURNER, 'exit'])",
    "living child": "subprocess.Popen([*BURNER, 'stay'], stdout=-1).stdout.read(1)",
    "orphan": "subprocess.run(['sh', '-c', '\"$@\" &', 'sh', *BURNER, 'stay'], stdout=PIPE[1]);"
    " os.read(PIPE[0], 1)",
}
BURNER = """
PIPE = os.pipe()
BURNER = [sys.executable, "-S", "-c", '''
import os, sys, time
while time.process_time() < 0.1: pass
if sys.argv[1] == "stay": os.write(1, b"!"); time.sleep(600)
''']
"""


@pytest.fixture(autouse=True)
def fair_clock():
    require_fair_clock()


@contextlib.contextmanager
def seated(entrant, move_ms=PATIENT_MS):
    """The bot, and a function that gives it its next turn and returns what comes of it."""
    start, turn = opening(move_ms)
    with Arena(LAUNCHING) as arena, arena.alone(entrant) as player:
        player.start(start)

        def next_turn(meanwhile=lambda: None):
            player.ask(msgspec.structs.replace(turn, id=player.turn + 1))
            meanwhile()
            return player.answer()

        yield player, next_turn


@contextlib.contextmanager
def sharing_one_core(rivals):
    """This thread, and all that it starts, with that many processes that never rest."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    spin = [sys.executable, "-S", "-c", "import time\nwhile time.process_time() < 60: pass"]
    with contextlib.ExitStack() as stack:
        stack.callback(os.sched_setaffinity, 0, cores)
        for _ in range(rivals):
            stack.callback(stack.enter_context(subprocess.Popen(spin, start_new_session=True)).kill)
        yield


@both_transports
def test_computing_is_charged_and_the_bot_is_told(transport):
    script = """
    def on_turn(turn):
        log(turn.get("last_think_us", 0))
        burn(0.02)
        answer(turn)
    """
    result = play(bot(script, transport), GUEST)
    told, report = [int(line) for line in log_of(result).split()], result.seats[0]
    assert told[0] == 0
    assert min(told[1:]) > 9000  # a kernel tick of it may move to the next action
    assert 0 < report.think_us - sum(told) <= report.slowest_us


@grpc_in_the_slow_tests
def test_sleeping_is_charged(transport):
    """All of it, but for what the kernel says that the bot or the referee spent in a queue."""

    def queued_us(pid):
        files = Path(f"/proc/{pid}/task").glob("*/schedstat")
        return sum(int(file.read_text().split()[1]) for file in files) // 1000

    script = "log(os.getpid())\ndef on_turn(turn): time.sleep(0.1); answer(turn)"
    with seated(bot(script, transport)) as (player, next_turn):
        pids = int(player.take_log()[0].text), os.getpid()
        next_turn()  # which also settles the waits of its start-up
        before = sum(map(queued_us, pids))
        charged = sum(next_turn().think_us for _ in range(5))
        queued = sum(map(queued_us, pids)) - before
    assert 400_000 - queued < charged < 1_000_000


@pytest.mark.parametrize("sandboxed", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize("how", WORK)
def test_work_between_turns_is_charged_to_the_next_action(how, sandboxed):
    if sandboxed:
        working_sandbox()
    script = f"""{BURNER}
def on_turn(turn):
    answer(turn)
    if turn["id"] == 1:
        {WORK[how]}
        log("done")
"""
    with seated(bot(script, sandboxed=sandboxed)) as (player, next_turn):
        first = next_turn()
        eventually(player.take_log)
        player.turn = 1
        # Ended children are counted in hundredths of a second, rounded down twice.
        assert first.think_us + next_turn().think_us >= 78_000
        assert next_turn().think_us < 78_000


def test_children_are_found_when_process_ids_have_run_far_ahead(monkeypatch):
    monkeypatch.setattr(cpu_time, "_NEW_IDS_TRIED", 0)
    test_work_between_turns_is_charged_to_the_next_action("orphan", sandboxed=False)


def test_a_child_that_nobody_waits_for_is_charged():
    script = f"""{BURNER}
import signal
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
def on_turn(turn):
    child = subprocess.Popen([*BURNER, "stay"], stdout=-1)
    child.stdout.read(1)
    answer(turn)
    child.kill()
"""
    with seated(bot(script)) as (_, next_turn):
        assert sum(next_turn().think_us for _ in range(3)) > 200_000


def test_processes_that_work_side_by_side_are_all_charged():
    script = f"""{BURNER}
def on_turn(turn):
    for child in [subprocess.Popen([*BURNER, "stay"], stdout=-1) for _ in range(3)]:
        child.stdout.read(1)
    answer(turn)
"""
    with seated(bot(script)) as (_, next_turn):
        assert next_turn().think_us > 280_000


def test_work_between_matches_is_charged_too(tmp_path):
    entrant = bot(f"def on_end(end): burn(0.3); open('{tmp_path}/done', 'w').close()")
    with Arena(LAUNCHING) as arena:
        arena.play(job(entrant, GUEST), {GUEST.id: FirstLegal()})
        eventually((tmp_path / "done").exists)
        second = arena.play(job(entrant, GUEST), {GUEST.id: FirstLegal()})
    assert second.seats[0].slowest_us > 100_000


def test_a_bot_that_spins_times_out():
    fault = only_fault(bot("def on_turn(turn): burn(600)"), move_ms=100)
    assert (fault.kind, fault.detail.startswith("no answer in 100 ms.")) == ("timeout", True)


def test_an_answer_that_came_too_late_is_a_timeout_though_nobody_was_looking(tmp_path):
    script = f"def on_turn(turn): burn(0.1); answer(turn); open('{tmp_path}/sent', 'w').close()"
    with seated(bot(script), move_ms=50) as (_, next_turn):
        failure = next_turn(meanwhile=lambda: eventually((tmp_path / "sent").exists))
    assert (failure.kind, "its answer took" in failure.detail) == ("timeout", True)


def test_the_backstop_ends_a_bot_that_the_meter_never_would(monkeypatch):
    monkeypatch.setattr(session, "backstop_ms", lambda limit_ms: limit_ms // 10)
    fault = only_fault(bot("def on_turn(turn): hang()"), move_ms=3000)
    assert (fault.kind, "of wall time" in fault.detail) == ("timeout", True)


@both_transports
def test_the_referees_own_delay_is_not_charged(transport):
    with seated(bot("", transport), move_ms=250) as (_, next_turn):
        assert isinstance(next_turn(meanwhile=lambda: time.sleep(0.5)), TimedAction)


@pytest.mark.slow
@both_transports
@pytest.mark.parametrize("sandboxed", [False, True])
def test_waiting_for_a_core_is_not_charged(transport, sandboxed):
    if sandboxed:
        working_sandbox()
    entrant = bot("def on_turn(turn): burn(0.05); answer(turn)", transport, sandboxed=sandboxed)
    with sharing_one_core(rivals=5), seated(entrant, move_ms=100) as (_, next_turn):
        began = time.monotonic()
        replies = [next_turn() for _ in range(8)]
        assert time.monotonic() - began > 8 * 0.1, "by the wall clock, every answer was late"
    assert all(isinstance(reply, TimedAction) for reply in replies), replies


@pytest.mark.slow
def test_a_helper_process_that_waits_for_a_core_is_not_charged_for_it():
    script = f"""{BURNER}
def on_turn(turn):
    subprocess.Popen([*BURNER, "stay"], stdout=-1).stdout.read(1)
    answer(turn)
"""
    with sharing_one_core(rivals=5), seated(bot(script), move_ms=250) as (_, next_turn):
        assert all(isinstance(next_turn(), TimedAction) for _ in range(4))


@pytest.mark.slow
def test_a_thread_that_lives_for_one_move_is_not_charged_for_its_waits():
    script = """
    def on_turn(turn):
        worker = threading.Thread(target=burn, args=[0.002])
        worker.start()
        worker.join()
        answer(turn)
    """
    with sharing_one_core(rivals=5), seated(bot(script)) as (_, next_turn):
        charges = sorted(next_turn().think_us for _ in range(50))
    assert 1000 < charges[40] < 6000


@pytest.fixture
def tree(monkeypatch):
    """In place of a bot's processes, with their counters in nanoseconds."""
    tree = SimpleNamespace(cpu=0, queued=0, unticked=0, wants_a_core=lambda: False)
    tree.read = lambda: (tree.cpu, tree.queued)
    monkeypatch.setattr(cpu_time, "ProcessTree", lambda _supervisor: tree)
    return tree


@pytest.fixture
def steal(tmp_path, monkeypatch):
    """Has the kernel report a pause of each of four cores, in milliseconds."""
    totals = [500, 700, 600, 800]

    def steal(*pauses):
        for core, ms in enumerate(pauses):
            totals[core] += ms // 10
        rows = {"cpu ": sum(totals)} | {f"cpu{core}": total for core, total in enumerate(totals)}
        lines = [f"{core} 1 2 3 4 5 6 7 {ticks} 0 0\n" for core, ticks in rows.items()]
        think_time.STAT.write_text("".join(lines) + "intr 1 2 3 4 5 6 7 8 9\n")

    monkeypatch.setattr(think_time, "STAT", tmp_path / "stat")
    monkeypatch.setattr(think_time, "_FRESH_SECONDS", 1e-9)
    steal()
    return steal


def spend(tree, cpu=0, unticked=0, queued=0):
    tree.cpu += cpu * MS
    tree.unticked += unticked * MS
    tree.queued += queued * MS


# In milliseconds: CPU time, the part of it that the timer missed, waits for a core, silence, the
# cores' pauses, and the right charge. The first four follow readings from a crowded machine.
MOVES = {
    "a pause looked like sleep": (20, 0, 241, 361, (100, 0), 20),
    "a pause looked like work": (121, 101, 292, 413, (0, 100), 20),
    "a pause looked like both": (70, 46, 200, 320, (0, 100), 24),
    "a pause looked like the whole of a quick move": (86, 86, 40, 116, (100, 0), 0),
    "the kernel rounded a pause down": (20, 0, 0, 129, (100, 0), 20),
    "paused on one core and then on another": (20, 0, 0, 170, (50, 100), 20),
    "work while another core was paused": (120, 0, 0, 120, (100, 0), 120),
    "the timer missed a little by chance": (20, 8, 0, 20, (100, 0), 20),
    "work that dodged the timer": (120, 120, 0, 120, (), 120),
    "work that dodged the timer, and a short pause": (120, 120, 0, 120, (10, 0), 100),
    "sleep": (0, 0, 0, 90, (), 90),
    "sleep beyond the pause": (0, 0, 0, 90, (30, 0), 50),
    "sleep while every core lost a little": (0, 0, 0, 90, (10, 10, 10, 10), 50),
}


@pytest.mark.parametrize("move", MOVES)
def test_a_hosts_pause_is_not_charged_and_excuses_nothing_else(tree, steal, move):
    *counters, silent, pauses, charge = MOVES[move]
    meter = FairMeter(supervisor=1)
    meter.note_turn()
    spend(tree, *counters)
    steal(*pauses)
    assert meter.charge(silent * MS) == charge * MS
    meter.note_turn()
    spend(tree, cpu=30)
    assert meter.charge(30 * MS) == 30 * MS, "and the next move is charged in full"


def test_a_pause_excuses_one_turn_though_readings_are_kept(tree, steal, monkeypatch):
    monkeypatch.setattr(think_time, "_FRESH_SECONDS", 1e9)
    meter = FairMeter(supervisor=1)
    steal(100)
    assert meter.charge(100 * MS) == 0
    meter.note_turn()
    assert meter.charge(100 * MS) == 100 * MS


@pytest.mark.parametrize("waits_long", [False, True])
def test_a_pause_between_turns_excuses_what_looked_like_work_but_no_sleep(tree, steal, waits_long):
    meter = FairMeter(supervisor=1)
    spend(tree, cpu=80, unticked=80)
    steal(100)
    if waits_long:
        meter.excuse_idling()
    meter.note_turn()
    assert meter.charge(30 * MS) == 30 * MS


def test_no_timeout_is_called_during_a_pause_which_the_kernel_has_yet_to_report(tree, steal):
    meter, limit = FairMeter(supervisor=1), 40 * MS
    spend(tree, cpu=110, unticked=90)
    assert not meter.is_over(120 * MS, limit)
    steal(100)
    assert not meter.is_over(300 * MS, limit)
    assert meter.is_over(400 * MS, limit), "it has slept since"
    spend(tree, cpu=30)
    assert meter.is_over(150 * MS, limit), "it has worked since"


def test_pauses_change_no_charge_by_more_than_the_kernel_can_tell(tree, steal):
    chance, meter, surplus = random.Random(1), FairMeter(supervisor=1), 0
    for _ in range(500):
        work, pause = chance.randrange(200), chance.choice([0, 10, 50, 100])
        hit = chance.choice([0, pause])
        as_work, queued = chance.randint(0, hit), chance.randrange(300)
        meter.note_turn()
        spend(tree, work + as_work, as_work, queued)
        steal(*[0] * chance.randrange(4), pause)
        error = meter.charge((work + hit + queued) * MS) - work * MS
        surplus += error
        assert abs(error) <= 10 * MS
        assert surplus >= 0, "all work is paid for"


def test_the_timer_sees_a_real_process_work():
    """If that clock stood still, all work would pass for a pause."""
    code = "import time\nwhile time.process_time() < 0.4: pass\nprint(flush=True); input()"
    tree = cpu_time.ProcessTree(os.getpid())
    cpu_before, unticked_before = tree.read()[0], tree.unticked
    with subprocess.Popen([sys.executable, "-S", "-c", code], stdin=-1, stdout=-1) as child:
        child.stdout.readline()
        cpu = tree.read()[0] - cpu_before
        child.communicate(b"\n")
    tree.close()
    assert 0 != tree.unticked - unticked_before < cpu


def test_a_pause_earns_no_allowance_for_idling(tree):
    meter = FairMeter(supervisor=1)
    meter._charged_at -= 100 * 10**9
    tree.cpu += 10**9
    meter.note_pause()
    meter.excuse_idling()
    assert meter.charge(0) > 0.9 * 10**9


def test_idling_is_written_off_only_up_to_a_small_share_of_the_time(tree):
    for used_in_100_seconds, charged in [(1, 0), (50, 48)]:
        meter = FairMeter(supervisor=1)
        meter.charge(0)
        meter._charged_at -= 100 * 10**9
        tree.cpu += used_in_100_seconds * 10**9
        meter.excuse_idling()
        assert meter.charge(0) / 10**9 == pytest.approx(charged, abs=0.5)

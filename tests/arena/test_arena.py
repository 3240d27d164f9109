"""Whole matches, the processes kept between them, and seats that are not processes."""

import errno
import os
import subprocess
import sys
from types import SimpleNamespace

import msgspec
import psutil
import pytest

from referee.arena import bot_pool, cpu_time, pipes, session
from referee.arena.arena import Arena
from referee.arena.attach import AttachedBot
from referee.arena.session import TimedAction
from referee.arena.think_time import describe_clock
from referee.bots.errors import BuildError
from referee.errors import MachineError
from referee.games.registry import TIC_GAMES
from referee.games.tic.cards import DECK
from referee.match import replay_file
from referee.match.live import Failure
from referee.match.messages import End, Start
from referee.seeds import Seed
from tests.arena.hosting import (
    GUEST,
    LAUNCHING,
    FirstLegal,
    against_guest,
    bot,
    both_transports,
    descendants,
    job,
    log_of,
    only_fault,
    opening,
    play,
    program,
    source,
)
from tests.bots.process.running import alive
from tests.support import eventually

TELLS_ITS_PID = "def on_start(start): log(os.getpid())"


@pytest.mark.slow
def test_a_match_is_the_same_over_either_transport_and_with_no_processes():
    hosted = (bot(transport="json"), bot(transport="grpc"))
    guests = {entrant.id: FirstLegal() for entrant in hosted}
    with Arena(LAUNCHING) as arena:
        for game in TIC_GAMES:
            for seats in hosted, hosted[::-1]:
                options = {"size": 3} if game == "gridsy" else None
                match = job(*seats, game=game, options=options)
                played, expected = arena.play(match), arena.play(match, guests)
                assert not played.faults
                assert (played.result, played.steps) == (expected.result, expected.steps)
                assert [seat.moves for seat in played.seats] == [s.moves for s in expected.seats]
                assert all(0 < seat.slowest_us <= seat.think_us for seat in played.seats)


def test_a_process_serves_one_entrant_in_one_slot():
    first = bot(TELLS_ITS_PID)
    twin = msgspec.structs.replace(first, id=-1)
    edited = msgspec.structs.replace(bot(f"{TELLS_ITS_PID}\n# edited"), id=first.id)
    with Arena(LAUNCHING) as arena:
        seatings = [(first, 0), (first, 1), (twin, 0), (first, 0), (first, 1), (edited, 0)]
        pids = [log_of(against_guest(arena, entrant, process_slot=n)) for entrant, n in seatings]
    assert pids[:2] == pids[3:5]
    assert len(set(pids)) == 4


def test_a_process_that_has_only_said_hello_serves_whichever_slot_plays_first():
    entrant = bot(TELLS_ITS_PID)
    with Arena(LAUNCHING) as arena:
        arena.prepare(entrant)
        running = {each.pid for each in psutil.Process().children(recursive=True)}
        pids = [int(log_of(against_guest(arena, entrant, process_slot=n))) for n in (1, 0, 2)]
    assert [pid in running for pid in pids] == [True, False, False]
    assert len(set(pids)) == 3


def test_the_longest_unused_process_makes_room(monkeypatch):
    monkeypatch.setattr(bot_pool, "KEPT_PROCESSES", 2)
    a, b, c = [bot(TELLS_ITS_PID) for _ in range(3)]
    with Arena(LAUNCHING) as arena:
        pids = [int(log_of(against_guest(arena, entrant))) for entrant in (a, b, a, c)]
        assert arena.held == {(a.id, 0), (c.id, 0)}
        assert [psutil.pid_exists(pid) for pid in pids] == [True, False, True, True]
        assert not arena.play(job(a, b, c)).faults
        assert len(arena.held) == 3


def test_a_process_that_the_job_asks_to_keep_is_the_last_to_make_room(monkeypatch):
    monkeypatch.setattr(bot_pool, "KEPT_PROCESSES", 2)
    a, b, c = bot(), bot(), bot()
    with Arena(LAUNCHING) as arena:
        for entrant in a, b, c:
            against_guest(arena, entrant, keep=frozenset([a.id]))
        assert arena.held == {(a.id, 0), (c.id, 0)}


def test_entrants_that_come_and_go_leave_no_descriptors_or_processes(monkeypatch):
    monkeypatch.setattr(bot_pool, "KEPT_PROCESSES", 1)
    counts = set()
    with Arena(LAUNCHING) as arena:
        for number in range(4):
            against_guest(arena, bot("def on_turn(turn): os._exit(1)"))
            arena.prepare(program("exit(1)"))
            against_guest(arena, bot(), number=number)
            counts.add((psutil.Process().num_fds(), len(descendants())))
    assert len(counts) == 1


def test_the_process_that_was_tried_out_plays_the_first_match():
    entrant = bot()
    with Arena(LAUNCHING) as arena:
        for _ in range(2):
            arena.prepare(entrant)
        tried = descendants()
        assert arena.held == {(entrant.id, 0)}
        assert not against_guest(arena, entrant).faults
        assert descendants() == tried


def test_a_process_that_died_between_matches_is_replaced_without_a_fault():
    entrant = bot(TELLS_ITS_PID)
    with Arena(LAUNCHING) as arena:
        process = psutil.Process(int(log_of(against_guest(arena, entrant))))
        supervisor = process.parent()
        process.kill()
        eventually(lambda: not alive([process, supervisor]))
        assert not against_guest(arena, entrant).faults


@both_transports
def test_a_kit_bot_exits_by_itself_when_it_is_dismissed(transport, tmp_path, monkeypatch):
    monkeypatch.setattr("referee.arena.bot_process._DISMISSED_SECONDS", 120)
    code = f"""
    from referee.kit import run
    run(lambda turn: turn.legal[0], transport="{transport}")
    open("{tmp_path}/saved", "w").close()
    """
    assert not play(program(code), GUEST).faults
    assert (tmp_path / "saved").exists()


def test_a_seat_that_forfeits_is_not_started():
    entrant = bot()
    with Arena(LAUNCHING) as arena:
        result = against_guest(arena, entrant, forfeits={0: Failure("timeout", "forfeited")})
        assert not arena.held
    assert [(fault.kind, fault.detail) for fault in result.faults] == [("timeout", "forfeited")]
    assert result.result.ranks == (2, 1)


def test_par_is_that_of_the_deal_whatever_the_seat_does():
    solo = {"game": "gridsy", "options": {"size": 3}, "number": 1}
    played = play(GUEST, wants_par=True, **solo)
    forfeited = play(GUEST, wants_par=True, forfeits={0: Failure("crash", "")}, **solo)
    assert played.par is not None
    assert played.par == forfeited.par
    assert play(GUEST, **solo).par is None


def test_a_bots_seed_does_not_give_the_deal():
    result = play(bot("def on_start(start): log(start['seed'])"), GUEST)
    seed = int(log_of(result))
    header = msgspec.json.decode(replay_file.decompress(result.replay).splitlines()[0])["header"]
    assert job(GUEST, GUEST).deal.shuffled(DECK, "deck") == header["deck"]
    for guess in str(seed).encode(), b"%x" % seed, seed.to_bytes(4), seed.to_bytes(16):
        assert Seed(guess).shuffled(DECK, "deck")[:20] != header["deck"][:20]


def test_running_out_of_descriptors_is_the_machines_failure_wherever_it_strikes():
    resource = pytest.importorskip("resource")
    entrant, limits = bot(), resource.getrlimit(resource.RLIMIT_NOFILE)
    refusals = 0
    with Arena(LAUNCHING) as arena:
        with arena.alone(entrant):  # so that it is built
            pass
        before = (psutil.Process().num_fds(), descendants())
        for limit in range(before[0], 10_000):
            resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limits[1]))
            try:
                assert not against_guest(arena, entrant).faults
                break
            except MachineError as error:
                assert "Too many open files" in str(error)
                refusals += 1
            finally:
                resource.setrlimit(resource.RLIMIT_NOFILE, limits)
            assert (psutil.Process().num_fds(), descendants()) == before
    assert refusals > 5


@pytest.mark.parametrize(
    ("number", "ending"),
    [
        (errno.EMFILE, "Raise the limit that `ulimit -n` shows."),
        (errno.ENOSPC, "Free some room on that disk, or set TMPDIR to another."),
        (errno.EROFS, "Read-only file system (/scratch)."),
    ],
)
def test_a_failure_of_the_machine_gets_advice_only_where_it_fits(number, ending, monkeypatch):
    def fail(**_):
        raise OSError(number, os.strerror(number), "/scratch")

    monkeypatch.setattr(session, "tempfile", SimpleNamespace(gettempdir=str, mkdtemp=fail))
    with pytest.raises(MachineError) as raised:
        play(bot(), GUEST)
    assert str(raised.value).endswith(ending)


def test_a_guest_hears_the_whole_match_and_can_fail():
    class Resigns(FirstLegal):
        def answer(self):
            return Failure("crash", "resigned") if self.heard[-1].id == 2 else super().answer()

    guest = Resigns()
    with Arena(LAUNCHING) as arena:
        result = arena.play(job(GUEST, bot()), {GUEST.id: guest})
    assert [fault.detail for fault in result.faults] == ["resigned"]
    start, first, second, end = guest.heard
    assert (type(start), first.id, second.id, type(end)) == (Start, 1, 2, End)


def test_one_bot_can_be_fed_turns_with_no_table():
    start, turn = opening()
    script = "def on_turn(turn): log('saw', turn['id']); answer(turn)"
    with Arena(LAUNCHING) as arena, arena.alone(bot(script)) as player:
        player.start(start)
        player.ask(turn)
        reply = player.answer()
        assert isinstance(reply, TimedAction)
        assert reply.action == turn.legal[0]
        assert [(chunk.turn, chunk.text) for chunk in player.take_log()] == [(1, "saw 1\n")]


def test_a_bot_that_cannot_start_cannot_be_fed():
    with Arena(LAUNCHING) as arena, pytest.raises(BuildError, match="exit status 3"):
        arena.alone(program("exit(3)")).__enter__()


def test_an_attached_bot_has_no_deadline_and_may_attach_again_after_a_crash():
    crashes = "def on_turn(turn): os._exit(1)"
    dawdles = """
    def on_start(start): assert "move_ms" not in start
    def on_turn(turn): time.sleep(0.01); answer(turn)
    """
    with Arena(LAUNCHING) as arena, AttachedBot() as guest:
        assert guest.address.startswith("127.0.0.1:")
        env = {**os.environ, "REFEREE_ADDRESS": guest.address, "REFEREE_TOKEN": guest.token}
        solo, faults, processes = job(GUEST, game="gridsy", move_ms=1), [], []
        for script in crashes, dawdles:
            assert not guest.is_attached()
            command = [sys.executable, "-c", source(script, "grpc")]
            processes.append(subprocess.Popen(command, env=env))
            guest.await_hello()
            faults.append([fault.kind for fault in arena.play(solo, {GUEST.id: guest}).faults])
    assert faults == [["crash"], []]
    assert [process.wait(120) for process in processes] == [1, 0]


@both_transports
def test_a_system_without_linuxs_counters_or_pollable_pipes_still_hosts(transport, monkeypatch):
    monkeypatch.setattr(cpu_time, "has_counters", lambda: False)
    monkeypatch.setattr(pipes, "CAN_WAIT_ON_PIPES", False)
    monkeypatch.setattr("referee.arena.bot_process._HAS_UNIX_SOCKETS", False)
    assert "wall time" in describe_clock()
    result = play(bot("def on_turn(turn): time.sleep(0.03); answer(turn)", transport), GUEST)
    assert not result.faults
    assert result.seats[0].slowest_us > 10_000
    assert only_fault(bot("def on_turn(turn): hang()"), move_ms=100).kind == "timeout"

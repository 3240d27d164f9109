"""What bots meet in an open game: long turns, a slow game, a bank of time, and changing params."""

import msgspec
import pytest

from referee.arena.arena import Arena
from referee.arena.workers import LocalExecutor
from tests.arena.hosting import (
    GUEST,
    LAUNCHING,
    FirstLegal,
    against_guest,
    bot,
    both_transports,
    job,
    log_of,
    require_fair_clock,
)
from tests.arena.user_games import nim_job, python_nim


def with_bank(job, bank_ms):
    setting = msgspec.structs.replace(job.setting, bank_ms=bank_ms)
    return msgspec.structs.replace(job, setting=setting)


@both_transports
def test_turns_and_ends_of_a_mebibyte_arrive_even_for_a_seat_that_is_never_asked(transport):
    game = python_nim("def view(self, seat): return 'x' * 1_040_000")
    reader = bot("def on_turn(turn): log(len(str(turn)) // 10_000); answer(turn)", transport)
    with Arena(LAUNCHING) as arena:
        results = [
            arena.play(nim_job(game, GUEST, reader, stones=stones), {GUEST.id: FirstLegal()})
            for stones in (1, 1, 1, 1, 1, 1, 4)
        ]
    assert [(each.faults, each.problem) for each in results] == [((), None)] * 7
    assert log_of(results[-1], 1) == "104\n104\n"


@pytest.mark.parametrize(("bank_ms", "moves"), [(0, 0), (2500, 1)])
def test_the_bank_puts_off_the_deadline_until_it_is_spent(bank_ms, moves):
    require_fair_clock()
    slow = bot("def on_turn(turn): time.sleep(1.7 if turn['id'] == 1 else 600); answer(turn)")
    with Arena(LAUNCHING) as arena:
        match = with_bank(job(slow, GUEST, move_ms=200), bank_ms)
        result = arena.play(match, {GUEST.id: FirstLegal()})
    (fault,) = result.faults
    limit_ms = int(fault.detail.split()[3])
    assert (fault.kind, result.seats[0].moves) == ("timeout", moves)
    overtime_us = max(0, result.seats[0].think_us - 200_000)
    assert limit_ms == 200 + (bank_ms * 1000 - overtime_us) // 1000


@pytest.mark.slow
def test_a_slow_game_costs_a_bot_neither_time_nor_its_pings():
    require_fair_clock()
    keen = "Grpc.options = [('grpc.keepalive_time_ms', 200), ('grpc.keepalive_timeout_ms', 2000), "
    keen += "('grpc.http2.ping_timeout_ms', 2000), ('grpc.http2.max_pings_without_data', 0)]"
    game = python_nim("def resolve(self): time.sleep(4 * (self.stones == 3))")
    with LocalExecutor(LAUNCHING, jobs=1) as executor:
        (result,) = executor.play([nim_job(game, bot(keen, "grpc"), bot(), move_ms=2000)])
    assert (result.problem, result.faults) == (None, ())


def test_a_process_outlives_a_change_of_params_unless_a_fresh_one_is_asked_for():
    tuned = bot("def on_start(start): log(os.getpid(), start['params']['c'])")
    seen = []
    with Arena(LAUNCHING) as arena:
        for value, fresh in (("1", ()), ("2", ()), ("3", [tuned.id])):
            probe = msgspec.structs.replace(tuned, params={"c": value}, label=f"c={value}")
            seen.append(log_of(against_guest(arena, probe, fresh=frozenset(fresh))).split())
    pids, values = zip(*seen, strict=True)
    assert values == ("1", "2", "3")
    assert pids[0] == pids[1] != pids[2]

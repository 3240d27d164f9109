"""The Python kit's `run`, against the real referee."""

import subprocess
import sys

import pytest

from tests.arena.hosting import GUEST, both_transports, log_of, only_fault, play, program


def kit_bot(play_body, transport="json"):
    return program(f"""
    from referee.kit import *
    run(
        lambda turn: {play_body},
        setup=lambda: print("set up"),
        on_start=lambda start: print("seat", start.seat),
        transport="{transport}",
    )
    """)


@both_transports
def test_hooks_run_in_order_and_prints_reach_the_log(transport, monkeypatch):
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:9")
    result = play(kit_bot("print({'turn': turn.id}) or turn.legal[0]", transport), GUEST)
    assert not result.faults
    assert log_of(result).startswith("set up\nseat 0\n{'turn': 1}\n{'turn': 2}\n")


@both_transports
def test_an_exception_is_in_the_fault(transport):
    detail = only_fault(kit_bot("1 / 0", transport)).detail
    assert "exit status 1" in detail
    assert "ZeroDivisionError" in detail


def test_the_grpc_client_has_no_threads_and_adds_nothing_to_a_debug_log():
    bot = program("""
    import gc, logging, sys, threading
    logging.basicConfig(level=logging.DEBUG)
    from referee.kit import run
    facts = lambda _: print(threading.active_count(), "grpc" in sys.modules, gc.isenabled())
    run(lambda turn: turn.legal[0], on_start=facts)
    """)
    assert log_of(play(bot, GUEST)) == "1 False True\n"


def test_an_action_may_be_made_of_plain_numbers_and_lists():
    result = play(
        kit_bot("Call([*map(int, turn.view.hand)]) if turn.id < 3 else Wait()"), game="gridsy"
    )
    assert (result.faults, result.seats[0].moves) == ((), 3)


@pytest.mark.parametrize(
    ("returned", "says"),
    [("None", "Is a `return` missing?"), ("Play(35.4, 111)", "must be a whole number")],
)
def test_returning_something_that_is_no_action_is_explained(returned, says):
    assert says in only_fault(kit_bot(returned)).detail


@both_transports
def test_a_bot_run_by_hand_says_how_to_play_it(transport):
    code = f"from referee.kit import run; run(print, transport='{transport}')"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, input="")
    assert (done.returncode, "referee bot check" in done.stderr) == (1, True)

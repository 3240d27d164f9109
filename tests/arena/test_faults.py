"""What a bot can do wrong in a match, and what it can do that only looks wrong."""

import tracemalloc

import psutil
import pytest

from referee.arena import session
from referee.arena.arena import Arena
from referee.arena.pipes import LOG_LIMIT
from tests.arena.hosting import (
    GUEST,
    LAUNCHING,
    FirstLegal,
    bot,
    both_transports,
    grpc_in_the_slow_tests,
    job,
    log_of,
    only_fault,
    play,
)
from tests.bots.process.running import alive


@both_transports
def test_a_flood_on_standard_error_is_no_fault_and_its_tail_is_kept(transport):
    script = """
    def on_turn(turn):
        log("x" * 10_000_000, "after turn", turn["id"])
        answer(turn)
    """
    result = play(bot(script, transport), GUEST)
    assert not result.faults
    assert len(log_of(result)) == LOG_LIMIT
    assert log_of(result).endswith(f"x after turn {result.seats[0].moves}\n")


@both_transports
def test_debugging_text_on_standard_output_is_logged_under_its_turn(transport):
    script = """
    print("loading", {"model": 1})
    print({"a dict": "before hello"}, flush=True)
    def on_turn(turn):
        print("thinking about", turn["id"], flush=True)
        answer(turn)
    """
    result = play(bot(script, transport), GUEST)
    assert not result.faults
    first, *rest = result.seats[0].log
    assert first.turn == 0
    assert first.text == "loading {'model': 1}\n{'a dict': 'before hello'}\n"
    assert len(rest) == result.seats[0].moves > 3
    assert all(chunk.text == f"thinking about {chunk.turn}\n" for chunk in rest)


def test_after_a_hello_over_grpc_even_an_answer_on_standard_output_is_log_text():
    script = """
    def on_turn(turn):
        print('{"id": 99, "action": {"draw": {}}}', flush=True)
        answer(turn)
    """
    result = play(bot(script, "grpc"), GUEST)
    assert not result.faults
    assert '"id": 99' in log_of(result)


@pytest.mark.parametrize(
    ("transport", "text", "kind", "says"),
    [
        ("json", "x" * 100, "crash", "over the limit of 64 KiB"),
        ("json", "{" * 100, "crash", "over the limit of 64 KiB"),
        ("json", "short\n", "timeout", "no answer in 300 ms"),
        ("json", "{}\n", "crash", "neither hello nor action"),
        ("grpc", "x" * 100, "timeout", "no answer in 300 ms"),
        pytest.param("grpc", "short\n", "timeout", "no answer in 300 ms", marks=pytest.mark.slow),
    ],
    ids=lambda value: value[:8].strip(),
)
def test_endless_output_is_a_fault_and_takes_no_memory(transport, text, kind, says):
    script = f"""
    def on_turn(turn):
        while True:
            os.write(1, {text.encode()!r} * 1000)
    """
    entrant = bot(script, transport)
    tracemalloc.start()
    try:
        fault = only_fault(entrant, move_ms=300)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (fault.kind, says in fault.detail) == (kind, True), fault
    assert peak < 8_000_000
    assert len(fault.detail) < 4000


@grpc_in_the_slow_tests
def test_a_bot_that_never_reads_times_out_though_its_input_is_full(transport):
    script = """
    def hello(say=hello):
        say()
        hang()
    """
    fault = only_fault(bot(script, transport, params={"padding": "x" * 900_000}), move_ms=100)
    assert fault.kind == "timeout"


@grpc_in_the_slow_tests
def test_a_message_larger_than_any_buffer_arrives_whole(transport):
    script = """
    def on_start(start):
        log(len(start["params"]["padding"]))
    """
    result = play(bot(script, transport, params={"padding": "x" * 900_000}), GUEST)
    assert not result.faults
    assert log_of(result) == "900000\n"


def test_a_backlog_of_unread_messages_is_a_crash(monkeypatch):
    monkeypatch.setattr(session, "BACKLOG_LIMIT", 1000)
    script = """
    def hello(say=hello):
        say()
        hang()
    """
    fault = only_fault(bot(script, params={"padding": "x" * 900_000}))
    assert (fault.kind, "messages unread" in fault.detail) == ("crash", True)


@both_transports
def test_a_silent_bot_times_out_while_it_is_still_silent(transport):
    script = """
    def on_turn(turn):
        log("last words")
        hang()
    """
    fault = only_fault(bot(script, transport), move_ms=300)
    assert fault.kind == "timeout"
    summary, log = fault.detail.split("\n", 1)
    assert summary.startswith("no answer in 300 ms")
    assert "move_ms" in summary
    assert "last words" in log


@both_transports
def test_an_exit_is_a_crash_at_once_though_a_child_holds_the_pipes(transport):
    script = """
    def on_turn(turn):
        if turn["id"] == 3:
            log(subprocess.Popen(["sleep", "600"], close_fds=False).pid)
            os._exit(7)
        answer(turn)
    """
    result = play(bot(script, transport), GUEST)
    (fault,) = result.faults
    assert fault.kind == "crash"
    assert "it ended (exit status 7) during turn 3" in fault.detail
    assert "`python bot.py`" in fault.detail
    assert not psutil.pid_exists(int(log_of(result)))


@grpc_in_the_slow_tests
def test_a_crash_names_the_signal(transport):
    fault = only_fault(bot("def on_turn(turn): os.kill(os.getpid(), 9)", transport))
    assert "killed by SIGKILL" in fault.detail


def test_an_answer_that_is_followed_by_an_exit_still_counts():
    result = play(bot("def on_turn(turn): answer(turn); os._exit(0)"), GUEST)
    assert result.seats[0].moves == 1
    assert "during turn 2. A bot plays match after match" in result.faults[0].detail


@pytest.mark.slow
@pytest.mark.parametrize(
    ("transport", "close", "says"),
    [("json", "os.close(1)", "standard output"), ("grpc", "link.outbox.put(None)", "gRPC stream")],
)
def test_closing_the_stream_and_living_on_is_a_crash(transport, close, says):
    fault = only_fault(bot(f"def on_turn(turn): {close}; hang()", transport))
    assert (fault.kind, f"it closed its {says}" in fault.detail) == ("crash", True)


def play_of(card):
    return b'{"id": 1, "action": {"play": {"card": %b, "on": 111}}}\n' % card


def nested(depth):
    """Protobuf groups, of a field that the referee does not know."""
    return b"\x7b" * depth + b"\x7c" * depth


@pytest.mark.parametrize(
    ("transport", "message", "kind", "says"),
    [
        ("json", b'{"id": 1, "action": "\xff\xfe"}\n', "crash", "not UTF-8"),
        ("json", play_of(b"35.4"), "crash", "play.card must be a whole number, not 35.4"),
        ("json", play_of(b'"abc"'), "crash", "play.card must be a whole number, not 'abc'"),
        ("json", play_of(b"9" * 30), "crash", "must fit 32 bits"),
        ("json", play_of(b"-354"), "illegal", "-354"),
        ("json", b'{"id": 1, "action": {"wait": {}, "draw": {}}}\n', "crash", "2 actions"),
        ("json", b'{"id": 1, "action": ' + b"[" * 30_000 + b"\n", "crash", "nested too deeply"),
        ("json", b'{"hello": {}}\n', "crash", "hello twice"),
        ("grpc", b"\x10\x01\x1a\x06\x3a\x04\x12\x02\xff\xfe", "crash", "not UTF-8"),
        ("grpc", b"\x10\x01\x1a\x08\x0a\x06\x08\xff\xff\xff\xff\x07", "illegal", "2147483647"),
        ("grpc", b"\x10\x01\x1a\x04\x42\x00\x2a\x00", "crash", "2 actions"),
        ("grpc", nested(10_000), "crash", "nested too deeply"),
        ("grpc", b"\x10\x01\x1a\x00", "crash", "empty or of an unknown kind"),
        ("grpc", b"x" * 65_537, "crash", "65,537 bytes is over the limit of 64 KiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_answer_is_a_fault_that_says_what_is_wrong(transport, message, kind, says):
    fault = only_fault(bot(f"def on_turn(turn): link.send_bytes({message!r})", transport))
    assert (fault.kind, says in fault.detail) == (kind, True), fault


@grpc_in_the_slow_tests
@pytest.mark.parametrize(
    ("send", "moves", "says"),
    [
        ("answer(turn); answer(turn)", 3, "it answered turn 3 twice"),
        ("answer({**turn, 'id': 1})", 2, "the old turn 1, a stale id, during turn 3"),
        ("answer({**turn, 'id': 0})", 2, "it answered turn 3 with no id"),
        ("answer({**turn, 'id': 4})", 2, "it answered turn 3 with id 4"),
    ],
)
def test_a_stray_answer_is_a_fault_and_never_the_next_move(transport, send, moves, says):
    script = f"""
    def on_turn(turn):
        if turn["id"] == 3:
            {send}
        else:
            answer(turn)
    """
    result = play(bot(script, transport), GUEST)
    (fault,) = result.faults
    assert (fault.kind, says in fault.detail) == ("crash", True), fault
    assert result.seats[0].moves == moves


@pytest.mark.parametrize(
    ("write", "says"),
    [
        ("print(json.dumps(reply))", "flush standard output"),
        ("print(json.dumps(reply), end='', flush=True)", "Its last line has no newline"),
        ("print('debug', json.dumps(reply), flush=True)", "An answer is in its log"),
    ],
)
def test_a_timeout_names_the_usual_mistake(write, says, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    script = f"""
    def on_turn(turn):
        reply = dict(id=turn["id"], action=turn["legal"][0])
        {write}
    """
    fault = only_fault(bot(script), move_ms=200)
    assert (fault.kind, says in fault.detail) == ("timeout", True), fault


def test_a_fault_cannot_drive_the_terminal():
    fault = only_fault(bot(r"def on_turn(turn): log('\x1b[2J'); os._exit(1)"))
    assert r"\x1b[2J" in fault.detail


@grpc_in_the_slow_tests
def test_no_child_outlives_the_arena_even_if_it_ignores_signals(transport):
    script = """
    import signal
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    log(os.getpid(), subprocess.Popen(["sleep", "600"], start_new_session=True).pid)
    def main(transport, play=main):
        play(transport)
        hang()
    """
    with Arena(LAUNCHING) as arena:
        result = arena.play(job(bot(script, transport), GUEST), {GUEST.id: FirstLegal()})
        processes = [psutil.Process(int(pid)) for pid in log_of(result).split()]
        assert len(alive(processes)) == 2
    assert not alive(processes)


@grpc_in_the_slow_tests
def test_the_only_seat_of_four_without_a_fault_comes_first(transport):
    result = play(
        bot("def on_turn(turn): os._exit(1)", transport),
        bot("def on_turn(turn): link.send(id=turn['id'], action={'draw': {}})", transport),
        bot("", transport),
        bot("def on_turn(turn): answer({**turn, 'id': 1})", transport),
    )
    assert (result.result.ranks, result.result.reason) == ((2, 2, 1, 2), "fault")


@grpc_in_the_slow_tests
def test_faults_in_one_tick_give_neither_seat_the_win(transport):
    quick = bot("def on_turn(turn): os._exit(1)", transport)
    slow = bot("def on_turn(turn): time.sleep(0.1); os._exit(1)", transport)
    result = play(quick, slow, clock="race")
    assert sorted(fault.seat for fault in result.faults) == [0, 1]
    assert result.result.ranks == (1, 1)


@pytest.mark.parametrize("fault", ["os._exit(1)", "link.send(id=1, action={'draw': {}})"])
def test_after_a_fault_a_bot_starts_afresh(fault):
    entrant = bot(f"def on_turn(turn): log(os.getpid()); {fault}")
    with Arena(LAUNCHING) as arena:
        results = [arena.play(job(entrant, GUEST), {GUEST.id: FirstLegal()}) for _ in range(2)]
    assert [len(result.faults) for result in results] == [1, 1]
    assert int(log_of(results[0])) != int(log_of(results[1]))

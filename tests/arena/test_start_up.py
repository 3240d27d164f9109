"""From a command to a hello: what is refused, what the author is told, and who may connect."""

import os
import tempfile
from pathlib import Path

import msgspec
import pytest

from referee.arena.arena import Arena
from referee.arena.job import LaunchOptions
from referee.errors import MachineError
from tests.arena.hosting import (
    GUEST,
    LAUNCHING,
    bot,
    both_transports,
    entrant_at,
    entrant_of,
    grpc_in_the_slow_tests,
    log_of,
    only_fault,
    play,
    program,
    require_fair_clock,
    source,
)
from tests.bots.process.running import working_sandbox


def readiness(entrant, hosting=LAUNCHING):
    with Arena(hosting) as arena:
        ready = arena.prepare(entrant)
        assert bool(arena.held) == (ready.problem is None)
    return ready


@both_transports
def test_a_bot_that_says_hello_is_ready(transport):
    entrant = bot("burn(0.05)", transport)
    ready = readiness(entrant)
    assert (ready.entrant, ready.problem) == (entrant.id, None)
    assert ready.start_up_ms >= 50


@pytest.mark.slow
@both_transports
def test_three_seconds_of_start_up_are_not_think_time(transport):
    require_fair_clock()
    script = "burn(0.5); time.sleep(2.5)"
    assert not play(bot(script, transport), GUEST, move_ms=100).faults


def test_only_a_bot_that_failed_without_a_word_is_told_to_run_its_command():
    assert "Run the command" in readiness(program("raise SystemExit(3)")).problem
    assert "Run the command" not in readiness(program("raise SystemExit('why')")).problem


def test_a_failed_import_is_reported_with_the_command_the_status_and_the_log():
    entrant = program("import no_such_module")
    for problem in readiness(entrant).problem, only_fault(entrant).detail:
        assert "it ended (exit status 1) before it said hello" in problem
        assert "`python bot.py`" in problem
        assert problem.endswith("No module named 'no_such_module'")


def test_a_command_that_does_not_exist_is_named():
    entrant = entrant_of({"bot.toml": 'run = "no-such-program bot.x"'})
    ready = readiness(entrant)
    assert "no-such-program was not found" in ready.problem
    assert ready.missing_tool == "no-such-program"


def test_a_toolchain_that_this_machine_lacks_is_never_the_bots_loss():
    with pytest.raises(MachineError, match="no-such-program was not found"):
        play(entrant_of({"bot.toml": 'run = "no-such-program bot.x"'}), GUEST)


def test_a_script_that_cannot_be_executed_is_told_the_fix():
    entrant = entrant_of({"bot.toml": 'run = "./go"', "go": "echo hello\n"})
    assert "chmod +x" in readiness(entrant).problem
    assert "chmod +x" in only_fault(entrant).detail


def test_two_bots_that_cannot_start_both_have_faults():
    result = play(program("exit(1)"), program("exit(2)"))
    assert [(fault.seat, fault.kind) for fault in result.faults] == [(0, "crash"), (1, "crash")]


@pytest.mark.parametrize(
    ("code", "says"),
    [
        ("input()", 'print {"hello": {}}'),
        ("print('{\"hello\": {}}'); time.sleep(600)", "flush standard output"),
        ("os.write(1, b'{\"hello\": {}}'); input()", "Its last line has no newline"),
        ("print({'hello': {}}); input()", "starts with { but is not JSON"),
        ("while True: os.write(1, b'{\\n' * 2000)", "starts with { but is not JSON"),
    ],
)
def test_a_missing_hello_is_told_the_fix(code, says, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    problem = readiness(program(f"import os, time\n{code}"), LaunchOptions(start_ms=500)).problem
    assert "no hello in 500 ms" in problem
    assert says in problem


def test_a_script_that_only_defines_a_bot_is_told_to_run_it():
    assert "call its run function" in readiness(program("def play(turn): pass")).problem


def test_a_hello_with_a_byte_order_mark_and_crlf_is_a_hello():
    code = r"""import os; os.write(1, b'\xef\xbb\xbf{"hello": {}}\r\n'); input()"""
    assert readiness(program(code)).problem is None


def test_a_wrong_token_is_refused():
    problem = readiness(bot("os.environ['REFEREE_TOKEN'] = 'gúess'", "grpc")).problem
    assert "wrong token" in problem
    assert "UNAUTHENTICATED" in problem


def test_a_client_may_compress_its_messages():
    script = """
    import grpc
    Grpc.compression = grpc.Compression.Gzip
    def on_turn(turn):  # with an unknown field, since grpcio compresses only what gets shorter
        request = link.messages.PlayRequest(id=turn["id"], action=turn["legal"][0])
        link.send_bytes(request.SerializeToString() + b"\\x9a\\x06\\x00" * 300)
    """
    assert not play(bot(script, "grpc"), GUEST).faults


def test_a_token_opens_one_stream_only():
    script = """
    def on_start(start):
        import grpc
        second = Grpc()
        second.send(hello={"token": os.environ["REFEREE_TOKEN"]})
        try:
            next(iter(second))
        except grpc.RpcError:
            log("refused")
    """
    result = play(bot(script, "grpc"), GUEST)
    assert not result.faults
    assert log_of(result) == "refused\n"


def test_a_token_is_no_use_to_another_bots_process(tmp_path):
    require_fair_clock()
    note, tried = tmp_path / "note", tmp_path / "tried"
    owner = f"""
    with open("{note}.new", "w") as file:
        print(os.environ["REFEREE_ADDRESS"], os.environ["REFEREE_TOKEN"], file=file)
    os.rename("{note}.new", "{note}")
    while not os.path.exists("{tried}"):
        time.sleep(0.01)
    """
    borrower = f"""
    import grpc
    while not os.path.exists("{note}"):
        time.sleep(0.01)
    address, token = open("{note}").read().split()
    borrowed = Grpc(address)
    borrowed.send(hello=dict(token=token))
    try:
        next(iter(borrowed))
    except grpc.RpcError as error:
        log(error.code().name)
    open("{tried}", "w").close()
    """
    result = play(bot(borrower), bot(owner, "grpc"))
    assert not result.faults
    assert log_of(result) == "UNAUTHENTICATED\n"


def test_a_bot_gets_an_address_and_a_token_and_nothing_else_of_the_referees(monkeypatch):
    monkeypatch.setenv("REFEREE_DB", "secret.db")
    script = "log(*sorted(name for name in os.environ if name.startswith('REFEREE_')))"
    names = set(log_of(play(bot(script), GUEST)).split())
    assert names - {"REFEREE_PROCESS"} == {"REFEREE_ADDRESS", "REFEREE_TOKEN"}


@pytest.mark.parametrize("name", ["long" * 30, "100% #1?"])
def test_grpc_works_whatever_the_temporary_folder_and_leaves_no_socket(name, tmp_path, monkeypatch):
    entrant = bot("log(os.environ['REFEREE_ADDRESS'])", "grpc")
    (tmp_path / name).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / name))
    result = play(entrant, GUEST)
    assert not result.faults
    assert not Path(log_of(result).strip().removeprefix("unix:")).parent.exists()


@grpc_in_the_slow_tests
def test_a_bot_runs_from_a_folder_with_spaces_and_accents(transport, tmp_path, monkeypatch):
    folder = tmp_path / "My Bots" / "ünï"
    folder.mkdir(parents=True)
    (folder / "bot.toml").write_text('run = "{python} bot.py"')
    (folder / "bot.py").write_text(source("log(open('bot.toml').read(3))", transport))
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    result = play(entrant_at(Path("../My Bots/ünï" + os.sep)), GUEST)
    assert (result.faults, log_of(result)) == ((), "run\n")


@both_transports
def test_a_sandboxed_bot_plays(transport):
    working_sandbox()
    entrant = bot("log(os.uname().nodename)", transport)
    result = play(msgspec.structs.replace(entrant, sandboxed=True), GUEST)
    assert (result.faults, log_of(result)) == ((), "sandbox\n")

import os
import signal
import subprocess
import sys

import psutil
import pytest

from referee.bots.process.portable import PortableProcess
from referee.bots.process.start import spawn
from referee.errors import MachineError
from tests.bots.process.running import PATIENCE, alive, first_line, outcome, python, working_sandbox
from tests.support import eventually

# Three descendants that a process group, a parent-death signal and SIGTERM would each miss.
CLINGING = """
import os, signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
settled, settle = os.pipe()
for _ in range(3):
    if not os.fork():
        os.setsid()
        if os.fork():
            os._exit(0)
        os.write(settle, b"!")
        time.sleep(600)
        os._exit(0)
    os.wait()
    os.read(settled, 1)
print("ready")
"""


@pytest.fixture(params=["plain", "sandboxed"])
def sandbox(request):
    return working_sandbox() if request.param == "sandboxed" else None


def family_of(pid):
    return [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]


def test_a_command_gets_its_folder_environment_and_input(tmp_path, sandbox):
    code = "import os; print(os.getcwd(), os.environ['WORD'], input())"
    with python(code, tmp_path, sandbox, env={"WORD": "ünï"}) as process:
        os.write(process.stdin, b"typed\n")
        assert first_line(process) == f"{tmp_path} ünï typed"


@pytest.mark.parametrize(
    ("code", "ending"),
    [
        ("pass", None),
        ("raise SystemExit(3)", "exit status 3"),
        ("import os; os.kill(os.getpid(), 9)", "killed by SIGKILL"),
    ],
)
def test_the_way_a_command_ended_is_told(tmp_path, sandbox, code, ending):
    assert outcome(code, tmp_path, sandbox) == (ending, "")


@pytest.mark.parametrize(
    ("mode", "ending"),
    [(None, "command not found"), (0o644, "not an executable file"), (0o755, "has no #! line")],
)
def test_a_command_that_cannot_be_executed_says_why(tmp_path, sandbox, mode, ending):
    if mode:
        (tmp_path / "bot").write_text("some words")
        (tmp_path / "bot").chmod(mode)
    failure, _ = spawn(["./bot"], cwd=tmp_path, env={}, sandbox=sandbox).run_to_end(PATIENCE)
    assert ending in failure


def test_a_command_is_stopped_at_its_time_limit(tmp_path):
    failure, _ = python("import time; time.sleep(600)", tmp_path).run_to_end(0.05)
    assert failure == "over the time limit of 0.05 s"


def test_only_the_end_of_long_output_is_kept_and_it_is_plain_text(tmp_path):
    _, output = outcome("print('x' * 5_000_000 + '\\x1b[2Jlast')", tmp_path)
    assert len(output) < 17_000
    assert output.endswith("x\\x1b[2Jlast")


def test_stopping_ends_every_descendant(tmp_path, sandbox):
    with python(CLINGING + "input()", tmp_path, sandbox) as process:
        assert first_line(process) == "ready"
        family = family_of(process.pid)
        assert len(family) == 5
    assert alive(family) == []


def test_an_exit_is_seen_though_children_hold_the_pipes_and_it_ends_them(tmp_path, sandbox):
    with python(CLINGING + "input(); os._exit(7)", tmp_path, sandbox) as process:
        first_line(process)
        family = family_of(process.pid)
        os.write(process.stdin, b"\n")
        assert process.wait(PATIENCE)
        assert process.exit_description() == "exit status 7"
        eventually(lambda: not alive(family))


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_nothing_outlives_a_referee_that_is_killed(tmp_path, sandbox, number):
    script = (
        "import sys, pathlib; from referee.bots.process.sandbox import Sandbox;"
        "from tests.bots.process.running import first_line, python;"
        f"bot = python({CLINGING + 'time.sleep(600)'!r}, pathlib.Path({str(tmp_path)!r}), "
        f"{'Sandbox()' if sandbox else None}); print(first_line(bot), flush=True); input()"
    )
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as referee:
        assert referee.stdout.readline() == b"ready\n"
        family = family_of(referee.pid)
        assert len(family) >= 6
        referee.send_signal(number)
        eventually(lambda: not alive(family))


def test_nothing_outlives_a_referee_that_dies_as_it_starts_the_sandbox(tmp_path):
    working_sandbox()
    script = (
        "import os, pathlib; from referee.bots.process import posix;"
        "from referee.bots.process.sandbox import Sandbox;"
        "from referee.bots.process.start import spawn;"
        # Its pipes close first: a real exit is often too slow to get there before bubblewrap.
        "posix.PosixProcess._send = lambda *_: (os.closerange(3, 256), os._exit(7));"
        "spawn(['true'], cwd=pathlib.Path.cwd(), env={}, sandbox=Sandbox())"
    )
    for _ in range(3):
        assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 7
    eventually(
        lambda: all(one.info["cwd"] != str(tmp_path) for one in psutil.process_iter(["cwd"]))
    )


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
def test_descendants_are_ended_even_with_their_supervisor_out_of_action(tmp_path, number):
    with python(CLINGING + "time.sleep(600)", tmp_path) as process:
        first_line(process)
        family = family_of(process.pid)
        family[0].send_signal(number)
    eventually(lambda: not alive(family))


def test_no_descriptor_is_left_open_or_handed_to_the_command(tmp_path, sandbox):
    code = "import os; print(sorted(os.listdir('/proc/self/fd')))"
    before = psutil.Process().num_fds()
    assert outcome(code, tmp_path, sandbox) == (None, "['0', '1', '2', '3']")  # 3 is the listing
    assert psutil.Process().num_fds() <= before


@pytest.mark.parametrize("spare", range(0, 11, 2))
def test_running_out_of_descriptors_is_the_machines_failure(tmp_path, spare):
    resource = pytest.importorskip("resource")
    outcome("pass", tmp_path)  # so that there is nothing more to import
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    before = psutil.Process().num_fds()
    resource.setrlimit(resource.RLIMIT_NOFILE, (before - 1 + spare, limits[1]))
    try:
        with pytest.raises(MachineError, match="ulimit -n"):
            python("pass", tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert psutil.Process().num_fds() <= before


def test_without_a_supervisor_a_command_still_runs_and_is_stopped_with_its_child(tmp_path):
    ended = PortableProcess([sys.executable, "-c", "print('hi'); exit(4)"], tmp_path, {})
    assert ended.run_to_end(PATIENCE) == ("exit status 4", "hi\n")
    missing = PortableProcess(["./absent"], tmp_path, {})
    assert missing.run_to_end(PATIENCE) == ("command not found", "")
    with PortableProcess(["/bin/sh", "-c", "sleep 600 & echo; wait"], tmp_path, {}) as process:
        first_line(process)
        family = family_of(process.pid)
    eventually(lambda: not alive(family))

import os
import sys

import psutil
import pytest

from referee.bots.process.portable import PortableProcess
from tests.bots.process.running import PATIENCE, alive, first_line, python, working_sandbox
from tests.support import eventually

# A child in the command's process group, and an orphan in a session of its own.
FAMILY = """
import os, time
if not os.fork():
    if not os.fork():
        os.setsid()
        if os.fork():
            os._exit(0)
    else:
        os.wait()
        print("ready")
    time.sleep(600)
while True:
    print(input())
"""

# The kernel sends its child SIGCONT twenty times a second.
WAKING = """
import ctypes, os, signal, struct, time
if os.fork():
    time.sleep(600)
libc, timer = ctypes.CDLL("librt.so.1"), ctypes.c_void_p()
event = struct.pack("Pii48x", 0, signal.SIGCONT, 0)
assert libc.timer_create(time.CLOCK_MONOTONIC, event, ctypes.byref(timer)) == 0
assert libc.timer_settime(timer, 0, struct.pack("4l", 0, 50_000_000, 0, 50_000_000), None) == 0
print("ready")
while time.process_time() < 10:
    sum(range(100_000))
"""


def stopped(processes):
    return [process.status() == psutil.STATUS_STOPPED for process in processes]


@pytest.mark.parametrize("sandboxed", [False, True])
def test_a_pause_stops_every_descendant_until_it_is_resumed(tmp_path, sandboxed):
    with python(FAMILY, tmp_path, working_sandbox() if sandboxed else None) as process:
        assert first_line(process) == "ready"
        family = psutil.Process(process.pid).children(recursive=True)
        assert len(family) == 3
        for word in ("once", "twice"):
            process.pause()
            process.pause()
            eventually(lambda: all(stopped(family)))
            os.write(process.stdin, f"{word}\n".encode())
            process.resume()
            assert not any(stopped(family))
            assert first_line(process) == word
        process.pause()
    assert alive(family) == []
    process.resume()


def test_a_sandboxed_command_that_wakes_itself_is_ended(tmp_path):
    with python(WAKING, tmp_path, working_sandbox()) as process:
        assert first_line(process) == "ready"
        process.pause()
        assert process.wait(PATIENCE)
        assert process.exit_description() == "ran while it was paused between matches"


def test_a_command_that_has_ended_can_be_paused_and_resumed(tmp_path):
    with python("raise SystemExit(3)", tmp_path) as process:
        assert process.wait(PATIENCE)
        process.pause()
        process.resume()
        assert process.exit_description() == "exit status 3"


def test_a_command_with_no_supervisor_is_paused_too(tmp_path):
    with PortableProcess([sys.executable, "-uc", "print(input())"], tmp_path, {}) as process:
        process.pause()
        eventually(lambda: all(stopped([psutil.Process(process.pid)])))
        process.resume()
        os.write(process.stdin, b"awake\n")
        assert first_line(process) == "awake"

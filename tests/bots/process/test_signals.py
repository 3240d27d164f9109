"""No signal may reach a process that is not a bot's own. `os.kill` only records them here."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from referee.bots.process import posix, sandbox
from referee.bots.process.child import ChildProcess
from referee.bots.process.start import require_sandbox
from referee.bots.process.supervisor import descendants, linux
from referee.errors import InputError
from tests.bots.process import children
from tests.bots.process.running import alive
from tests.support import eventually


@pytest.fixture
def sent(monkeypatch):
    calls = []
    monkeypatch.setattr(os, "kill", lambda target, number: calls.append((target, number)))
    monkeypatch.setattr(os, "killpg", lambda group, number: calls.append((-group, number)))
    return calls


@pytest.fixture
def child():
    """It leads a group, and exits when its input is closed."""
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as process:
        yield process


def test_nothing_is_sent_to_everyone_to_init_or_to_our_own_group(sent):
    for target in (-1, 0, 1, -os.getpgrp()):
        assert not descendants.send(target, signal.SIGKILL)
    assert descendants.send(-4242, signal.SIGSTOP)
    assert sent == [(-4242, signal.SIGSTOP)]


@pytest.mark.parametrize(("pid", "targets"), [(1, [-1, -1]), (2, []), (4242, [])])
def test_only_process_1_signals_its_whole_namespace(sent, monkeypatch, pid, targets):
    monkeypatch.setattr(os, "getpid", lambda: pid)
    sandboxed = descendants.SandboxedDescendants(4243)
    sandboxed.pause()
    sandboxed.resume()
    assert [target for target, _ in sent] == targets


def test_an_id_from_proc_is_killed_only_if_the_kernel_calls_it_our_child(sent, child):
    assert [pid for pid in (1, os.getppid(), child.pid) if descendants.kill_if_child(pid)] == [
        child.pid
    ]
    assert sent == [(-child.pid, signal.SIGKILL), (child.pid, signal.SIGKILL)]


@pytest.mark.parametrize(
    "files",
    [
        {"stat": b"1 (python) R 0 1", "status": b"Name:\tpython\n"},
        {"stat": b"%d (python) R" % os.getpid(), "status": b"Name:\tpython\nNSpid:\t7\t7\n"},
        {},
    ],
    ids=["another id", "the same id by chance", "we are not in it"],
)
def test_the_proc_of_another_namespace_names_nobody(sent, monkeypatch, files):
    env = {posix._MARK: "mark"}
    with subprocess.Popen(["/bin/cat"], stdin=subprocess.PIPE, env=env) as marked:
        assert marked.pid in linux.process_ids()
        monkeypatch.setattr(linux, "read", lambda path: files.get(path.rpartition("/")[2], b""))
        assert linux.process_ids() == []
        posix._kill_marked("mark")
    assert sent == []


def test_a_commands_group_is_signalled_before_it_is_reaped_and_never_after(
    sent, child, monkeypatch
):
    wait = os.waitpid
    monkeypatch.setattr(os, "waitpid", lambda _, options: wait(child.pid, options))
    family = descendants.Descendants(child.pid)
    child.stdin.close()
    eventually(lambda: descendants.has_ended(child.pid))
    assert (family.reap(), sent) == (0, [(-child.pid, signal.SIGKILL)])
    family.resume()
    family.end()
    assert len(sent) == 1


def test_a_workers_group_is_signalled_before_it_is_reaped_and_never_after(sent):
    worker = ChildProcess(children.evaluate)
    worker.dismiss()
    worker.reap(time.monotonic() + 120)
    assert sent == [(-worker.pid, signal.SIGKILL)]
    worker.stop()
    assert len(sent) == 1


@pytest.mark.parametrize("version", ["", "echo bubblewrap 0.8.0; exit"])
def test_a_bwrap_that_hangs_is_given_up_and_ended(tmp_path, monkeypatch, version):
    (tmp_path / "bwrap").write_text(
        f'#!/bin/sh\nif [ "$1" = --version ]; then :; {version}\nfi\n'
        f"exec {sys.executable} -c 'import time; time.sleep(300)' {tmp_path}\n"
    )
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    for module in (sandbox, posix):
        monkeypatch.setattr(module, "HUNG_SECONDS", 0.5)
    with pytest.raises(InputError, match=r"gave no .* in 0\.5 s"):
        require_sandbox()
    assert not [one for one in alive(psutil.Process().children()) if str(tmp_path) in one.cmdline()]

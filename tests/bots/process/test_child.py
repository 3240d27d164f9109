import os
import subprocess
import sys

import pytest

from referee.bots.process.child import ChildFailed, ChildProcess
from tests.bots.process.children import evaluate
from tests.support import ROOT


def value_of(expression):
    child = ChildProcess(evaluate)
    try:
        child.send(expression)
        return child.receive()
    finally:
        child.stop()


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("{}['seat']", "KeyError: 'seat' (in <string>, line 1)."),
        ("__import__('os')._exit(3)", "exit status 3."),
        ("bytes(1 << 62)", "out of memory. If the machine is short of memory, lower --jobs."),
        (
            "__import__('signal').raise_signal(9)",
            "killed by SIGKILL. If the machine is short of memory, lower --jobs.",
        ),
    ],
)
def test_a_failure_gives_its_cause_and_only_advice_that_fits(expression, cause, capfd):
    with pytest.raises(ChildFailed) as failure:
        value_of(expression)
    assert (str(failure.value), capfd.readouterr().err) == (cause, "")


def test_hashes_are_fixed_but_not_for_what_the_child_starts(monkeypatch):
    question = "hash('tic'), __import__('os').getenv('PYTHONHASHSEED')"
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    fixed, inherited = value_of(question)
    assert inherited is None
    monkeypatch.setenv("PYTHONHASHSEED", "7")
    assert value_of(question) == (fixed, "7")


@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full"])
def test_a_child_that_cannot_print_goes_on(redirection):
    if "full" in redirection and not os.access("/dev/full", os.W_OK):
        pytest.skip("there is no /dev/full")
    script = (
        "from referee.bots.process.child import ChildProcess;"
        "from tests.bots.process.children import evaluate;"
        "child = ChildProcess(evaluate); child.send('print(1, flush=True) or 42');"
        "print(child.receive()); child.stop()"
    )
    command = ["sh", "-c", f'"$@" {redirection}', "sh", sys.executable, "-c", script]
    assert subprocess.run(command, cwd=ROOT, capture_output=True).stdout == b"42\n"

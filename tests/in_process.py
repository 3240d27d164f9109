"""The command line in the tests' own process, with what a process of its own would give it."""

import logging
import os
import signal
import sys
import tempfile
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path
from subprocess import CompletedProcess
from unittest.mock import patch

import pytest

from referee.cli import main


def run_in_process(words, cwd, stdin):
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        given, printed, said = files = [Path(folder, name) for name in ("in", "out", "err")]
        given.write_text(stdin, "utf-8")
        for number, file in enumerate(files):
            stack.enter_context(_redirected(number, file))
        stack.enter_context(chdir(cwd))
        stack.enter_context(patch.dict(os.environ))
        # The other cores are the other tests', and each further job would start the bots again.
        stack.enter_context(patch.object(os, "sched_getaffinity", lambda _: {0}, create=True))
        # With no handler a warning goes to standard error, and pytest has installed some.
        for logger in (logging.root, logging.getLogger("referee")):
            stack.enter_context(patch.object(logger, "handlers", []))
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, number, signal.getsignal(number))
        with pytest.raises(SystemExit) as exited:
            main(words)
        stack.close()
        status = exited.value.code or 0
        return CompletedProcess(words, status, printed.read_text("utf-8"), said.read_text("utf-8"))


@contextmanager
def _redirected(number, file):
    """The descriptor as well as Python's stream, since the command's workers inherit it."""
    name, mode = (("stdin", "r"), ("stdout", "a"), ("stderr", "a"))[number]
    before = os.dup(number)
    try:
        with (
            file.open(mode, buffering=1, encoding="utf-8", errors="backslashreplace") as stream,
            patch.object(sys, name, stream),
        ):
            os.dup2(stream.fileno(), number)
            yield
    finally:
        os.dup2(before, number)
        os.close(before)

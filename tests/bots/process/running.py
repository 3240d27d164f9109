"""Real commands for the tests of supervision and of the sandbox."""

import contextlib
import os
import sys
import textwrap

import psutil

from referee.bots.process.sandbox import Sandbox
from referee.bots.process.start import sandbox_problem, spawn
from tests.support import require

PATIENCE = 120


def working_sandbox(**settings):
    require(not sandbox_problem(), "a working sandbox (bubblewrap)")
    return Sandbox(**settings)


def python(code, cwd, sandbox=None, env=None, **options):
    argv = [sys.executable, "-S", "-u", "-c", textwrap.dedent(code)]
    return spawn(argv, cwd=cwd, env=env or {}, sandbox=sandbox, **options)


def outcome(code, cwd, sandbox=None, **options):
    """What went wrong, if anything, and what the code printed."""
    failure, output = python(code, cwd, sandbox, **options).run_to_end(PATIENCE)
    return failure, output.strip()


def first_line(process):
    with os.fdopen(os.dup(process.stdout), "rb", buffering=0) as output:
        return output.readline().decode().strip()


def alive(processes):
    living = []
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                living.append(process)
    return living

"""Trying a game's parameters in a child process.

OpenSpiel meets a value that it cannot use with an exception, an exit, a crash or a huge allocation.
"""

import json
import signal
import subprocess
import sys
from functools import lru_cache

import pyspiel

from referee.errors import InputError
from referee.games.openspiel import library
from referee.text import shortened

CPU_SECONDS = 8  # not wall time, which a busy machine would use up
WALL_SECONDS = 120
MEMORY_BYTES = 2 << 30


@lru_cache(maxsize=64)
def facts(name: str, parameters: library.Parameters) -> library.Facts:
    """Raises `InputError` if OpenSpiel cannot use these parameters."""
    if not parameters:
        return library.Facts.of(library.load(name, parameters))
    command = [sys.executable, "-P", "-W", "ignore", "-m", __name__, name, json.dumps(parameters)]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=WALL_SECONDS
        )
    except subprocess.TimeoutExpired:
        problem = f"it was still loading after {WALL_SECONDS} s"
    else:
        # Of a bad FEN it only complains, and then plays on a board of whatever is in memory.
        lines = done.stderr.decode(errors="replace").splitlines()
        complaint = " ".join(line for line in lines if line and not line.startswith("Warning"))
        if done.returncode == 0 and not complaint:
            return library.Facts(*json.loads(done.stdout.splitlines()[-1]))
        is_slow = sys.platform == "linux" and done.returncode == -signal.SIGXCPU
        ending = f"it was still loading after {CPU_SECONDS} s" if is_slow else "it crashed"
        problem = complaint or ending
    given = ", ".join(f"{parameter}={value}" for parameter, value in parameters)
    problem = shortened(problem.removeprefix("OpenSpiel exception: "), 300)
    raise InputError(f"OpenSpiel cannot play {name} with {shortened(given)}: {problem}")


def _try(name: str, parameters: library.Parameters) -> None:
    if sys.platform == "linux":
        import resource

        limits = {resource.RLIMIT_DATA: MEMORY_BYTES, resource.RLIMIT_CPU: CPU_SECONDS}
        for kind, most in {**limits, resource.RLIMIT_CORE: 0}.items():
            if not 0 <= (ceiling := resource.getrlimit(kind)[1]) <= most:
                resource.setrlimit(kind, (most, ceiling))
    try:
        game = library.load(name, parameters)
        game.new_initial_state().legal_actions(0)
        found = library.Facts.of(game)
    except pyspiel.SpielError:
        sys.exit(1)  # it has printed the message itself
    except Exception as error:
        sys.exit(str(error))
    print("\n" + json.dumps(found))


if __name__ == "__main__":
    _try(sys.argv[1], tuple(map(tuple, json.loads(sys.argv[2]))))

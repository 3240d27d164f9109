"""kaggle-environments playing `rps` with two trivial agents: in its process, or over HTTP."""

import os
import shutil
import socket
import subprocess
import time
import venv
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

VERSION = "1.33.2"

# Episodes of 64 steps have as many turns as a match here; its default of 1,000 is slower.
_PLAY = """
import sys, time
from kaggle_environments import make

seconds, *agents = sys.argv[1:]
game = make("rps", {"episodeSteps": 64})
game.run(agents)
began, turns = time.perf_counter(), 0
while time.perf_counter() - began < float(seconds):
    steps = game.run(agents)
    assert [(seat.status, seat.action) for seat in steps[-1]] == [("DONE", 0)] * 2
    turns += 2 * (len(steps) - 1)
print(turns / (time.perf_counter() - began))
"""


@contextmanager
def kaggle(folder: Path, seconds: float) -> Iterator[list[Callable[[], float]]]:
    """Install it in `folder`, and give two measures of its turns a second: HTTP, and in-process."""
    python = _install(folder)
    direct = {key: value for key, value in os.environ.items() if "proxy" not in key.lower()}

    def rate(*agents: str) -> float:
        command = [python, "-c", _PLAY, str(seconds), *agents]
        return float(subprocess.check_output(command, env=direct).split()[-1])

    with ExitStack() as stack:
        agents = [stack.enter_context(_agent(python)) for _ in range(2)]
        yield [partial(rate, *agents), partial(rate, "rock", "rock")]


def _install(folder: Path) -> str:
    venv.create(folder, with_pip=True)
    python = str(folder / "bin" / "python")
    pip = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "jsonschema", "requests", "numpy", "flask"], check=True)
    subprocess.run([*pip, "--no-deps", f"kaggle-environments=={VERSION}"], check=True)
    # It loads every game when imported, and the others need what --no-deps leaves out.
    for game in folder.glob("lib/*/site-packages/kaggle_environments/envs/*/"):
        if game.name != "rps":
            shutil.rmtree(game)
    return python


@contextmanager
def _agent(python: str) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    command = [python, "-m", "kaggle_environments.main", "http-server"]
    command += ["--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while not _is_listening(port):
                if server.poll() is not None:
                    raise RuntimeError(f"This did not start: {' '.join(command)}")
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/?agents[]=rock"
        finally:
            server.kill()


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0

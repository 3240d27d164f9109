"""A real Dask cluster on this machine: a scheduler and workers, each a process."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

# Left to itself, Dask listens on every interface, and probes an outside address to name its own.
_NO_DASHBOARD = ("--no-dashboard", "--dashboard-address", "127.0.0.1:0")
_READY = re.compile(r"(?:Scheduler at|Registered to): +(\S+)\n")
_START_SECONDS = 120


class Host(NamedTuple):
    address: str = "127.0.0.1"
    prefix: Sequence[str] = ()  # a command that runs another there


_HERE = Host()


class DaskCluster:
    """Each worker has one thread and, in `folder`, a cache of its own."""

    def __init__(self, folder: Path, host: Host = _HERE) -> None:
        self.address = ""
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self._folder, self._host = folder, host

    def __enter__(self) -> Self:
        try:
            self.address = self._start("scheduler", ["scheduler", "--port", "0"], {}, self._host)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.processes.values():
            process.kill()
            process.wait()

    def add_worker(self, name: str, env: Mapping[str, str] = {}, host: Host = _HERE) -> None:
        words = ["worker", self.address, "--nthreads", "1", "--no-nanny", "--local-directory", "."]
        self._start(name, words, env, host)

    def cache_of(self, name: str) -> Path:
        return self._folder / name / "cache"

    def _start(self, name: str, words: Sequence[str], env: Mapping[str, str], host: Host) -> str:
        """Returns the scheduler's address, once the process has logged it."""
        home = self._folder / name
        home.mkdir(parents=True)
        log = home / "log"
        words = [*words, "--host", host.address, *_NO_DASHBOARD]
        with log.open("wb") as output:
            process = self.processes[name] = subprocess.Popen(
                [*host.prefix, sys.executable, "-m", "dask", *words],
                cwd=home,
                env={**os.environ, "REFEREE_CACHE": str(self.cache_of(name)), **env},
                stdout=output,
                stderr=output,
            )
        give_up_at = time.monotonic() + _START_SECONDS
        while not (ready := _READY.search(log.read_text())):
            if process.poll() is not None or time.monotonic() > give_up_at:
                raise RuntimeError(f"Dask's {name} did not start:\n{log.read_text()}")
            time.sleep(0.05)
        return ready[1]

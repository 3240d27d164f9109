"""What runs on a Dask worker: a `LocalExecutor` for each coordinator that is using it.

So matches are played by the same processes as on one machine, clear of Dask's threads, and they
end with the Dask worker however it dies.
"""

import hashlib
import io
import pickle
import threading
import time
from collections.abc import Sequence
from pathlib import Path

import msgspec

from referee import __version__
from referee.arena.executor import LocalExecutor
from referee.arena.job import Entrant, Hosting, MatchJob, MatchResult, Readiness
from referee.arena.think_time import describe_clock
from referee.bots.snapshot import has_archive, install_archive
from referee.errors import RefereeError
from referee.process import require_sandbox

_PACKAGE = Path(__file__).parent.parent
_FOLDERS_IN_PLAY = (".", "arena", "bots", "games", "kit", "match", "process", "wire")
_LOOK_SECONDS = 0.1


def release() -> str:
    """The version, and a hash of the code that plays: two commits can share a version."""
    code = hashlib.sha256()
    for folder in _FOLDERS_IN_PLAY:
        for path in sorted((_PACKAGE / folder).glob("*.py")):
            code.update(path.read_text(encoding="utf-8").encode())
    return f"{__version__} ({code.hexdigest()[:8]})"


LOADED_RELEASE = release()


class Lease(msgspec.Struct, frozen=True):
    """One coordinator's use of one worker."""

    key: str  # of a Dask future, which the scheduler drops when the coordinator is gone
    hosting: Hosting
    jobs: int


class Host:
    """Its public methods are what a coordinator can ask for."""

    def __init__(self, lease: Lease) -> None:
        self.executor = LocalExecutor(lease.hosting, lease.jobs)
        self._sandbox = lease.hosting.sandbox
        self._sandbox_works = False

    def check(self) -> str | None:
        """A warning about this machine, if there is one."""
        if release() != LOADED_RELEASE:
            raise RefereeError("Its referee has changed since it started. Restart it.")
        return describe_clock()

    def install(self, digest: str, archive: bytes) -> None:
        install_archive(digest, io.BytesIO(archive))

    def prepare(self, entrant: Entrant) -> Readiness | None:
        """None if its archive must be sent first."""
        if entrant.sandboxed and not self._sandbox_works:
            require_sandbox(self._sandbox)
            self._sandbox_works = True
        return self.executor.prepare([entrant])[0] if has_archive(entrant.digest) else None

    def play(self, batch: Sequence[MatchJob]) -> list[MatchResult]:
        return self.executor.play(batch)


_hosts: dict[str, Host] = {}
_lock = threading.Lock()


def serve(wanted_release: str, request: bytes) -> bytes | str:
    """A pickled reply, or a sentence that says why this worker is of no use.

    Its name, arguments and kinds of reply must never change: other releases call it.
    """
    if wanted_release != LOADED_RELEASE:
        return (
            f"It runs referee {LOADED_RELEASE}, and this is {wanted_release}. Install the same "
            "one there, and restart it."
        )
    lease, method, arguments = pickle.loads(request)
    with _lock:
        host = _hosts.get(lease.key) or _open(lease)
    try:
        return pickle.dumps(method(host, *arguments))
    except RefereeError as error:
        return str(error)


def _open(lease: Lease) -> Host:
    from distributed import get_worker

    worker = get_worker()

    def close_with_the_lease() -> None:
        while lease.key in worker.data and worker.status.name not in ("closing", "closed"):
            time.sleep(_LOOK_SECONDS)
        _hosts.pop(lease.key).executor.close()

    host = _hosts[lease.key] = Host(lease)
    threading.Thread(target=close_with_the_lease, daemon=True).start()
    return host

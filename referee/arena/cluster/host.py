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
from uuid import uuid4

import msgspec

import referee
from referee.arena.job import Entrant, LaunchOptions, MatchJob, MatchResult, Readiness
from referee.arena.think_time import describe_clock
from referee.arena.workers import LocalExecutor
from referee.bots.errors import ArchiveLostError, GameBuildError
from referee.bots.process.start import require_sandbox
from referee.bots.snapshot import install_archive
from referee.errors import RefereeError

_LOOK_SECONDS = 0.1


def release() -> str:
    """The version, and a hash of all the code: two commits can share a version."""
    code = hashlib.sha256()
    for path in sorted(Path(referee.__file__).parent.rglob("*.py")):
        code.update(path.read_text(encoding="utf-8").encode())
    return f"{referee.__version__} ({code.hexdigest()[:8]})"


LOADED_RELEASE = release()


class Reservation(msgspec.Struct, frozen=True):
    """One coordinator's use of one worker."""

    launching: LaunchOptions
    jobs: int
    # Of a Dask future, which the scheduler drops when the coordinator is gone.
    key: str = msgspec.field(default_factory=lambda: f"referee-reservation-{uuid4().hex}")


class WorkerService:
    """Its public methods are what a coordinator can ask for."""

    def __init__(self, reservation: Reservation) -> None:
        self.executor = LocalExecutor(reservation.launching, reservation.jobs)
        self._sandbox = reservation.launching.sandbox

    def check(self) -> str | None:
        """A warning about this machine, if there is one."""
        if release() != LOADED_RELEASE:
            raise RefereeError("Its referee has changed since it started. Restart it.")
        return describe_clock()

    def install(self, digest: str, archive: bytes) -> None:
        install_archive(digest, io.BytesIO(archive))

    def prepare(self, entrant: Entrant) -> Readiness:
        if entrant.sandboxed:
            require_sandbox(self._sandbox)
        return self.executor.prepare([entrant])[0]

    def play(self, batch: Sequence[MatchJob]) -> list[MatchResult]:
        return self.executor.play(batch)


_services: dict[str, WorkerService] = {}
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
    reservation, method, arguments = pickle.loads(request)
    with _lock:
        service = _services.get(reservation.key) or _open(reservation)
    try:
        return pickle.dumps(method(service, *arguments))
    except (ArchiveLostError, GameBuildError) as error:  # neither makes this worker useless
        return pickle.dumps(error)
    except RefereeError as error:
        return str(error)


def _open(reservation: Reservation) -> WorkerService:
    from distributed import get_worker

    worker = get_worker()

    def close_with_the_reservation() -> None:
        while reservation.key in worker.data and worker.status.name not in ("closing", "closed"):
            time.sleep(_LOOK_SECONDS)
        with _services.pop(reservation.key).executor as executor:
            executor.finish()

    service = _services[reservation.key] = WorkerService(reservation)
    threading.Thread(target=close_with_the_reservation, daemon=True).start()
    return service

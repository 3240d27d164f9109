"""The coordinator's side of a game that runs in a worker. `journal` describes what it reads."""

import contextlib
import os
import tempfile
import threading
import time
import weakref
from pathlib import Path

from referee.arena import cpu_time
from referee.arena.game.journal import RETURNED
from referee.bots.process.child import ChildProcess
from referee.errors import MachineError
from referee.match.wire.game_program import ANSWER_SECONDS

_LOOK_SECONDS = 0.25


class GameWatchdog:
    """Ends a worker whose game hangs."""

    def __init__(self, worker: ChildProcess) -> None:
        self._worker = worker
        try:
            descriptor, name = tempfile.mkstemp(prefix="referee-game-")
            self.path, self._journal = Path(name), descriptor
            weakref.finalize(self, _remove, self.path)
            weakref.finalize(self, os.close, descriptor).atexit = False  # the thread may be in it
            threading.Thread(target=self._watch, daemon=True).start()
        except (OSError, RuntimeError) as error:
            raise MachineError(
                f"This machine could not watch over a game: {error}. Lower --jobs, free some "
                "disk, or set TMPDIR to another."
            ) from None

    def _watch(self) -> None:
        """Counts its own looks, not the clock, so time for which all were stopped is left out."""
        call, spent, queued = None, 0.0, 0.0
        while self._worker.exit_code is None and spent <= ANSWER_SECONDS:
            time.sleep(_LOOK_SECONDS)
            earlier_call, call = call, self._open_call()
            earlier_queued, queued = queued, self._seconds_queued() if call else 0
            is_stuck = call and call == earlier_call
            spent = spent + _LOOK_SECONDS - (queued - earlier_queued) if is_stuck else 0
        if self._worker.exit_code is None:
            self._worker.kill()

    def _open_call(self) -> tuple[int, int] | None:
        """What tells the call in progress from any other."""
        status = os.fstat(self._journal)
        os.lseek(self._journal, max(0, status.st_size - 1), os.SEEK_SET)
        is_open = os.read(self._journal, 1) not in (b"", RETURNED)
        return (status.st_size, status.st_mtime_ns) if is_open else None

    def _seconds_queued(self) -> float:
        waits = cpu_time.ThreadWaits(f"/proc/{self._worker.pid}", keep_open=False)
        counters = waits.read() if cpu_time.has_counters() else []
        return int(counters[cpu_time.QUEUED]) / 1e9 if counters else 0


def _remove(path: Path) -> None:
    with contextlib.suppress(OSError):
        path.unlink()

"""The coordinator's side of a game that runs in a worker. `journal` describes what it reads."""

import contextlib
import os
import re
import signal
import tempfile
import threading
import time
import weakref
from collections.abc import Sequence
from pathlib import Path

import msgspec

from referee.arena.clock import linux
from referee.arena.game.journal import HAS_SIGNALS, RETURNED, GameCall
from referee.arena.job import MatchJob, MatchResult
from referee.errors import MachineError
from referee.process.child import ChildProcess
from referee.process.supervised import describe_exit
from referee.rules.errors import GameProblem
from referee.wire.game_program import ANSWER_SECONDS

_LOOK_SECONDS = 0.25
_DYING_SECONDS = 2
_FRAME = re.compile(r'^ +File "(.*)", line (\d+) in (.*)$', re.MULTILINE)
_PACKAGE = Path(__file__).parents[2]


class GameWatchdog:
    """Ends a worker whose game hangs, and says which match a dead worker's game was in."""

    def __init__(self, worker: ChildProcess) -> None:
        self.saw_hang = False
        self._worker = worker
        try:
            descriptor, name = tempfile.mkstemp(prefix="referee-game-")
            self.path, self._journal = Path(name), descriptor
            weakref.finalize(self, _remove, self.path)
            weakref.finalize(self, os.close, descriptor).atexit = False  # the thread may be in it
            self._thread = threading.Thread(target=self._watch, daemon=True)
            self._thread.start()
        except (OSError, RuntimeError) as error:
            raise MachineError(
                f"This machine could not watch over a game: {error}. Lower --jobs, free some "
                "disk, or set TMPDIR to another."
            ) from None

    def broken_match(self, batch: Sequence[MatchJob]) -> MatchResult | None:
        """Once the worker is dead: the match that its game was in the middle of, if any."""
        self._thread.join()
        with os.fdopen(self._journal, "rb", closefd=False) as file:
            file.seek(0)
            *returned, last = file.read().split(RETURNED)
        line, _, stack = last.partition(b"\n")
        try:
            calls = [msgspec.json.decode(each, type=GameCall) for each in (*returned, line)]
        except msgspec.DecodeError:  # there is no open call
            return None
        call = calls[-1]
        chosen = [each for each in call.moves if each.seat not in call.faulted]
        problem = GameProblem(
            f"it gave no answer in {ANSWER_SECONDS:g} s"
            if self.saw_hang
            else f"it ended its process ({describe_exit(self._worker.exit_code or 0)})",
            *read_stack(stack.decode(errors="replace")),
            seats=tuple(each.seat for each in chosen),
            moves=tuple(each.move for each in chosen),
        )
        script = msgspec.json.encode([answer for each in calls for answer in each.answers])
        jobs = (job for job in batch if (job.series, job.number) == (call.series, call.number))
        return next((MatchResult.unfinished(job, problem, script) for job in jobs), None)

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
            self.saw_hang = True
            if HAS_SIGNALS:
                self._worker.send_signal(signal.SIGUSR1)  # it writes its stack, and dies
                self._worker.await_exit(time.monotonic() + _DYING_SECONDS)
            self._worker.kill()

    def _open_call(self) -> tuple[int, int] | None:
        """What tells the call in progress from any other."""
        status = os.fstat(self._journal)
        os.lseek(self._journal, max(0, status.st_size - 1), os.SEEK_SET)
        is_open = os.read(self._journal, 1) not in (b"", RETURNED)
        return (status.st_size, status.st_mtime_ns) if is_open else None

    def _seconds_queued(self) -> float:
        waits = linux.ThreadWaits(f"/proc/{self._worker.pid}", keep_open=False)
        counters = waits.read() if linux.has_counters() else []
        return int(counters[linux.QUEUED]) / 1e9 if counters else 0


def read_stack(dump: str) -> tuple[str, str]:
    """The place in the game's file, and the game's frames, from what `faulthandler` wrote."""
    frames = [
        frame
        for frame in reversed(_FRAME.findall(dump))
        if not (Path(frame[0]).is_relative_to(_PACKAGE) or frame[0].startswith("<"))
    ]
    if not frames:
        return "", ""
    file, line, function = [frame for frame in frames if frame[0] == frames[0][0]][-1]
    trace = "".join('  File "{}", line {}, in {}\n'.format(*frame) for frame in frames[-20:])
    return f"{Path(file).name}, line {line}, in {function}", trace


def _remove(path: Path) -> None:
    with contextlib.suppress(OSError):
        path.unlink()

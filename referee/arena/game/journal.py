"""A worker's side of running a user's game in its own process, where the game may end it.

It adds a byte to a journal file before each call into the game, and a NUL after it. So the
coordinator's `GameWatchdog` can see a call that does not return.
"""

import contextlib
import os
import signal
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from referee.errors import RefereeError
from referee.match.engine import PythonEngine
from referee.match.tick_update import RefusedMove, SeatMove, TickUpdate
from referee.match.wire.game_program import ANSWER_SECONDS
from referee.rules import Game
from referee.rules.options import OptionValue

T = TypeVar("T")

RETURNED = b"\0"

_HAS_SIGNALS = os.name == "posix"
_KEEP_UP_SECONDS = 0.1
_ORPHAN_CPU_SECONDS = 3 * ANSWER_SECONDS  # ends a hung worker whose coordinator has been killed


class GameJournal:
    """For the main thread of a worker, whose timers and signals it takes over."""

    def __init__(self) -> None:
        self._descriptor = -1
        self._keep_up: Callable[[], None] | None = None

    @property
    def is_open(self) -> bool:
        return self._descriptor >= 0

    def open(self, path: Path) -> None:
        self._descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | getattr(os, "O_BINARY", 0))
        with contextlib.suppress(OSError):
            path.unlink()  # both ends have it open
        if _HAS_SIGNALS:
            signal.signal(signal.SIGALRM, self._on_alarm)

    def begin(self, keep_up: Callable[[], None]) -> None:
        """During a slow call, `keep_up` is called now and then to answer the bots' pings."""
        os.ftruncate(self._descriptor, 0)
        self._keep_up = keep_up

    def call(self, function: Callable[[], T]) -> T:
        os.write(self._descriptor, b".")
        _set_timers(_KEEP_UP_SECONDS, _ORPHAN_CPU_SECONDS)
        try:
            result = function()
        except (RefereeError, OSError):
            os.write(self._descriptor, RETURNED)
            if signal.getsignal(signal.SIGTERM) is signal.SIG_IGN:
                raise SystemExit from None  # ours, which the engine took for the game's
            raise
        finally:
            _set_timers(0, 0)
        os.write(self._descriptor, RETURNED)
        return result

    def _on_alarm(self, *_: object) -> None:
        keep_up, self._keep_up = self._keep_up, None  # since a handler can interrupt itself
        try:
            if keep_up:
                keep_up()
        finally:
            self._keep_up = keep_up


def _set_timers(wall_seconds: float, cpu_seconds: float) -> None:
    if _HAS_SIGNALS:
        signal.setitimer(signal.ITIMER_REAL, wall_seconds, wall_seconds)
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)


class JournalledEngine:
    """The `Engine` of a Python game that is loaded and called through a `GameJournal`."""

    def __init__(
        self, load: Callable[[], type[Game]], journal: GameJournal, folder: Path | None = None
    ) -> None:
        """`folder` is the working folder during each call, as it is for a program."""
        self._journal, self._folder = journal, folder
        self._engine = self._call(lambda: PythonEngine(load()))
        self.declaration = self._engine.declaration

    def start(self, players: int, options: Mapping[str, OptionValue], seed: str) -> TickUpdate:
        return self._call(lambda: self._engine.start(players, options, seed))

    def play(self, moves: Sequence[SeatMove], faulted: Sequence[int]) -> TickUpdate | RefusedMove:
        return self._call(lambda: self._engine.play(moves, faulted))

    def _call(self, function: Callable[[], T]) -> T:
        if not self._folder:
            return self._journal.call(function)
        with contextlib.ExitStack() as leaving:
            with contextlib.suppress(FileNotFoundError):  # a lost folder is found if the game fails
                leaving.enter_context(contextlib.chdir(self._folder))
            return self._journal.call(function)

"""Following a run: a bar on a terminal, plain lines in a pipe, and how to go on if it stops."""

import os
import signal
import sys
import time
from pathlib import Path
from typing import Self

from referee.arena.think_time import describe_clock
from referee.cli.output import command_line, note, wants_colour
from referee.errors import MachineError
from referee.store.tournaments import Tournament
from referee.text import duration, printable
from referee.tournament.run import Progress

_FIRST_LINE_SECONDS = 2
_LONGEST_SILENCE_SECONDS = 60
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Display:
    """A `Watcher`. While it is open SIGTERM stops a run just as Ctrl-C does."""

    def __init__(self, database: Path, command: str = "tournament") -> None:
        self._database, self._command = database, command
        self._running: Tournament | None = None
        self._bar: _Bar | None = None
        self._first: tuple[float, float] | None = None  # a time, and the share done by then
        self._next_line = 0.0

    def __enter__(self) -> Self:
        for number in _STOP_SIGNALS:
            signal.signal(number, _stop)
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        stopped = self._running
        self.end()
        if stopped is None:
            return
        resume = command_line(self._command, "--resume", stopped.name, db=self._database)
        advice = f"The matches played so far are stored. To finish: {resume}"
        if isinstance(error, KeyboardInterrupt):
            note(f"\nInterrupted. {advice}")
        elif isinstance(error, MachineError | OSError):
            raise MachineError(f"{error}\nNo bot is charged with this. {advice}") from error

    def note(self, text: str) -> None:
        (self._bar.print if self._bar else note)(text)

    def begin(self, tournament: Tournament) -> None:
        self._running, self._first = tournament, None
        self._next_line = time.monotonic() + _FIRST_LINE_SECONDS
        note(f"Playing {tournament.name}: {tournament.setting.game} {tournament.setting.label()}")
        if caveat := describe_clock():
            note(caveat)
        if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
            self._bar = _Bar()

    def progress(self, progress: Progress) -> None:
        now = time.monotonic()
        self._first = self._first or (now, progress.share)
        elapsed, gained = now - self._first[0], progress.share - self._first[1]
        text = progress.text
        if gained > 0 and elapsed > 1 and progress.share < 1:
            text += f", about {duration(elapsed / gained * (1 - progress.share))} left"
        if self._bar:
            self._bar.update(progress.share, text)
        elif now >= self._next_line:
            note(f"{progress.share:4.0%}  {text}")
            self._next_line = now + min(max(elapsed / 2, 2), _LONGEST_SILENCE_SECONDS)

    def end(self) -> None:
        self._running = None
        if self._bar:
            self._bar.close()
            self._bar = None


def _stop(_number: int, _frame: object) -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)  # a second one ends us at once, which is safe too
    raise KeyboardInterrupt


class _Bar:
    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console

        self._bar = progress.Progress(
            progress.BarColumn(bar_width=24),
            progress.TaskProgressColumn(),
            progress.TextColumn("{task.description}", markup=False),
            console=Console(stderr=True, color_system="auto" if wants_colour(sys.stderr) else None),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._task = self._bar.add_task("", total=1)
        self._bar.start()

    def update(self, share: float, text: str) -> None:
        self._bar.update(self._task, completed=share, description=printable(text), refresh=True)

    def print(self, text: str) -> None:
        self._bar.console.out(printable(text), highlight=False)

    def close(self) -> None:
        self._bar.stop()

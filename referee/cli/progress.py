"""Following a run: a bar on a terminal, plain lines in a pipe, and how to go on if it stops."""

import os
import signal
import sys
import time
from typing import Any, Self

from referee.arena.think_time import describe_clock
from referee.cli.command import Invocation
from referee.cli.output import note, wants_colour
from referee.errors import MachineError, RefereeError
from referee.results.store.database import DatabaseLostError
from referee.text import duration, printable
from referee.tournament.runner import BrokenGameError, Progress, SavedFailure

_FIRST_LINE_SECONDS = 2
_LONGEST_SILENCE_SECONDS = 60
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Display:
    """While it is open SIGTERM stops a run just as Ctrl-C does."""

    def __init__(self, cli: Invocation, command: str = "tournament") -> None:
        self._cli, self._command = cli, command
        self._running: str | None = None  # the name to resume it by
        self._flags: list[str] = []
        self._bar: _ProgressBar | None = None
        self._first: tuple[float, float] | None = None  # a time, and the share done by then
        self._next_line = 0.0
        self._told: set[object] = set()  # what the warnings of this run were about

    def __enter__(self) -> Self:
        self._handlers = {number: signal.signal(number, _stop) for number in _STOP_SIGNALS}
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        stopped = self._running
        self._end()
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
        if stopped is None or isinstance(error, DatabaseLostError):
            return
        resume = self._cli.command_line(self._command, "--resume", stopped, *self._flags)
        advice = f"The matches played so far are stored. To finish: {resume}"
        if isinstance(error, KeyboardInterrupt):
            note(f"\nInterrupted. {advice}")
        elif isinstance(error, BrokenGameError):
            raise RefereeError(
                f"{self._describe(error.failure, error.failure.match.problem.trace)}\n"
                "No bot is charged with this. To set such deals aside and play on: "
                f"{resume} --keep-going"
            ) from error
        elif isinstance(error, MachineError | OSError):
            raise MachineError(f"{error}\nNo bot is charged with this. {advice}") from error

    @property
    def arguments(self) -> dict[str, Any]:
        """For a `Run`, or the API's functions."""
        return {"db": self._cli.db, "progress": self._progress, "note": self._note}

    def _note(self, text: str) -> None:
        (self._bar.print if self._bar else note)(text)

    def _progress(self, progress: Progress) -> None:
        if self._running is None:
            self._begin(progress)
        elif progress.finished:
            self._end()
        else:
            self._update(progress)

    def _begin(self, begun: Progress) -> None:
        """It is stored, so from now on it can be resumed."""
        tournament = begun.tournament
        self._flags = ["--no-sandbox"] if begun.sandbox is False else []
        self._running, self._first, self._told = begun.name, None, set()
        self._next_line = time.monotonic() + _FIRST_LINE_SECONDS
        note(f"Playing {tournament.name}: {tournament.setting.game} {tournament.setting.label()}")
        if caveat := describe_clock():
            note(caveat)
        if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
            self._bar = _ProgressBar()

    def _update(self, progress: Progress) -> None:
        self._warn(progress)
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

    def _end(self) -> None:
        self._running = None
        if self._bar:
            self._bar.close()
            self._bar = None

    def _warn(self, progress: Progress) -> None:
        """Once for each bot's kind of fault, and for each place where the game's code fails."""
        for match in progress.saved:
            for fault in match.result.faults:
                label = match.labels[fault.seat]
                if (label, fault.kind) not in self._told:
                    self._told.add((label, fault.kind))
                    self._note(f"Fault by {label} ({fault.kind}): {fault.detail}")
        for failure in progress.set_aside:
            if (place := failure.match.problem.place) not in self._told:
                self._told.add(place)
                self._note(f"A deal is set aside: {self._describe(failure)}")

    def _describe(self, failure: SavedFailure, trace: str = "") -> str:
        seats = ", ".join(f"{seat} {label}" for seat, label in enumerate(failure.labels))
        again = self._cli.command_line("reproduce", failure.id, *self._flags)
        lines = [
            str(failure.error),
            trace.rstrip(),
            f"Seats: {seats}.",
            f"To see it again: {again}",
        ]
        return printable("\n".join(filter(None, lines)))


def _stop(_number: int, _frame: object) -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)  # a second one ends us at once, which is safe too
    raise KeyboardInterrupt


class _ProgressBar:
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

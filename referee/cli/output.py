"""Printing. Users' text is shown, never obeyed, by a terminal or a spreadsheet."""

import contextlib
import csv
import io
import json
import os
import re
import select
import shlex
import shutil
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, TextIO

import msgspec

from referee.files import default_database
from referee.text import printable

_FORMULA = re.compile(r"^(?=\s*[=+\-@＝＋－＠])")  # noqa: RUF001
# Some locales' spreadsheets split at a semicolon, which starts a cell of its own.
_FORMULA_AFTER_SEPARATOR = re.compile(r'(?<=[;\t])(?=[\s"]*[=+\-@])')
_PATIENCE_SECONDS = 2
_PIECE_BYTES = 512  # what any pipe that is ready takes without blocking


def say(text: str = "") -> None:
    """Part of the command's result, on standard output."""
    print(printable(text))


def note(text: str = "") -> None:
    """Progress or a warning, on standard error."""
    print(printable(text), file=sys.stderr, flush=True)


def wants_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def command_line(*words: object, db: Path | None = None) -> str:
    """A `referee` command for the user to paste, which finds the same database."""
    elsewhere = db and db != default_database()
    return shlex.join([_program(), *map(str, words), *(["--db", str(db)] if elsewhere else [])])


def sandbox_flag(asked: bool | None) -> list[str]:
    """For a command to paste, which should run code as this one does."""
    return [] if asked is None else ["--sandbox" if asked else "--no-sandbox"]


def path_to_type(folder: Path) -> str:
    """With ./ it is not taken for an option, or for the name of something built in or stored."""
    return str(folder) if folder.anchor or folder.name in ("", "..") else f"./{folder}"


def _program() -> str:
    """Plain `referee` if the shell would find it; `make demo` does not put it on the PATH."""
    script = Path(sys.executable).with_name("referee")
    if shutil.which("referee") or not script.is_file():
        return "referee"
    return os.path.relpath(script) if script.is_relative_to(Path.cwd()) else str(script)


def print_json(value: object) -> None:
    """Of anything that msgspec can encode. It is ASCII, so no locale can garble it."""
    print(json.dumps(msgspec.to_builtins(value, enc_hook=int), indent=2, allow_nan=False))


def print_json_list(values: Iterable[object]) -> None:
    """A list of any length, an item a line, without holding it in memory."""
    opening = "["
    for value in values:
        print(opening, json.dumps(msgspec.to_builtins(value, enc_hook=int)), sep="\n  ", end="")
        opening = ","
    print("[]" if opening == "[" else "\n]")


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], right: Collection[str] = ()
) -> None:
    """Aligned columns, to the left but for those named in `right`. No line is wrapped or cut."""
    lines = [list(header), *([_one_line(cell) for cell in row] for row in rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = []
        for name, width, cell in zip(header, widths, line, strict=True):
            padding = " " * (width - _width(cell))
            cells.append(padding + cell if name in right else cell + padding)
        text = "  ".join(cells).rstrip()
        print(f"\x1b[1m{text}\x1b[0m" if line is lines[0] and wants_colour(sys.stdout) else text)


def print_counts(counts: Iterable[tuple[str, int]]) -> None:
    """How many of the rows above have each status."""
    say(f"\n{', '.join(f'{count:,} {status}' for status, count in counts)}.")


def _one_line(cell: object) -> str:
    return printable(str(cell)).replace("\n", " ").replace("\t", " ")


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def print_csv(
    columns: Sequence[str],
    rows: Iterable[Mapping[str, object]],
    excel: bool = False,
    file: TextIO | None = None,
) -> None:
    """Excel takes a file for UTF-8 only if it starts with a byte order mark."""
    file = file or sys.stdout
    if isinstance(file, io.TextIOWrapper):
        file.reconfigure(encoding="utf-8", errors="backslashreplace")
    file.write("\ufeff" * excel)
    # On Windows the stream adds the carriage return itself.
    writer = csv.writer(file, lineterminator="\r\n" if excel and os.name != "nt" else "\n")
    writer.writerow(columns)
    writer.writerows([_inert(row[column]) for column in columns] for row in rows)


def _inert(cell: object) -> object:
    """An apostrophe makes a spreadsheet take what follows as text."""
    if not isinstance(cell, str):
        return cell
    return _FORMULA_AFTER_SEPARATOR.sub("'", _FORMULA.sub("'", printable(cell)))


class _LossyStream(io.RawIOBase):
    """Drops what cannot be written: progress that nobody can read must not stop a tournament."""

    def __init__(self, raw: IO[bytes]) -> None:
        self._raw, self._stalled = raw, False

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._raw.fileno()

    def isatty(self) -> bool:
        return self._raw.isatty()

    def write(self, data: Any) -> int:
        with contextlib.suppress(OSError):
            if os.name != "posix":
                return self._raw.write(data)
            patience = 0 if self._stalled else _PATIENCE_SECONDS
            self._stalled = not select.select([], [self._raw], [], patience)[1]
            if not self._stalled and (written := self._raw.write(data[:_PIECE_BYTES])):
                return written
        return len(data)


def prepare_streams() -> None:
    """After this, a write to `sys.stderr` never fails and never waits for long."""
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            # It was closed, and the next file to be opened would be written to in its place.
            os.dup2(os.open(os.devnull, os.O_RDWR), number)
            os.set_inheritable(number, True)
            setattr(sys, name, os.fdopen(number, "w" if number else "r"))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if isinstance(stderr := sys.stderr, io.TextIOWrapper) and stderr is sys.__stderr__:
        raw: Any = getattr(stderr.buffer, "raw", stderr.buffer)  # python -u has no buffer
        lossy = io.BufferedWriter(_LossyStream(raw))
        sys.stderr = io.TextIOWrapper(
            lossy, stderr.encoding, "backslashreplace", line_buffering=True
        )

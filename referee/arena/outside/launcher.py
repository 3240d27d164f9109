"""A bot as an outside referee wants it: one word that runs it, here the path of a shell script.

The script becomes the bot, so the referee's pipes and signals reach it directly. Its standard error
goes both to us and to the referee, whose scripts often read figures from it.
"""

import contextlib
import os
import re
import shlex
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from referee.arena.clock.event_loop import DescriptorSet
from referee.arena.seat.log import BotLog
from referee.arena.seat.nonblocking import NonBlockingFile
from referee.bots.build import Program
from referee.bots.cache import cache_section, remove_folder
from referee.errors import MachineError

_PLAIN_PATH = re.compile(r"[A-Za-z0-9_./+-]+")
# Not tee(1): killed while it waits in `read`, that takes the bot's last words with it.
_TEE = """
import os, select
outputs = [1, 2]
while select.select([0], [], []) and (text := os.read(0, 65536)):
    for output in outputs:
        try:
            os.write(output, text)
        except OSError:
            outputs.remove(output)
"""
_SCRIPT = """#!/bin/sh
exec 4>{errors} 5<{errors}
({tee} <&5 &) >{copy} 4>&-
exec 2>&4 4>&- 5<&-
cd {folder} && exec {command}
"""


@contextlib.contextmanager
def match_folder() -> Iterator[Path]:
    """A private one, whose path no referee or shell will split, and whose files can be run."""
    for place in (Path(tempfile.gettempdir()), cache_section("scratch").absolute(), Path("/tmp")):
        can_run = not os.statvfs(place).f_flag & getattr(os, "ST_NOEXEC", 0)
        if can_run and _PLAIN_PATH.fullmatch(str(place)):
            break
    else:
        raise MachineError(
            "An outside referee needs a temporary folder with no spaces in its path, in which "
            "programs may run. Set TMPDIR to one."
        )
    folder = Path(tempfile.mkdtemp(prefix="referee-match-", dir=place))
    try:
        yield folder
    finally:
        remove_folder(folder)


class Launcher:
    """Writes the script at `path`. With no `program`, as for a forfeit, it exits at once."""

    def __init__(
        self,
        path: Path,
        program: Program | None,
        params: Mapping[str, str],
        descriptors: DescriptorSet,
    ) -> None:
        self.log = BotLog()
        errors, copy = path.with_suffix(".errors"), path.with_suffix(".copy")
        command = shlex.join(_command(program, params)) if program else "false"
        folder = shlex.quote(str(program.folder.absolute()) if program else "/")
        tee = shlex.join([str(Path(sys.executable).resolve()), "-I", "-S", "-c", _TEE])
        script = _SCRIPT.format(tee=tee, errors=errors, copy=copy, folder=folder, command=command)
        path.write_bytes(os.fsencode(script))
        path.chmod(0o700)
        with contextlib.ExitStack() as undo:
            self._errors = _open_fifo(errors, os.O_RDONLY, undo)
            # For writing too, so that it does not end before the bot has started.
            pipe = _open_fifo(copy, os.O_RDWR, undo)
            self._copy = NonBlockingFile.of_pipe(pipe, descriptors, self._print)
            undo.callback(self._copy.close)
            self._undo = undo.pop_all()

    def close(self) -> None:
        """Once the match's processes are gone: also takes what had yet to be copied."""
        with self._undo:
            self._copy.read()
            with contextlib.suppress(BlockingIOError):
                self._print(os.read(self._errors, 1 << 20))

    def _print(self, text: bytes) -> None:
        self.log.add(0, text)


def _command(program: Program, params: Mapping[str, str]) -> list[str]:
    variables = program.variables() | {
        f"REFEREE_PARAM_{name}": each for name, each in params.items()
    }
    argv = program.argv(program.manifest.run)
    if "=" in argv[0]:  # `env` would take it for a variable
        argv = ["sh", "-c", 'exec "$0" "$@"', *argv]
    return ["env", *(f"{name}={value}" for name, value in variables.items()), *argv]


def _open_fifo(path: Path, flags: int, undo: contextlib.ExitStack) -> int:
    os.mkfifo(path, 0o600)
    descriptor = os.open(path, flags | os.O_NONBLOCK)
    undo.callback(os.close, descriptor)
    return descriptor

"""One run of an outside referee's command, with the bots' launchers beside it.

A launcher is a bot as such a referee wants it: one word that runs it, here the path of a shell
script. The script becomes the bot, so the referee's pipes and signals reach it directly. Its
standard error goes both to us and to the referee, whose scripts often read figures from it.
"""

import contextlib
import json
import os
import re
import shlex
import stat
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from referee.arena.event_loop import DescriptorSet, EventLoop
from referee.arena.job import MatchJob
from referee.arena.pipes import BotLog, NonBlockingFile, WatchedProcess
from referee.bots.cache import cache_section, remove_folder
from referee.bots.process.start import spawn
from referee.bots.program import Program
from referee.errors import MachineError
from referee.match.record import KEPT_LIMIT
from referee.rules.spec import OptionValue
from referee.text import MIB

OUTPUT_LIMIT = 8 * MIB

_PLACEHOLDER = re.compile(r"\{bots(?::([^{}]*))?\}|\{(bot\d+|seed|log)\}|(?<!\$)\{([^{}]+)\}")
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


class RefereeRun(NamedTuple):
    failure: str | None  # how it ended, unless it ended well
    output: bytes  # the first `OUTPUT_LIMIT` bytes, and a little more if there was more
    errors: BotLog  # its own standard error
    log_file: bytes
    bot_logs: list[BotLog]  # by seat


def outside_seed(job: MatchJob) -> int:
    return job.deal.number(2**31, "outside referee")


def run_referee(
    job: MatchJob, game: Program, bots: Mapping[int, Program], seconds: float, loop: EventLoop
) -> RefereeRun:
    """When it returns, no process of the match is left."""
    descriptors, output, errors = DescriptorSet(loop), bytearray(), BotLog()

    def keep(data: bytes) -> None:
        if len(output) <= OUTPUT_LIMIT:
            output.extend(data)

    with _match_folder() as folder:
        (log := folder / "written" / "log").parent.mkdir()
        paths = [folder / f"bot{seat + 1}" for seat in range(len(job.seats))]
        with contextlib.ExitStack() as undo:
            logs = [
                _write_launcher(path, bots.get(seat), job.seats[seat].params, descriptors, undo)
                for seat, path in enumerate(paths)
            ]
            words = game.argv(game.manifest.run)
            argv = fill_in(
                words, list(map(str, paths)), outside_seed(job), str(log), job.setting.options
            )
            shown = [path for bot in bots.values() for path in (bot.folder, *bot.readable())]
            started = spawn(
                argv,
                cwd=game.folder,
                env={**game.inherited(), **game.variables()},
                sandbox=game.sandbox,
                readable=[folder, *game.readable(), *shown],
                writable=[log.parent],
                occupants=len(paths) + 1,
            )
            process = WatchedProcess(started, descriptors, keep, errors.add)
            undo.callback(process.close)
            process.close_input()
            failure = _await_end(process, seconds)
        return RefereeRun(failure, bytes(output), errors, _read_log(log), logs)


def _await_end(process: WatchedProcess, seconds: float) -> str | None:
    ending = process.await_end(seconds)
    process.read()
    if not ending:
        return f"it had not finished after {seconds:g} s. If it is only slow, raise match_seconds."
    return None if process.command.exit_code == 0 else f"{ending}."


def _read_log(path: Path) -> bytes:
    """Nothing but a plain file: from the sandbox, a link could lead to one of the user's."""
    try:
        if not stat.S_ISREG(path.lstat().st_mode):
            return b""
        with path.open("rb") as file:
            return file.read(KEPT_LIMIT)
    except (FileNotFoundError, PermissionError):
        return b""


def fill_in(
    words: Sequence[str],
    bots: Sequence[str],
    seed: int,
    log: str,
    options: Mapping[str, OptionValue],
) -> list[str]:
    """`{bots}` is several words where it stands alone. Within a word, spaces join them."""
    values = {
        name: each if isinstance(each, str) else json.dumps(each) for name, each in options.items()
    }
    values |= {f"bot{seat}": bot for seat, bot in enumerate(bots, 1)}
    values |= {"seed": str(seed), "log": log}

    def expand(found: re.Match[str]) -> list[str]:
        flag, name = found[1], found[2] or found[3]
        if name:
            return [values.get(name, found[0])]
        if not flag:
            return list(bots)
        return [word for seat, bot in enumerate(bots, 1) for word in (f"{flag}{seat}", bot)]

    filled = []
    for word in words:
        if whole := _PLACEHOLDER.fullmatch(word):
            filled += expand(whole)
        else:
            filled.append(_PLACEHOLDER.sub(lambda found: " ".join(expand(found)), word))
    return filled


@contextlib.contextmanager
def _match_folder() -> Iterator[Path]:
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


def _write_launcher(
    path: Path,
    program: Program | None,
    params: Mapping[str, str],
    descriptors: DescriptorSet,
    undo: contextlib.ExitStack,
) -> BotLog:
    """With no `program`, as for a forfeit, it exits at once. Its log is whole after `undo`."""
    log, errors, copy = BotLog(), path.with_suffix(".errors"), path.with_suffix(".copy")
    command = shlex.join(_command(program, params)) if program else "false"
    folder = shlex.quote(str(program.folder.absolute()) if program else "/")
    tee = shlex.join([str(Path(sys.executable).resolve()), "-I", "-S", "-c", _TEE])
    script = _SCRIPT.format(tee=tee, errors=errors, copy=copy, folder=folder, command=command)
    path.write_bytes(os.fsencode(script))
    path.chmod(0o700)
    uncopied = _open_fifo(errors, os.O_RDONLY, undo)
    # For writing too, so that it does not end before the bot has started.
    copied = NonBlockingFile.of_pipe(_open_fifo(copy, os.O_RDWR, undo), descriptors, log.add)

    @undo.callback
    def take_the_rest() -> None:
        with contextlib.closing(copied), contextlib.suppress(BlockingIOError):
            copied.read()
            log.add(os.read(uncopied, 1 << 20))

    return log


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

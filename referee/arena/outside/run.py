"""One run of an outside referee's command, with the bots' launchers beside it."""

import contextlib
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from referee.arena.clock.event_loop import DescriptorSet, EventLoop
from referee.arena.job import MatchJob
from referee.arena.outside.command import fill_in
from referee.arena.outside.launcher import Launcher, match_folder
from referee.arena.seat.log import BotLog
from referee.arena.seat.nonblocking import NonBlockingFile
from referee.bots.build import Program
from referee.match.record import REPLAY_LIMIT
from referee.process import Supervised, spawn
from referee.text import MIB

OUTPUT_LIMIT = 8 * MIB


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

    with match_folder() as folder:
        (log := folder / "written" / "log").parent.mkdir()
        paths = [folder / f"bot{seat + 1}" for seat in range(len(job.seats))]
        with contextlib.ExitStack() as undo:
            undo.callback(descriptors.pause)
            launchers = []
            for seat, path in enumerate(paths):
                launchers.append(
                    Launcher(path, bots.get(seat), job.seats[seat].params, descriptors)
                )
                undo.callback(launchers[-1].close)
            words = game.argv(game.manifest.run)
            argv = fill_in(
                words, list(map(str, paths)), outside_seed(job), str(log), job.setting.options
            )
            shown = [path for bot in bots.values() for path in (bot.folder, *bot.readable())]
            process = spawn(
                argv,
                cwd=game.folder,
                env={**game.inherited(), **game.variables()},
                sandbox=game.sandbox,
                readable=[folder, *game.readable(), *shown],
                writable=[log.parent],
                occupants=len(paths) + 1,
            )
            undo.enter_context(process).close_stdin()
            for pipe, receive in (
                (process.stdout, keep),
                (process.stderr, lambda text: errors.add(0, text)),
            ):
                undo.callback((file := NonBlockingFile.of_pipe(pipe, descriptors, receive)).close)
                undo.callback(file.read)
            failure = _await_end(process, seconds, descriptors, loop)
        logs = [launcher.log for launcher in launchers]
        return RefereeRun(failure, bytes(output), errors, _read_log(log), logs)


def _await_end(
    process: Supervised, seconds: float, descriptors: DescriptorSet, loop: EventLoop
) -> str | None:
    ended: list[bool] = []
    descriptors.add(process.exit_fd, lambda: ended.append(True))
    give_up_at = loop.now() + seconds * 1e9
    while not ended and loop.now() < give_up_at:
        loop.wait()
    descriptors.remove(process.exit_fd)
    if not ended:
        return f"it had not finished after {seconds:g} s. If it is only slow, raise match_seconds."
    ending = process.exit_description()
    return None if process.exit_code == 0 else f"it ended ({ending})."


def _read_log(path: Path) -> bytes:
    """Nothing but a plain file: from the sandbox, a link could lead to one of the user's."""
    try:
        if not stat.S_ISREG(path.lstat().st_mode):
            return b""
        with path.open("rb") as file:
            return file.read(REPLAY_LIMIT)
    except (FileNotFoundError, PermissionError):
        return b""

"""Building and checking submitted code, always in the sandbox.

The server does it in a child process, which has the interpreter to itself while it times a bot and
can be ended at any moment. That reads a `Case`, and writes lines of progress and then a `Verdict`.
"""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Callable
from pathlib import Path

import msgspec

from referee.arena.job import Entrant, Hosting
from referee.bots.build import prepare
from referee.bots.snapshot import manifest_of
from referee.errors import RefereeError
from referee.match.setting import Setting
from referee.workshop.check import check_bot


class Case(msgspec.Struct, frozen=True):
    name: str
    digest: str
    setting: Setting
    hosting: Hosting


class Verdict(msgspec.Struct, frozen=True):
    reason: str | None = None  # why it is rejected
    built_bytes: int = 0
    trouble: str | None = None  # the machine's, so that there is no verdict yet


def judge(case: Case, progress: Callable[[str], None]) -> Verdict:
    game, games = case.setting.game, manifest_of(case.digest).games
    if game not in games:
        return Verdict(
            f"This contest plays {game}, and the bot only {', '.join(games)}. Add {game} to games "
            "in its bot.toml."
        )
    bot = Entrant(0, case.name, 0, case.digest, sandboxed=True)
    if reason := check_bot(bot, case.hosting, progress, [case.setting]).reason:
        return Verdict(reason)
    return Verdict(built_bytes=_size(prepare(case.digest, sandbox=case.hosting.sandbox).folder))


def _size(folder: Path) -> int:
    total, pending = 0, [str(folder)]
    while pending:
        with contextlib.suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                total += entry.stat(follow_symlinks=False).st_size
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
    return total


def judge_for_parent() -> None:
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    case = msgspec.json.decode(sys.stdin.buffer.readline(), type=Case)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        _send(judge(case, _send))
    except RefereeError as error:
        _send(Verdict(trouble=str(error)))


def _send(news: str | Verdict) -> None:
    with contextlib.suppress(BrokenPipeError), os.fdopen(1, "wb", closefd=False) as parent:
        parent.write(msgspec.json.encode(news) + b"\n")


def _end_with_parent() -> None:
    os.read(0, 1)  # returns when the parent closes the pipe, however it ends
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)

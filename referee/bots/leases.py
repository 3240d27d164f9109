"""What running referees are using, so that trimming the cache spares it.

Each process lists the keys that it has used in a file of its own, which it keeps locked. The system
drops the lock however the process ends, so an unlocked list is a dead one's. The lock `in-use.lock`
keeps lists from growing while the cache is being trimmed.
"""

import contextlib
import secrets
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from referee.bots.cache import cache_section

_own_lists: dict[Path, tuple[IO[str], set[str]]] = {}  # by the cache's `in-use` folder
_one_thread = threading.Lock()


def lease(key: str) -> None:
    """Keep what is cached under `key` until this process ends. Call it before looking for that."""
    # A cache that cannot be written cannot be trimmed either.
    with contextlib.suppress(OSError), _one_thread:
        folder = cache_section("in-use")
        file, keys = _own_lists.get(folder, (None, set[str]()))
        if file and not Path(file.name).exists():  # the cache has been deleted
            file.close()
            file = None
        if file and key in keys:
            return
        with _lists_locked(folder):
            unlisted = {key} if file else {key, *keys}
            if not file:
                _live_lists(folder)
                file = (folder / secrets.token_hex(8)).open("x", encoding="ascii")
                _lock(file, wait=True)
            file.writelines(f"{each}\n" for each in unlisted)
            file.flush()
        keys.add(key)
        _own_lists[folder] = file, keys


@contextlib.contextmanager
def leased_keys() -> Iterator[set[str]]:
    """Those of every running referee. None is added until the block ends."""
    folder = cache_section("in-use")
    with _lists_locked(folder):
        yield {key for path in _live_lists(folder) for key in path.read_text("ascii").split()}


def bot_key(digest: str) -> str:
    """Covers a version's archive and its builds, whose names start with it."""
    return digest[:32]


@contextlib.contextmanager
def _lists_locked(folder: Path) -> Iterator[None]:
    with folder.with_suffix(".lock").open("a") as file:
        _lock(file, wait=True)
        yield


def _live_lists(folder: Path) -> list[Path]:
    """Removes the others."""
    for path in folder.iterdir():
        with contextlib.suppress(OSError):
            with path.open("a") as file:
                _lock(file, wait=False)
            path.unlink()
    return list(folder.iterdir())


def _lock(file: IO[str], wait: bool) -> None:
    # Not `filelock`, whose import would slow every command. Windows deletes no open file anyway.
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))

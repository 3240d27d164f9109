"""The files beside a database that say which of its tournaments are being played."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from referee.errors import InputError


def lock_path(database: Path, tournament_id: int) -> Path:
    return Path(f"{database.resolve()}-lock-{tournament_id}")


@contextmanager
def holding(lock: Path, mode: int, refusal: str) -> Iterator[None]:
    """The system frees the lock however this process ends."""
    from filelock import FileLock, Timeout

    held = FileLock(lock, mode=mode)
    try:
        held.acquire(timeout=1)  # long enough to outlast another's `is_held`
    except Timeout:
        raise InputError(refusal) from None
    try:
        yield
    finally:
        with suppress(OSError):
            lock.unlink()
        held.release()


def is_held(lock: Path) -> bool:
    from filelock import FileLock, Timeout

    try:
        with FileLock(lock, timeout=0, mode=lock.stat().st_mode & 0o666):
            return False
    except FileNotFoundError:
        return False
    except (Timeout, PermissionError):
        return True


def any_held(database: Path) -> bool:
    real = database.resolve()
    return any(map(is_held, real.parent.glob(f"{glob.escape(real.name)}-lock-*")))

"""A build or a Python environment: made once, and made again if any of it is lost or edited.

Beside the folder KEY, KEY.lock lets one referee make it at a time. KEY.done is written last: a line
of JSON (`Receipt`), and then the names of the files, so that the loss of one can be seen.
"""

import contextlib
import os
import secrets
import stat
import time
import zlib
from collections.abc import Callable
from pathlib import Path

import msgspec

from referee.bots.cache import cache_section, remove_folder, writing_the_cache
from referee.errors import MachineError, RefereeError
from referee.resources import cache_folder
from referee.text import MIB

_ATTEMPTS = 3
_MAX_LISTING_BYTES = 2 * MIB  # a stranger's build can make any number of files
_MAX_REPAIRS, _REPAIR_SECONDS = 3, 3600


class Receipt(msgspec.Struct, frozen=True):
    token: str  # new each time that the folder is made
    size: int
    repairs: tuple[float, ...] = ()  # when it was made again for a lost file
    stamp: int = 0  # of the sizes and times of the files that must not change


class CachedFolder(msgspec.Struct, frozen=True):
    path: Path
    token: str
    bot_can_write: bool
    unchanging: tuple[bytes, ...]

    def is_whole(self) -> bool:
        """False if a file has gone or changed, or the folder has been made again since."""
        return _find_whole(self.path, self.bot_can_write, self.unchanging) == self


def made_once(
    section: str,
    key: str,
    make: Callable[[Path], None],
    *,
    bot_can_write: bool = False,
    unchanging: tuple[bytes, ...] = (),
) -> CachedFolder:
    """A folder that `make` has made. Made in place, since builds remember their own path.

    It is made again if a file has changed whose name has one of the endings in `unchanging`.
    """
    folder = cache_folder() / section / key
    with writing_the_cache():
        if found := _find_whole(folder, bot_can_write, unchanging):
            with contextlib.suppress(OSError):
                os.utime(receipt_path(folder))  # when it was last used
            return found
        import filelock

        for _ in range(_ATTEMPTS):
            with filelock.FileLock(cache_section(section) / f"{key}.lock"):
                if not _find_whole(folder, bot_can_write, unchanging):
                    _make(folder, make, unchanging)
                if found := _find_whole(folder, bot_can_write, unchanging):
                    return found
    raise MachineError(
        f"{folder} was deleted each time that it was being made. Set REFEREE_CACHE to a folder "
        "that nothing cleans."
    )


def forget(folder: Path) -> None:
    """Remove what `made_once` has made, or has begun to."""
    receipt_path(folder).unlink(missing_ok=True)
    remove_folder(folder)
    for suffix in (".making", ".lock"):
        folder.with_suffix(suffix).unlink(missing_ok=True)


def receipt_path(folder: Path) -> Path:
    return folder.with_suffix(".done")


def read_receipt(folder: Path) -> Receipt | None:
    try:
        with receipt_path(folder).open("rb") as file:
            return msgspec.json.decode(file.readline(), type=Receipt)
    except (OSError, msgspec.DecodeError):
        return None


def survey(folder: Path) -> tuple[int, bytes]:
    """The size of its files, and the names of those that matter, each ending in a NUL."""
    size, names, root = 0, bytearray(), os.fsencode(folder) + b"/"
    pending = [root]
    while pending:
        with contextlib.suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                size += entry.stat(follow_symlinks=False).st_size
                name = entry.path.removeprefix(root)
                if len(names) < _MAX_LISTING_BYTES and b"__pycache__" not in name:
                    names += name + b"\0"
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
    return size, bytes(names)


def _find_whole(
    folder: Path, bot_can_write: bool, unchanging: tuple[bytes, ...]
) -> CachedFolder | None:
    try:
        line, _, names = receipt_path(folder).read_bytes().partition(b"\n")
        receipt = msgspec.json.decode(line, type=Receipt)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
    # A bot that keeps losing files is deleting them itself, and must bear what comes of it.
    may_lose_files = bot_can_write and len(_recent(receipt.repairs)) >= _MAX_REPAIRS
    stamp, is_complete = _inspect(folder, names, unchanging)
    is_unchanged = is_complete and stamp == receipt.stamp
    if is_unchanged or (not is_complete and may_lose_files and folder.is_dir()):
        return CachedFolder(folder, receipt.token, bot_can_write, unchanging)
    return None


def _inspect(folder: Path, names: bytes, unchanging: tuple[bytes, ...]) -> tuple[int, bool]:
    """Its stamp, and whether it has all these files."""
    root, stamp = os.fsencode(folder) + b"/", 0
    for name in names.split(b"\0"):
        try:
            status = os.lstat(root + name)
        except OSError:
            return stamp, False
        if name.endswith(unchanging) and stat.S_ISREG(status.st_mode):
            stamp = zlib.crc32(b"%d %d" % (status.st_size, status.st_mtime_ns), stamp)
    return stamp, True


def _recent(repairs: tuple[float, ...]) -> tuple[float, ...]:
    return tuple(when for when in repairs if time.time() - when < _REPAIR_SECONDS)


def _make(folder: Path, make: Callable[[Path], None], unchanging: tuple[bytes, ...]) -> None:
    """Leaves no receipt, and blames nobody, if the cache is deleted meanwhile."""
    earlier, token = read_receipt(folder), secrets.token_hex(8)
    repairs = (*_recent(earlier.repairs), time.time()) if earlier else ()
    draft = folder.with_suffix(".making")

    def undisturbed() -> bool:
        with contextlib.suppress(FileNotFoundError):
            return draft.read_bytes() == token.encode()
        return False

    try:
        draft.write_text(token)
        receipt_path(folder).unlink(missing_ok=True)
        remove_folder(folder)
        make(folder)
    except BaseException as error:
        if undisturbed():
            remove_folder(folder)
            draft.unlink()
        elif isinstance(error, RefereeError | FileNotFoundError):
            return
        raise
    size, names = survey(folder)
    receipt = Receipt(token, size, repairs, _inspect(folder, names, unchanging)[0])
    if undisturbed():
        draft.write_bytes(msgspec.json.encode(receipt) + b"\n" + names)
        draft.replace(receipt_path(folder))

"""The cache of snapshots and builds, which many referees share and any of them may be killed in.

Each process lists the keys that it has used in a file of its own, whose lock it holds. The system
drops the lock however the process ends, so an unlocked list is a dead one's. The lock `leases.lock`
keeps lists from growing while the cache is being trimmed.

Beside the folder KEY, KEY.lock lets one referee make it at a time. KEY.done is written last: a line
of JSON (`Receipt`), and then the names of the files, so that the loss of one can be seen.
"""

import contextlib
import functools
import os
import re
import secrets
import shutil
import stat
import tempfile
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from referee.errors import InputError, MachineError, RefereeError
from referee.files import PACKAGE, cache_folder
from referee.text import MIB

if TYPE_CHECKING:
    from filelock import BaseFileLock

_one_thread = threading.Lock()

DEFAULT_LIMIT_MB = 10_000
SECTIONS = {
    "archives": "packed bots",
    "builds": "builds",
    "python": "Python environments",
    "checks": "replays from bot check",
    "probes": "games that were tried",
    "scratch": "temporary files",
}

_OUR_NAMES = {
    "archives": re.compile(r"[0-9a-f]{64}\.zip"),
    "builds": re.compile(r"[0-9a-f]{32}-[\w-]+"),
    "python": re.compile(r"[0-9a-f]{20}"),
    "checks": re.compile(r"[0-9a-f]{12}-.+\.jsonl"),
    "probes": re.compile(r"[0-9a-f]{64}"),
    "scratch": re.compile(r"tmp\w{8}"),
}
_SECONDS_BETWEEN_TRIMS = 60
_SCRATCH_SECONDS = 86_400  # after this, a temporary folder is one that a killed referee left

_ATTEMPTS = 3
_MAX_LISTING_BYTES = 2 * MIB  # a stranger's build can make any number of files
_MAX_REPAIRS, _REPAIR_SECONDS = 3, 3600


@contextlib.contextmanager
def writing_the_cache() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MachineError(
            f"Could not use {error.filename or cache_folder()}: {error.strerror or error}. Free "
            "some disk, or set REFEREE_CACHE to a folder that you can write to."
        ) from None


def cache_section(name: str) -> Path:
    # Private, as it holds other people's source code.
    cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    section = cache_folder() / name
    section.mkdir(mode=0o700, exist_ok=True)
    return section


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """On the cache's disk, so that what is made here can be moved into it at a stroke."""
    with writing_the_cache(), tempfile.TemporaryDirectory(dir=cache_section("scratch")) as folder:
        yield Path(folder)


def without_cache(text: str) -> str:
    """A traceback then names files as their author does, and not where this machine keeps them."""
    if os.sep not in text:
        return text
    return _paths_in(cache_folder()).sub("", text).replace(f'"{PACKAGE}{os.sep}', '"referee/')


@functools.cache
def _paths_in(cache: Path) -> re.Pattern[str]:
    spellings = "|".join(re.escape(str(path)) for path in (cache, cache.resolve()))
    return re.compile(rf"(?:file://)?(?:{spellings})[/\\](?:builds[/\\][\w.-]+[/\\])?")


def remove_folder(folder: Path) -> None:
    """Also what a build left read-only (Go's modules are), or too deep for `shutil.rmtree`."""
    if not folder.exists():
        return
    folder.chmod(stat.S_IRWXU)
    with tempfile.TemporaryDirectory(dir=folder.parent) as flattened:
        pending, moved = [folder], 0
        while pending:
            for entry in list(pending.pop().iterdir()):
                if entry.is_dir() and not entry.is_symlink():
                    entry.chmod(stat.S_IRWXU)
                    moved += 1
                    pending.append(entry.rename(Path(flattened, str(moved))))
        shutil.rmtree(folder)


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
                os.utime(_receipt_path(folder))  # when it was last used
            return found
        for _ in range(_ATTEMPTS):
            with _lock_of(cache_section(section) / key):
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
    _receipt_path(folder).unlink(missing_ok=True)
    remove_folder(folder)
    for suffix in (".making", ".lock"):
        folder.with_suffix(suffix).unlink(missing_ok=True)


def _receipt_path(folder: Path) -> Path:
    return folder.with_suffix(".done")


def read_receipt(folder: Path) -> Receipt | None:
    try:
        with _receipt_path(folder).open("rb") as file:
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
        line, _, names = _receipt_path(folder).read_bytes().partition(b"\n")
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
        _receipt_path(folder).unlink(missing_ok=True)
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
        draft.replace(_receipt_path(folder))


class _LeaseList:
    """The keys that this process has used in one cache."""

    def __init__(self, folder: Path) -> None:
        self.keys: set[str] = set()
        self.path = folder / f"{secrets.token_hex(8)}.keys"
        self._lock = _lock_of(self.path)
        self._lock.acquire()


_own_lists: dict[Path, _LeaseList] = {}  # by the cache's `leases` folder


def lease(key: str) -> None:
    """Keep what is cached under `key` until this process ends. Call it before looking for that."""
    # A cache that cannot be written cannot be trimmed either.
    with contextlib.suppress(OSError), _one_thread:
        folder = cache_section("leases")
        own, unlisted = _own_lists.get(folder), {key}
        if own and not own.path.exists():  # the cache has been deleted
            unlisted, own = {key, *own.keys}, None
        if own and key in own.keys:
            return
        with _lock_of(folder):
            if not own:
                _remove_dead_lists(folder)
                own = _own_lists[folder] = _LeaseList(folder)
            with own.path.open("a", encoding="ascii") as file:
                file.writelines(f"{each}\n" for each in unlisted)
        own.keys |= unlisted


@contextlib.contextmanager
def leased_keys() -> Iterator[set[str]]:
    """Those of every running referee. None is added until the block ends."""
    with _lock_of(folder := cache_section("leases")):
        _remove_dead_lists(folder)
        yield {key for path in folder.glob("*.keys") for key in path.read_text("ascii").split()}


def bot_key(digest: str) -> str:
    """Covers a version's archive and its builds, whose names start with it."""
    return digest[:32]


def _remove_dead_lists(folder: Path) -> None:
    for path in folder.glob("*.keys"):
        with contextlib.suppress(OSError):  # which `filelock.Timeout` is
            with _lock_of(path).acquire(blocking=False):
                path.unlink()
            path.with_suffix(".lock").unlink()


def _lock_of(path: Path) -> "BaseFileLock":
    from filelock import FileLock  # which a command that only reads results need not load

    return FileLock(path.with_suffix(".lock"), thread_local=False, poll_interval=0.005)


class CacheEntry(msgspec.Struct, frozen=True):
    section: str
    path: Path
    size: int
    last_used: float
    in_use: bool


def limit_mb() -> int:
    chosen = os.environ.get("REFEREE_CACHE_MB", "").strip() or str(DEFAULT_LIMIT_MB)
    if not chosen.isdecimal():
        raise InputError(f"REFEREE_CACHE_MB is {chosen!r}. Set it to a whole number, such as 5000.")
    return int(chosen)


def cache_entries() -> list[CacheEntry]:
    """Measured afresh, so with the files that bots have written."""
    with writing_the_cache(), leased_keys() as leased:
        return list(_entries(leased, measure=True))


def trim(to_mb: int, *, measure: bool = True) -> list[CacheEntry]:
    """Returns what it removed. What is in use stays, even if that is more than `to_mb`."""
    removed = []
    with writing_the_cache(), leased_keys() as leased:
        entries = sorted(_entries(leased, measure), key=lambda entry: entry.last_used)
        size = sum(entry.size for entry in entries)
        for entry in entries:
            if entry.in_use or (to_mb and size <= to_mb * MIB):
                continue
            if entry.section in ("builds", "python"):
                forget(entry.path)
            elif entry.path.is_dir():
                remove_folder(entry.path)
            else:
                entry.path.unlink(missing_ok=True)
            size -= entry.size
            removed.append(entry)
    return removed


def trim_when_due() -> None:
    """For whatever may have added to the cache. It costs nearly nothing when it is not due."""
    limit, stamp = limit_mb(), cache_folder() / "trimmed"
    with contextlib.suppress(OSError):
        if 0 <= time.time() - stamp.stat().st_mtime < _SECONDS_BETWEEN_TRIMS:
            return
    # What cannot be tidied must not stop a tournament; `referee cache --trim` says why.
    with contextlib.suppress(OSError, MachineError):
        stamp.touch()
        trim(limit, measure=False)


def _entries(leased: set[str], measure: bool) -> Iterator[CacheEntry]:
    for section in SECTIONS:
        for path in (cache_folder() / section).glob("*"):
            # REFEREE_CACHE may name a folder that holds the user's own files too.
            if not _OUR_NAMES[section].fullmatch(path.name):
                continue
            with contextlib.suppress(FileNotFoundError):
                status = path.stat()
                size, last_used = status.st_size, status.st_mtime
                if path.is_dir():
                    receipt = read_receipt(path)
                    size = receipt.size if receipt and not measure else survey(path)[0]
                    last_used = _receipt_path(path).stat().st_mtime if receipt else last_used
                is_fresh = section == "scratch" and time.time() - last_used < _SCRATCH_SECONDS
                in_use = is_fresh or bot_key(path.name) in leased
                yield CacheEntry(section, path, size, last_used, in_use)

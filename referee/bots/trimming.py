"""Keeping the cache within its limit, by removing what was used longest ago."""

import contextlib
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec

from referee.bots.cache import remove_folder, writing_the_cache
from referee.bots.cached_folder import forget, read_receipt, receipt_path, survey
from referee.bots.leases import bot_key, leased_keys
from referee.errors import InputError, MachineError
from referee.resources import cache_folder
from referee.text import MIB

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
                    last_used = receipt_path(path).stat().st_mtime if receipt else last_used
                is_fresh = section == "scratch" and time.time() - last_used < _SCRATCH_SECONDS
                in_use = is_fresh or bot_key(path.name) in leased
                yield CacheEntry(section, path, size, last_used, in_use)

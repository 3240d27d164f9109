"""How many matches this machine can play at once."""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path


def default_jobs(players: int) -> int:
    return jobs_for(available_cores(), players)


def jobs_for(cores: int, players: int) -> int:
    """One match a core; fewer for tables of more than three, whose seats may all think at once."""
    return max(1, cores * 3 // max(3, players))


def available_cores(root: Path = Path("/")) -> int:
    """Those that this process may run on, or fewer if its control group has a quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, min([cores or 1, *map(math.ceil, _quotas(root))]))


def _quotas(root: Path) -> Iterator[float]:
    """In cores, of this process's control group and those above it, in either version."""
    try:
        memberships = (root / "proc/self/cgroup").read_text().splitlines()
    except OSError:
        return
    for _, controllers, name in (line.split(":", 2) for line in memberships):
        if controllers and "cpu" not in controllers.split(","):
            continue
        files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
        group = Path(name.lstrip("/"))
        for each in (group, *group.parents):
            folder = root / "sys/fs/cgroup" / controllers / each
            with contextlib.suppress(OSError, ValueError):  # no such file, or "max"
                words = " ".join((folder / file).read_text() for file in files).split()
                quota, period = map(int, words)
                if quota > 0:
                    yield quota / period

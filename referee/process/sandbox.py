"""What a confined command may see and use, and the bubblewrap arguments that say so."""

import os
import platform
import re
import socket
from collections.abc import Iterable
from pathlib import Path

import msgspec

from referee.process.bubblewrap import Bubblewrap
from referee.process.mounts import mount_arguments
from referee.process.seccomp import filter_program, shared_mapping_filter
from referee.process.toolchains import find_toolchains
from referee.resources import cache_folder
from referee.text import MIB

_TEMPORARY = ("/tmp", "/dev/shm")
_NOBODY = "65534"


class Sandbox(msgspec.Struct, frozen=True):
    memory_mb: int = 1024
    paths: tuple[str, ...] = ()
    """More files and folders for bots to read."""
    hidden: tuple[str, ...] = ()
    """Files to keep from bots even inside a folder that they can read: the database."""
    is_required: bool = False
    """Whether no flag could lift it, as for a submitted bot."""


class ResourceLimits(msgspec.Struct, frozen=True):
    memory_mb: int
    disk_mb: int
    processes: int
    threads: int

    @classmethod
    def of(cls, sandbox: Sandbox, building: bool) -> "ResourceLimits":
        if building:
            return cls(max(sandbox.memory_mb, 4096), disk_mb=2048, processes=256, threads=4096)
        return cls(sandbox.memory_mb, disk_mb=128, processes=32, threads=512)

    def times(self, count: int) -> "ResourceLimits":
        return ResourceLimits(*(count * limit for limit in msgspec.structs.astuple(self)))

    def describe(self, limit: str) -> str:
        return {
            "memory": f"over the memory limit of {self.memory_mb} MB",
            "disk": f"over the disk limit of {self.disk_mb} MB",
            "processes": f"over the limit of {self.processes} processes or {self.threads} threads",
            "pause": "ran while it was paused between matches",
        }[limit]

    def for_supervisor(self, writable: Iterable[Path]) -> dict[str, object]:
        """The supervisor enforces the limits; the kernel's, set looser, hold between its looks."""
        rlimits = {
            # Not RLIMIT_AS, and with room to spare: runtimes reserve far more than they touch.
            "RLIMIT_DATA": (2 * self.memory_mb + 1024) * MIB,
            "RLIMIT_FSIZE": self.disk_mb * MIB,
            "RLIMIT_NOFILE": 8 * self.threads,
            "RLIMIT_CORE": 0,
            "RLIMIT_MSGQUEUE": 0,
            "RLIMIT_NICE": 0,
            "RLIMIT_RTPRIO": 0,
        }
        # Older kernels count all of the user's processes, not only this sandbox's.
        if [int(part) for part in re.findall(r"\d+", platform.release())[:2]] >= [5, 14]:
            rlimits["RLIMIT_NPROC"] = self.threads + self.processes
        with socket.socket(socket.AF_UNIX) as sample:
            buffer = sample.getsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF)
        return {
            "memory_bytes": self.memory_mb * MIB,
            "socket_bytes": 2 * buffer,  # a nearly full one takes one more message
            "shared_mapping_filter": shared_mapping_filter(),
            "disk_bytes": self.disk_mb * MIB,
            "processes": self.processes,
            "threads": self.threads,
            "temporary": _TEMPORARY,
            "writable": [os.fsencode(path.absolute()) for path in writable if path.is_dir()],
            "rlimits": rlimits,
        }


class Confinement(msgspec.Struct, frozen=True):
    """The sandbox of one command."""

    bubblewrap: Bubblewrap
    sandbox: Sandbox
    limits: ResourceLimits
    readable: tuple[Path, ...]
    writable: tuple[Path, ...]

    def wrapper(self, info_fd: int) -> tuple[list[str], int]:
        """What goes before the command, and a new descriptor that it must inherit."""
        recent = self.bubblewrap.is_recent
        size = ["--size", str(self.limits.disk_mb * MIB)] if recent else []
        databases = [*self.sandbox.hidden, os.environ.get("REFEREE_DB") or "referee.db"]
        mounts = mount_arguments(
            shared=[*find_toolchains().paths, *map(Path, self.sandbox.paths)],
            hidden=[cache_folder(), *map(Path, databases)],
            readable=self.readable,
            writable=self.writable,
        )
        rules, rules_writer = os.pipe()
        with os.fdopen(rules_writer, "wb") as file:
            file.write(filter_program())
        return [
            self.bubblewrap.path,
            *("--unshare-all", "--unshare-user", "--cap-drop", "ALL"),
            *(["--disable-userns"] if recent else []),
            *("--uid", _NOBODY, "--gid", _NOBODY, "--hostname", "sandbox"),
            *("--as-pid-1", "--info-fd", str(info_fd), "--seccomp", str(rules)),
            # /dev/full also reads as zeros, but cannot be mapped as memory that nobody counts.
            *("--dev", "/dev", "--dev-bind", "/dev/full", "/dev/zero"),
            *(word for folder in _TEMPORARY for word in (*size, "--tmpfs", folder)),
            *mounts,
            *("--proc", "/proc", "--remount-ro", "/proc"),
            *("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/", "--"),
        ], rules


def search_path(sandbox: Sandbox | None) -> str:
    """The PATH that a command gets."""
    ours = os.environ.get("PATH", os.defpath)
    if not sandbox:
        return ours
    added = [Path(path).absolute() for path in sandbox.paths]
    folders = [
        *(path / "bin" for path in added if (path / "bin").is_dir()),
        *(
            path
            for path in map(Path, ours.split(os.pathsep))
            if any(map(path.is_relative_to, added))
        ),
        *find_toolchains().program_folders,
    ]
    # A PATH has no way to write a folder with a colon in its name.
    return os.pathsep.join(name for name in dict.fromkeys(map(str, folders)) if ":" not in name)


def sandbox_environment(sandbox: Sandbox, limits: ResourceLimits) -> dict[str, str]:
    # These runtimes would size their heaps by the machine's memory, and so run over the limit.
    heap_mb = limits.memory_mb * 3 // 4
    return {
        "PATH": search_path(sandbox),
        "HOME": "/tmp",
        "TMPDIR": "/tmp",
        "USER": "nobody",
        "LANG": "C.UTF-8",
        "JAVA_TOOL_OPTIONS": f"-Xmx{heap_mb}m",
        "NODE_OPTIONS": f"--max-old-space-size={heap_mb}",
        "GOTOOLCHAIN": "local",
        "GOMEMLIMIT": f"{heap_mb}MiB",
    }

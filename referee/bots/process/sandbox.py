"""What a confined command may see and use, and the bubblewrap arguments that say so."""

import functools
import os
import platform
import re
import shutil
import socket
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import msgspec

from referee.bots.process.seccomp import can_filter, filter_program, shared_mapping_filter
from referee.bots.process.toolchains import find_toolchains
from referee.errors import MachineError
from referee.files import cache_folder, default_database
from referee.text import MIB

HUNG_SECONDS = 60.0  # for what takes a few milliseconds on an idle machine

_FROM_CONDA = "`conda install -c conda-forge bubblewrap`"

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


class Confinement:
    """The sandbox of one command. The arguments are those of `spawn`."""

    def __init__(
        self,
        sandbox: Sandbox,
        readable: Sequence[Path],
        writable: Sequence[Path],
        building: bool,
        occupants: int,
    ) -> None:
        self._bubblewrap, self._is_recent = find_bubblewrap()
        self._sandbox, self._readable, self._writable = sandbox, readable, writable
        memory_mb = max(sandbox.memory_mb, 4096) if building else sandbox.memory_mb
        self.memory_mb = occupants * memory_mb
        self.disk_mb = occupants * (2048 if building else 128)
        self.processes = occupants * (256 if building else 32)
        self.threads = occupants * (4096 if building else 512)
        self.environment = _environment(sandbox, heap_mb=memory_mb * 3 // 4)

    def describe(self, limit: str) -> str:
        return {
            "memory": f"over the memory limit of {self.memory_mb} MB",
            "disk": f"over the disk limit of {self.disk_mb} MB",
            "processes": f"over the limit of {self.processes} processes or {self.threads} threads",
            "pause": "ran while it was paused between matches",
        }[limit]

    def for_supervisor(self) -> dict[str, object]:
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
            "writable": [os.fsencode(path.absolute()) for path in self._writable if path.is_dir()],
            "rlimits": rlimits,
        }

    def wrapper(self, info_fd: int) -> tuple[list[str], int]:
        """What goes before the command, and a new descriptor that it must inherit."""
        size = ["--size", str(self.disk_mb * MIB)] if self._is_recent else []
        mounts = _mount_arguments(
            shared=[*find_toolchains().paths, *map(Path, self._sandbox.paths)],
            hidden=[cache_folder(), default_database(), *map(Path, self._sandbox.hidden)],
            readable=self._readable,
            writable=self._writable,
        )
        rules, rules_writer = os.pipe()
        with os.fdopen(rules_writer, "wb") as file:
            file.write(filter_program())
        return [
            self._bubblewrap,
            *("--unshare-all", "--unshare-user", "--cap-drop", "ALL"),
            *(["--disable-userns"] if self._is_recent else []),
            *("--uid", _NOBODY, "--gid", _NOBODY, "--hostname", "sandbox"),
            *("--as-pid-1", "--info-fd", str(info_fd), "--seccomp", str(rules)),
            # /dev/full also reads as zeros, but cannot be mapped as memory that nobody counts.
            *("--dev", "/dev", "--dev-bind", "/dev/full", "/dev/zero"),
            *(word for folder in _TEMPORARY for word in (*size, "--tmpfs", folder)),
            *mounts,
            *("--proc", "/proc", "--remount-ro", "/proc"),
            *("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/", "--"),
        ], rules


def can_read(sandbox: Sandbox, path: Path) -> bool:
    shared = [*find_toolchains().paths, *map(Path, sandbox.paths)]
    return any(path.resolve().is_relative_to(folder.resolve()) for folder in shared)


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


def _environment(sandbox: Sandbox, heap_mb: int) -> dict[str, str]:
    # These runtimes would size their heaps by the machine's memory, and so run over the limit.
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


def find_bubblewrap() -> tuple[str, bool]:
    """Its path, and whether it has --size and --disable-userns.

    If not, the supervisor and filter stand in.
    """
    if sys.platform != "linux":
        raise MachineError("It needs Linux: on Windows use WSL 2, and on macOS a virtual machine.")
    if not (path := shutil.which("bwrap")):
        raise MachineError(
            "Its program, bwrap, is not installed on this machine. Get it with "
            f"`apt install bubblewrap`, `dnf install bubblewrap` or {_FROM_CONDA}."
        )
    return path, _is_recent(path)


@functools.cache
def _is_recent(path: str) -> bool:
    try:
        said = subprocess.run(
            [path, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=HUNG_SECONDS
        ).stdout
    except subprocess.TimeoutExpired:
        raise MachineError(f"{path} gave no answer in {HUNG_SECONDS:g} s.") from None
    if not (found := re.search(rb"(\d+)\.(\d+)\S*", said)):
        return True  # if it is broken, its first run says how
    version, oldest = (int(found[1]), int(found[2])), (0, 4) if can_filter() else (0, 8)
    if version < oldest:
        raise MachineError(
            f"{path} is bubblewrap {found[0].decode()}, and the sandbox needs "
            f"{oldest[0]}.{oldest[1]} or later. Get a newer one with {_FROM_CONDA}, and put it "
            "first on the PATH."
        )
    return version >= (0, 8)


def _mount_arguments(
    shared: Iterable[Path],
    hidden: Iterable[Path],
    readable: Iterable[Path],
    writable: Iterable[Path],
) -> list[str]:
    """Bubblewrap's arguments. What is `hidden` is cut out of `shared` and `readable` folders."""
    visible, shared_links = _resolve(tuple(path.absolute() for path in shared))
    links = dict(shared_links)
    secrets = [path.resolve() for path in hidden]
    # A bot's own folders are inside the hidden cache, and may be shown; the shared ones may not.
    visible = [path for path in visible if not any(_within(path, each) for each in secrets)]
    own = {_follow(path, links) for path in readable}
    changeable = {_follow(path, links) for path in writable}
    parts = [part for path in _outermost([*visible, *own]) for part in _without(path, secrets)]
    bound = _outermost(part for part in [*parts, *own] if not _holds_any(part, secrets))
    arguments = []
    for path in bound:
        if path.is_symlink():
            links[path] = path.readlink()
        else:
            arguments += ["--ro-bind-try", str(path), str(path)]
    for path in sorted(changeable):
        arguments += ["--bind", str(path), str(path)]
    for link, target in links.items():
        if not any(link != path and _within(link, path) for path in [*bound, *changeable]):
            arguments += ["--symlink", str(target), str(link)]
    return arguments


@functools.lru_cache(maxsize=8)
def _resolve(shared: tuple[Path, ...]) -> tuple[list[Path], dict[Path, Path]]:
    """The real paths and the links to them, which are the same for every bot."""
    links: dict[Path, Path] = {}
    return _outermost(_follow(path, links) for path in shared), links


def _within(path: Path, folder: Path) -> bool:
    """As `is_relative_to`, which is slow enough to be most of the work here."""
    return f"{path}/".startswith(f"{folder}/") or str(folder) == "/"


def _follow(path: Path, links: dict[Path, Path]) -> Path:
    """The real path, noting the links on the way so that the given one works inside too."""
    real = Path("/")
    for name in path.absolute().parts[1:]:
        real = real.parent if name == ".." else real / name
        if real.is_symlink():
            seen = real in links
            links[real] = real.readlink()
            real = (
                Path(os.path.realpath(real)) if seen else _follow(real.parent / links[real], links)
            )
    return real


def _outermost(paths: Iterable[Path]) -> list[Path]:
    kept: list[Path] = []
    for path in sorted(set(paths), key=lambda path: path.parts):
        if not (kept and _within(path, kept[-1])):
            kept.append(path)
    return kept


def _holds_any(folder: Path, secrets: list[Path]) -> bool:
    return any(_within(secret, folder) for secret in secrets)


def _without(path: Path, secrets: list[Path]) -> Iterator[Path]:
    """`path` in the largest parts that hold no secret.

    Covering the secret instead would miss the files that SQLite makes beside it later.
    """
    if not _holds_any(path, secrets):
        yield path
    elif path not in secrets and path.is_dir():
        beside = tuple(s.name + end for s in secrets if s.parent == path for end in "-.")
        for entry in path.iterdir():
            if not entry.name.startswith(beside):
                yield from _without(entry, secrets)

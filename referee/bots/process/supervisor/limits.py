"""Whether the processes of a sandbox use more than they may.

Memory is what the processes hold privately, with their page tables, and what the kernel holds for
them: temporary files, shared mappings, and the buffers of pipes and sockets.
"""


# ruff: noqa: PTH123

import errno
import os
import stat
import struct

from .linux import SECCOMP_NEW_LISTENER, entries, install_filter, process_ids, read, total

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

RECEIVE, SEND = 0xC0502100, 0xC0182101  # SECCOMP_IOCTL_NOTIF_*
REQUEST, RESPONSE = "=Q32xQ32x", "=QqiI"  # its id and second argument; id, value, error and flags
CONTINUE = 1
NAMES = (b"/dev/zero (deleted)", b"/anon_hugepage (deleted)", b"[anon_shmem:")  # in `maps`
SIZES_KEPT = 1024

BYTES_PER_FILE = 4096  # so that empty files are not free
PIPE_BYTES = 16 * os.sysconf("SC_PAGE_SIZE")
FREE_SOCKETS = 8  # a machine may be tuned to give each a buffer of many megabytes


class SharedMappings:
    """Anonymous shared mappings, of whose pages Linux gives no count.

    The pages stay until the last piece of the mapping is gone, even after MADV_DONTNEED or a
    partial munmap. So a seccomp filter shows us the size of each mapping as it is made
    (seccomp_unotify(2)). While N of them exist, the N largest count in full.
    """

    def __init__(self, seccomp: tuple[int, bytes] | None) -> None:
        self.listener: int | None = None
        """Readable when a process waits for `admit`."""
        self._sizes: list[int] = []  # the largest first
        if seccomp:
            try:
                self.listener = install_filter(*seccomp, SECCOMP_NEW_LISTENER)
            except OSError:  # an old kernel, or a container that listens itself
                install_filter(*seccomp, 0)  # with nobody to ask, such a mapping is refused

    def admit(self) -> None:
        from fcntl import ioctl

        assert self.listener is not None
        request = bytearray(struct.calcsize(REQUEST))
        try:
            ioctl(self.listener, RECEIVE, request)
            identity, size = struct.unpack(REQUEST, request)
            self._sizes = sorted([*self._sizes, size], reverse=True)[:SIZES_KEPT]
            try:
                ioctl(self.listener, SEND, struct.pack(RESPONSE, identity, 0, 0, CONTINUE))
            except OSError:  # before Linux 5.5
                ioctl(self.listener, SEND, struct.pack(RESPONSE, identity, 0, -errno.ENOSYS, 0))
        except OSError:  # it was interrupted, or has ended
            pass

    def held_bytes(self, processes: list[str]) -> int:
        """The most that the processes with these folders in /proc can be holding."""
        if not self._sizes:
            return 0
        inodes = set()
        for folder in processes:
            try:
                with open(f"{folder}/maps", "rb") as maps:
                    inodes |= {line.split()[4] for line in maps if any(n in line for n in NAMES)}
            except PermissionError:  # it has hidden itself, and may hold them all
                return sum(self._sizes)
            except OSError:
                continue
        return sum(self._sizes[: len(inodes)]) + self._sizes[-1] * max(0, len(inodes) - SIZES_KEPT)


def limit_passed(limits: "dict[str, Any]", mappings: SharedMappings, walk: bool) -> str | None:
    pids = process_ids()
    if len(pids) > limits["processes"]:
        return "processes"
    statuses = dict(map(folder_and_status, pids))
    if sum(total(status, b"Threads") for status in statuses.values()) > limits["threads"]:
        return "processes"
    room = limits["memory_bytes"]
    for usage in map(os.statvfs, limits["temporary"]):
        stored = (usage.f_blocks - usage.f_bfree) * usage.f_frsize
        if max(stored, (usage.f_files - usage.f_ffree) * BYTES_PER_FILE) > limits["disk_bytes"]:
            return "disk"
        room -= stored
    room -= mappings.held_bytes(list(statuses)) + socket_bytes(limits["socket_bytes"])
    # The exact count is far slower, so it is taken only when a quick upper bound is too high.
    if sum(map(most_bytes, statuses.values())) > room and exact_bytes(statuses) > room:
        return "memory"
    return "disk" if walk and over_disk(limits) else None


def folder_and_status(pid: int) -> tuple[str, bytes]:
    status = read(f"/proc/{pid}/status")
    if b"\nRssAnon:" not in status:  # its first thread has ended, but others may hold memory
        for thread in entries(f"/proc/{pid}/task"):
            if b"\nRssAnon:" in (other := read(f"{thread.path}/status")):
                return thread.path, other
    return f"/proc/{pid}", status


def most_bytes(status: bytes) -> int:
    """As if it shared no page with another process, and every descriptor were a full pipe."""
    kib = total(status, b"RssAnon", b"VmSwap", b"VmPTE", b"HugetlbPages")
    return kib * 1024 + total(status, b"FDSize") * PIPE_BYTES


def exact_bytes(statuses: dict[str, bytes]) -> int:
    used, pipes = 0, set()
    for folder, status in statuses.items():
        if kib := total(read(f"{folder}/smaps_rollup"), b"Pss_Anon", b"SwapPss"):
            used += (kib + total(status, b"VmPTE", b"HugetlbPages")) * 1024
            pipes |= set(map(pipe_behind, entries(f"{folder}/fd")))
        elif b"\nRssAnon:" in read(f"{folder}/status"):  # it has not ended, but hidden itself
            used += most_bytes(status)
    return used + len(pipes - {None}) * PIPE_BYTES


def pipe_behind(descriptor: os.DirEntry[str]) -> tuple[int, int] | None:
    try:
        status = descriptor.stat()
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISFIFO(status.st_mode) else None


def socket_bytes(each: int) -> int:
    """Every socket counts as full. TCP's buffers grow by themselves, so they are looked up."""
    counts = read("/proc/net/sockstat").split()  # "sockets: used N ..."
    sockets = int(counts[2]) if counts else 0
    used = max(0, sockets - FREE_SOCKETS) * each
    for table, summary in (("tcp", "sockstat"), ("tcp6", "sockstat6")) if sockets else ():
        if b": inuse 0" not in read(f"/proc/net/{summary}").partition(b"TCP")[2][:10]:
            for row in read(f"/proc/net/{table}").splitlines()[1:]:
                used += sum(int(queue, 16) for queue in row.split()[4].split(b":"))
    return used


def over_disk(limits: "dict[str, Any]") -> bool:
    """Whether the writable folders hold too much, with files that were deleted but are open."""
    folders, used = list(limits["writable"]), 0
    for pid in process_ids() if folders else []:
        used += sum(disk_use(file, deleted=True) for file in entries(f"/proc/{pid}/fd"))
    while folders and used <= limits["disk_bytes"]:
        try:
            listing = list(os.scandir(folders.pop()))
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return True  # a folder that we may not look into could hold anything
        used += sum(disk_use(entry, deleted=False) for entry in listing)
        folders += [entry.path for entry in listing if entry.is_dir(follow_symlinks=False)]
    return bool(used > limits["disk_bytes"])


def disk_use(entry: os.DirEntry[str], deleted: bool) -> int:
    try:
        status = entry.stat(follow_symlinks=deleted)
    except OSError:
        return 0
    if deleted:
        return 0 if status.st_nlink else status.st_blocks * 512
    return max(BYTES_PER_FILE, status.st_blocks * 512 // max(1, status.st_nlink))

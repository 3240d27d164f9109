"""Counting shared anonymous mappings, which can hold memory that is in no process's size.

Their pages stay until the last piece of the mapping is gone, even after MADV_DONTNEED or a partial
munmap, and Linux does not say how many there are. So a seccomp filter shows us the size of each
mapping as it is made (seccomp_unotify(2)). While N of them exist, the N largest count in full.
"""

# ruff: noqa: PTH123

import errno
import struct

from .libc import SECCOMP_NEW_LISTENER, install_filter

RECEIVE, SEND = 0xC0502100, 0xC0182101  # SECCOMP_IOCTL_NOTIF_*
REQUEST, RESPONSE = "=Q32xQ32x", "=QqiI"  # its id and second argument; id, value, error and flags
CONTINUE = 1
NAMES = (b"/dev/zero (deleted)", b"/anon_hugepage (deleted)", b"[anon_shmem:")  # in `maps`
SIZES_KEPT = 1024


class SharedMappings:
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

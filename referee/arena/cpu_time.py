"""What Linux says of a bot's processes: their CPU time, and their waits for a core.

The counters are described in proc(5) and in the kernel's Documentation/scheduler/sched-stats.rst.
"""

import contextlib
import os
import socket
import sys
import time
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path

RAN, QUEUED, SWITCHES = range(3)  # in `schedstat`: nanoseconds, nanoseconds, times given a core

_GONE = (FileNotFoundError, ProcessLookupError, PermissionError)
_KEPT_DESCRIPTORS = 24  # for one bot's threads; reopening a file costs six times as much
_NEW_IDS_TRIED = 256  # past this, it is quicker to look at every process
_FORK_NS = 50_000_000  # an id is given out a moment before it shows in /proc
_READING_ERROR_NS = 100_000  # the counters are not all read at one instant
_TICKED, _EXACT = 0, 2  # a process's CPU clocks: CPUCLOCK_PROF and CPUCLOCK_SCHED
_PARENT, _REAPED_USER, _REAPED_SYSTEM = 1, 13, 14  # in `stat`, counting from the state


@cache
def has_counters() -> bool:
    if sys.platform != "linux":
        return False
    own = _read("/proc/self/stat").startswith(b"%d " % os.getpid())
    return own and _read("/proc/self/schedstat").split()[SWITCHES:] not in ([], [b"0"])


class ThreadWaits:
    """One thread's run-queue counters. A wait is counted when it ends."""

    def __init__(self, path: str = "/proc/thread-self", keep_open: bool = True) -> None:
        self.path = path
        self._descriptor = os.open(f"{path}/schedstat", os.O_RDONLY) if keep_open else -1

    def read(self) -> list[bytes]:
        """The fields of its `schedstat`, or nothing once it is gone."""
        if self._descriptor < 0:
            return _read(f"{self.path}/schedstat").split()
        try:
            return os.pread(self._descriptor, 80, 0).split()
        except ProcessLookupError:
            return []

    def close(self) -> None:
        if self._descriptor >= 0:
            os.close(self._descriptor)
            self._descriptor = -1


class ProcessTree:
    """Every process and thread beneath a supervisor.

    Not every kernel lists a process's children, so new ones are found by the ids given out since
    the last reading. While none are, a reading takes two system calls a process, one a thread.
    """

    def __init__(self, supervisor: int) -> None:
        self.unticked = 0
        """How much of their CPU time, at the last reading, the kernel's timer had not seen.

        The timer books each tick to whichever process it interrupts. That is coarse, but a core
        that the host has paused gets no ticks, though its exact clock may run on.
        """
        self._supervisor = supervisor
        self._newest_id = supervisor
        self._not_shown: list[int] = []
        self._retry_at = 0
        self._cpu: dict[int, int] = {}  # by living process
        self._unticked: dict[int, int] = {}  # likewise
        self._threads: dict[int, ThreadWaits] = {}
        self._queued: dict[int, int] = {}  # by living thread
        self._total_queued = self._cpu_of_ended_threads = 0
        self._read_at = time.monotonic_ns()
        # Two lower bounds on the CPU time of ended processes: as last read, and as their parents
        # were told. The first misses the short-lived, the second those that nobody waited for.
        self._ended_cpu = self._reaped_cpu = 0

    def read(self) -> tuple[int, int]:
        """The nanoseconds that all have run, and that all have stood in the run queue."""
        changed = self._find_new()
        for pid in tuple(self._cpu):
            try:
                self._cpu[pid] = _cpu_clock(pid, _EXACT)
                unticked = self._cpu[pid] - _cpu_clock(pid, _TICKED)
            except OSError:
                self._forget(pid)
                changed = True
            else:
                self.unticked += unticked - self._unticked.get(pid, 0)
                self._unticked[pid] = unticked
        if changed:
            self._reaped_cpu = sum(map(_reaped_cpu, [self._supervisor, *self._cpu]))
        cpu = sum(self._cpu.values()) + max(self._ended_cpu, self._reaped_cpu)
        self._allow_for_ended_threads(cpu - self._read_threads())
        return cpu, self._total_queued

    def wants_a_core(self) -> bool:
        return any(_stat(thread.path)[:1] == [b"R"] for thread in self._threads.values())

    def close(self) -> None:
        while self._threads:
            self._threads.popitem()[1].close()

    def _read_threads(self) -> int:
        """Add their new waits to the total, and return how long the living ones have run."""
        ran = 0
        for tid, thread in tuple(self._threads.items()):
            if not (counters := thread.read()):
                self._threads.pop(tid).close()
                del self._queued[tid]
                continue
            ran += int(counters[RAN])
            if (more := int(counters[QUEUED]) - self._queued[tid]) > 0:
                self._queued[tid] += more
                self._total_queued += more
        return ran

    def _allow_for_ended_threads(self, their_cpu: int) -> None:
        """Their last waits went with them. On a crowded machine, take it that they were long."""
        now = time.monotonic_ns()
        if their_cpu > self._cpu_of_ended_threads + _READING_ERROR_NS and _is_crowded():
            # Twice, for a wait that was in progress at the last reading.
            self._total_queued += 2 * (now - self._read_at)
        # The figure dips when a living thread runs between two counters' readings.
        self._cpu_of_ended_threads = max(self._cpu_of_ended_threads, their_cpu)
        self._read_at = now

    def _find_new(self) -> bool:
        """Whether any process or thread has been started on this machine."""
        if self._not_shown and time.monotonic_ns() > self._retry_at:
            self._try(self._not_shown)
            self._not_shown = []
        newest = int(os.pread(_newest_id_file(), 80, 0).split()[-1])
        known, self._newest_id = self._newest_id, newest
        if newest == known:
            return False
        if not known < newest < known + _NEW_IDS_TRIED:
            self._search_all()
            return True
        if not self._not_shown:
            self._retry_at = time.monotonic_ns() + _FORK_NS
        self._not_shown += self._try(range(known + 1, newest + 1))
        return True

    def _try(self, ids: Iterable[int]) -> list[int]:
        """Take in those that are the bot's, and return those that /proc does not show."""
        not_shown = []
        for tid in ids:
            if not (status := _read(f"/proc/{tid}/status")):
                not_shown.append(tid)
            elif tid not in self._threads:
                pid, parent = _number(status, b"\nTgid:"), _number(status, b"\nPPid:")
                if parent == self._supervisor or parent in self._cpu:
                    self._take_in(pid)
        return not_shown

    def _search_all(self) -> None:
        children = defaultdict(list)
        for pid in _ids_in("/proc"):
            children[_parent(pid)].append(pid)
        members = children.pop(self._supervisor, [])
        for pid in members:
            members += children.pop(pid, [])
            self._take_in(pid)
        for pid in self._cpu.keys() - members:  # its id may be a stranger's by now
            self._forget(pid)

    def _forget(self, pid: int) -> None:
        self._ended_cpu += self._cpu.pop(pid)
        self._unticked.pop(pid, None)

    def _take_in(self, pid: int) -> None:
        self._cpu.setdefault(pid, 0)
        for tid in _ids_in(f"/proc/{pid}/task") - self._threads.keys():
            with contextlib.suppress(*_GONE):
                keep_open = len(self._threads) < _KEPT_DESCRIPTORS
                self._threads[tid] = ThreadWaits(f"/proc/{pid}/task/{tid}", keep_open)
                self._queued[tid] = 0


def connects_from_beneath(connection: socket.socket, supervisor: int) -> bool:
    """Whether the other end of a unix socket is a process under this supervisor."""
    pid = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED)
    while pid and pid != supervisor:
        pid = _parent(pid)
    return pid == supervisor


def ticks_to_ns(field: bytes) -> int:
    """Of a time in /proc that is counted in hundredths of a second."""
    return int(field) * 10**9 // os.sysconf("SC_CLK_TCK")


def cpu_clock_lag_ns() -> int:
    """A running process's CPU clock, read from another, is behind by up to one kernel tick."""
    return int(time.clock_getres(6) * 1e9)  # CLOCK_MONOTONIC_COARSE


def _cpu_clock(pid: int, kind: int) -> int:
    return time.clock_gettime_ns(~pid << 3 | kind)  # as clock_getcpuclockid(3) numbers them


@cache
def _newest_id_file() -> int:
    try:
        return os.open("/proc/sys/kernel/ns_last_pid", os.O_RDONLY)
    except _GONE:
        return os.open("/proc/loadavg", os.O_RDONLY)  # the same number, but containers may fake it


def _is_crowded() -> bool:
    """Whether more threads want a core than there are cores, this one aside."""
    runnable = _read("/proc/loadavg").split()[3].partition(b"/")[0]
    return int(runnable) - 1 > len(os.sched_getaffinity(0))


def _parent(pid: int) -> int:
    fields = _stat(f"/proc/{pid}")
    return int(fields[_PARENT]) if fields else 0


def _reaped_cpu(pid: int) -> int:
    fields = _stat(f"/proc/{pid}")
    return ticks_to_ns(fields[_REAPED_USER]) + ticks_to_ns(fields[_REAPED_SYSTEM]) if fields else 0


def _stat(folder: str) -> list[bytes]:
    return _read(f"{folder}/stat").rpartition(b")")[2].split()


def _number(status: bytes, key: bytes) -> int:
    return int(status.partition(key)[2].split(None, 1)[0])


def _ids_in(folder: str) -> set[int]:
    try:
        return {int(entry.name) for entry in Path(folder).iterdir() if entry.name.isdigit()}
    except _GONE:
        return set()


def _read(path: str) -> bytes:
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            return os.read(descriptor, 1024)
        finally:
            os.close(descriptor)
    except _GONE:
        return b""

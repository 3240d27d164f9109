"""The parent of one command, which ends all its descendants when the referee goes away.

This runs as a script under `python -I -S`, once for every bot process, so it imports as little as
it can and nothing from `referee`. Standard input brings one marshalled order and then stays silent:
its end is the signal to stop. Standard output takes reports, one a line:

    started
    unstarted ERRNO             the command could not be executed
    exited CODE                 negative for a signal
    over LIMIT                  `memory`, `processes` or `disk`

In the sandbox this is process 1, which the command can neither signal nor outlive.
"""

# ruff: noqa: PTH110, PTH123, PTH208

import _signal as signal  # type: ignore[import-not-found]  # `signal` would import `enum`
import marshal
import os
import select
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PR_SET_PDEATHSIG, PR_SET_DUMPABLE, PR_SET_CHILD_SUBREAPER = 1, 4, 36
IGNORED_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGPIPE, signal.SIGXFSZ)
WATCH_SECONDS = 0.1
WATCHES_PER_DISK_WALK = 5
BYTES_PER_FILE = 4096  # so that empty files are not free


def main() -> None:
    order = marshal.load(sys.stdin.buffer)
    limits = order["limits"]
    for number in IGNORED_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    prctl(PR_SET_CHILD_SUBREAPER, 1)
    if limits:
        prctl(PR_SET_DUMPABLE, 0)  # or the command could trace us, and write our reports
    child_ended = wake_on_child_exit()
    if command := start(order):
        try:
            if ending := wait_for_end(command, child_ended, limits):
                report(ending)
        finally:
            if not limits:  # when process 1 ends, the kernel ends the rest at a stroke
                end_descendants(command)
    os._exit(0)


def report(line: str) -> None:
    os.write(1, line.encode() + b"\n")


def prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        import ctypes

        if ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0))):
            raise OSError(f"prctl({option}) was refused")


def wake_on_child_exit() -> int:
    woken, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    return woken


def start(order: "dict[str, Any]") -> int:
    """The command's process id, or 0 if it could not be executed."""
    failure, failure_writer = os.pipe()
    # Reported first, because the command's first act may be to kill us.
    go, go_writer = os.pipe()
    command = os.fork()
    if not command:
        try:
            os.close(go_writer)
            become_command(order, go)
        except OSError as error:
            os.write(failure_writer, b"%d" % (error.errno or 0))
        finally:
            os._exit(127)
    report("started")
    for descriptor in (go, go_writer, failure_writer, *order["pipes"]):
        os.close(descriptor)
    if errno := os.read(failure, 16):
        report(f"unstarted {int(errno)}")
        os.waitpid(command, 0)
        return 0
    return command


def become_command(order: "dict[str, Any]", go: int) -> None:
    os.setsid()  # what it does to its own process group does not reach us
    prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    for number in IGNORED_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    for standard, pipe in enumerate(order["pipes"]):
        os.dup2(pipe, standard)
        os.close(pipe)
    os.chdir(order["cwd"])
    if order["limits"]:
        set_resource_limits(order["limits"]["rlimits"])
    os.read(go, 1)
    os.execvpe(order["argv"][0], order["argv"], order["env"])


def set_resource_limits(rlimits: dict[str, int]) -> None:
    import resource

    for name, value in rlimits.items():
        kind = getattr(resource, name)
        ceiling = resource.getrlimit(kind)[1]
        allowed = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
        resource.setrlimit(kind, (allowed, allowed))


def wait_for_end(command: int, child_ended: int, limits: "dict[str, Any] | None") -> str | None:
    """The report of how the command ended, or None if the referee wants it stopped."""
    from time import monotonic

    poll = select.poll()
    poll.register(0, select.POLLIN)
    poll.register(child_ended, select.POLLIN)
    watches, next_watch = 0, monotonic() + WATCH_SECONDS
    while True:
        ready = dict(poll.poll(max(0, next_watch - monotonic()) * 1000 if limits else None))
        if child_ended in ready:
            os.read(child_ended, 4096)
            if (code := reap(command)) is not None:
                return "over disk" if limits and over_disk(limits) else f"exited {code}"
        if 0 in ready:
            return None
        if limits and monotonic() >= next_watch:
            watches += 1
            if limit := limit_passed(limits, walk=watches % WATCHES_PER_DISK_WALK == 0):
                return f"over {limit}"
            next_watch = monotonic() + WATCH_SECONDS


def reap(command: int) -> int | None:
    """Collect ended children, whose CPU time thus joins ours. The exit code if `command` is one."""
    while True:
        pid, status = os.waitpid(-1, os.WNOHANG)
        if pid == command:
            return os.waitstatus_to_exitcode(status)
        if not pid:
            return None


def end_descendants(command: int) -> None:
    """Kill our children until there are none: each one's orphans become ours in turn."""
    kill(-command)
    while True:
        try:
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        except ChildProcessError:
            return
        killed = False
        for child, group in children():
            killed |= kill(child)
            kill(-group)
        if not killed:
            return
        os.wait()


def kill(target: int) -> bool:
    if target == -os.getpgrp():
        return False
    try:
        os.kill(target, signal.SIGKILL)
    except OSError:
        return False
    return True


def children() -> list[tuple[int, int]]:
    """The id and process group of each."""
    found = []
    for pid in process_ids():
        fields = read(f"/proc/{pid}/stat").rpartition(b")")[2].split()
        if fields and int(fields[1]) == os.getpid():
            found.append((pid, int(fields[2])))
    return found


def process_ids() -> list[int]:
    names = os.listdir("/proc") if sys.platform == "linux" else []
    return [int(name) for name in names if name.isdigit() and int(name) != os.getpid()]


def read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""


def limit_passed(limits: "dict[str, Any]", walk: bool) -> str | None:
    pids = process_ids()
    if len(pids) > limits["processes"]:
        return "processes"
    statuses = {pid: status_of(pid) for pid in pids}
    if sum(total(status, b"Threads") for status in statuses.values()) > limits["threads"]:
        return "processes"
    resident = {pid: total(statuses[pid], b"RssAnon", b"RssShmem", b"VmSwap") for pid in pids}
    # Pages shared after a fork are in each one's resident size; the exact count is far slower.
    if sum(resident.values()) > limits["memory_kib"] and limits["memory_kib"] < sum(
        total(read(f"/proc/{pid}/smaps_rollup"), b"Pss_Anon", b"Pss_Shmem", b"SwapPss") or size
        for pid, size in resident.items()
        if os.path.exists(f"/proc/{pid}")
    ):
        return "memory"
    for folder in limits["temporary"]:
        usage = os.statvfs(folder)
        if (usage.f_files - usage.f_ffree) * BYTES_PER_FILE > limits["disk_bytes"]:
            return "disk"
    return "disk" if walk and over_disk(limits) else None


def status_of(pid: int) -> bytes:
    status = read(f"/proc/{pid}/status")
    if b"\nRssAnon:" not in status:  # its first thread has ended, but others may hold memory
        for thread in entries(f"/proc/{pid}/task"):
            if b"\nRssAnon:" in (other := read(f"{thread.path}/status")):
                return other
    return status


def total(table: bytes, *keys: bytes) -> int:
    rests = (table.partition(b"\n" + key + b":")[2] for key in keys)
    return sum(int(rest.split(None, 1)[0]) for rest in rests if rest)


def entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []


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


if __name__ == "__main__":
    main()

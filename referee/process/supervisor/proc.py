"""Reading /proc, where a process may vanish at any moment."""

# ruff: noqa: PTH123, PTH208

import os

PARENT, GROUP, USER_TICKS, SYSTEM_TICKS = 1, 2, 11, 12  # in `stat`, counting from the state


def process_ids() -> list[int]:
    names = os.listdir("/proc") if has_our_ids() else []
    return [int(name) for name in names if name.isdigit() and int(name) != os.getpid()]


def has_our_ids() -> bool:
    """The /proc of another pid namespace lists ids that here mean other processes."""
    ours = read("/proc/self/status").partition(b"\nNSpid:")[2].partition(b"\n")[0].split()
    return len(ours) <= 1 and read("/proc/self/stat").startswith(b"%d " % os.getpid())


def newest_id() -> int:
    """The last one given to a process or thread, in the sandbox if we are in one."""
    return int((read("/proc/sys/kernel/ns_last_pid") or read("/proc/loadavg") or b"0").split()[-1])


def read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""


def stat_of(pid: int) -> list[bytes]:
    return read(f"/proc/{pid}/stat").rpartition(b")")[2].split()


def total(table: bytes, *keys: bytes) -> int:
    rests = (table.partition(b"\n" + key + b":")[2] for key in keys)
    return sum(int(rest.split(None, 1)[0]) for rest in rests if rest)


def entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []

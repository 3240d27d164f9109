"""Reading /proc, where a process may vanish at any moment, and the calls that `os` lacks."""


# ruff: noqa: PTH123, PTH208

import os
import sys

PARENT, GROUP, USER_TICKS, SYSTEM_TICKS = 1, 2, 11, 12  # in `stat`, counting from the state

PR_SET_PDEATHSIG, PR_SET_DUMPABLE, PR_SET_CHILD_SUBREAPER = 1, 4, 36
SECCOMP_SET_MODE_FILTER, SECCOMP_NEW_LISTENER = 1, 8

if sys.platform == "linux":
    import ctypes

    LIBC = ctypes.CDLL(None, use_errno=True)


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


def prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        _checked(LIBC.prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0))))


def install_filter(call: int, program: bytes, flags: int) -> int:
    """Add a seccomp filter to this process and its descendants."""
    buffer = ctypes.create_string_buffer(program)
    sock_fprog = (ctypes.c_size_t * 2)(len(program) // 8, ctypes.addressof(buffer))
    numbers = map(ctypes.c_long, (call, SECCOMP_SET_MODE_FILTER, flags))
    return _checked(LIBC.syscall(*numbers, sock_fprog))


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result

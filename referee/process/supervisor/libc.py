"""The calls to Linux that Python's `os` lacks."""

import os
import sys

PR_SET_PDEATHSIG, PR_SET_DUMPABLE, PR_SET_CHILD_SUBREAPER = 1, 4, 36
SECCOMP_SET_MODE_FILTER, SECCOMP_NEW_LISTENER = 1, 8

if sys.platform == "linux":
    import ctypes

    LIBC = ctypes.CDLL(None, use_errno=True)


def prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        checked(LIBC.prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0))))


def install_filter(call: int, program: bytes, flags: int) -> int:
    """Add a seccomp filter to this process and its descendants."""
    buffer = ctypes.create_string_buffer(program)
    sock_fprog = (ctypes.c_size_t * 2)(len(program) // 8, ctypes.addressof(buffer))
    numbers = map(ctypes.c_long, (call, SECCOMP_SET_MODE_FILTER, flags))
    return checked(LIBC.syscall(*numbers, sock_fprog))


def checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result

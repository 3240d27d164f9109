"""System-call filters for what namespaces leave open, in the classic BPF that seccomp(2) takes."""

import errno
import functools
import platform
import socket
import struct

_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}  # column, AUDIT_ARCH
_CALLS = {  # name: (x86_64, aarch64)
    "add_key": (248, 217),
    "clone": (56, 220),
    "clone3": (435, 435),
    "close_range": (436, 436),
    "fallocate": (285, 47),
    "fcntl": (72, 25),
    "io_uring_setup": (425, 425),
    "keyctl": (250, 219),
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "mmap": (9, 222),
    "msgget": (68, 186),
    "request_key": (249, 218),
    "seccomp": (317, 277),
    "semget": (64, 190),
    "setsockopt": (54, 208),
    "shmget": (29, 194),
    "socket": (41, 198),
    "unshare": (272, 97),
    "vmsplice": (278, 75),
}
# Programs that use these fall back on /dev/shm, plain I/O or `clone` if the kernel lacks them.
_ABSENT = (
    *("add_key", "request_key", "keyctl"),  # keyrings hold the user's credentials
    # These hold memory that is in no process's size.
    *("memfd_create", "memfd_secret", "shmget", "semget", "msgget", "io_uring_setup", "vmsplice"),
    "clone3",  # a filter cannot read its flags
)

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16  # offsets in struct seccomp_data
_ALLOW, _FAIL, _ASK_SUPERVISOR = 0x7FFF0000, 0x00050000, 0x7FC00000
_X32_CALLS, _ALL_BITS = 0x40000000, 0xFFFFFFFF
_CLONE_FILES, _CLONE_THREAD, _CLONE_NEWUSER = 0x400, 0x10000, 0x10000000
_CLOSE_RANGE_UNSHARE, _FALLOC_FL_KEEP_SIZE, _F_SETPIPE_SZ, _MAP_SHARED_ANONYMOUS = 2, 1, 1031, 0x21

_Condition = tuple[int, int, int]  # which argument, a mask, and the value under that mask


def can_filter() -> bool:
    return platform.machine() in _MACHINES


@functools.cache
def filter_program() -> bytes:
    """On other processors it allows everything."""
    if not can_filter():
        return _instruction(_RETURN, _ALLOW)
    absent, forbidden = _FAIL | errno.ENOSYS, _FAIL | errno.EPERM
    refuse = _instruction(_RETURN, absent)
    return b"".join(
        [
            _instruction(_LOAD, _ARCHITECTURE),
            _instruction(_IF_EQUAL, _MACHINES[platform.machine()][1], skip_if_true=1) + refuse,
            _instruction(_LOAD, _NUMBER),
            _instruction(_IF_AT_LEAST, _X32_CALLS, skip_if_false=1) + refuse,
            *(_rule(call, absent) for call in _ABSENT),
            # A network namespace does not cut a virtual machine off from its host's vsock.
            _rule("socket", absent, _equals(0, socket.AF_VSOCK)),
            # A new user namespace would give back every capability.
            _rule("unshare", forbidden),
            _rule("clone", forbidden, _has(0, _CLONE_NEWUSER)),
            # The supervisor looks at one table of descriptors a process.
            _rule("clone", forbidden, (0, _CLONE_THREAD | _CLONE_FILES, _CLONE_THREAD)),
            _rule("close_range", absent, _has(2, _CLOSE_RANGE_UNSHARE)),
            # It counts buffers at their usual size. A socket takes a new size, to no effect.
            _rule("fcntl", forbidden, _equals(1, _F_SETPIPE_SZ)),
            *(
                _rule("setsockopt", _FAIL | 0, _equals(1, socket.SOL_SOCKET), _equals(2, option))
                for option in (socket.SO_SNDBUF, socket.SO_RCVBUF)
            ),
            # This takes disk space past the limit on a file's size.
            _rule("fallocate", _FAIL | errno.EOPNOTSUPP, _has(1, _FALLOC_FL_KEEP_SIZE)),
            _instruction(_RETURN, _ALLOW),
        ]
    )


def shared_mapping_filter() -> tuple[int, bytes] | None:
    """A filter that shows the supervisor each shared anonymous mapping, after the number of the
    call that installs it."""
    if not can_filter():
        return None
    rule = _rule("mmap", _ASK_SUPERVISOR, _has(3, _MAP_SHARED_ANONYMOUS))
    return _number("seccomp"), rule + _instruction(_RETURN, _ALLOW)


def _rule(call: str, action: int, *conditions: _Condition) -> bytes:
    """Take the action if it is that call and all the conditions hold; else go on to the next."""
    rest = _instruction(_RETURN, action)
    for argument, mask, value in reversed(conditions):
        load = _instruction(_LOAD, _ARGUMENTS + 8 * argument) + _instruction(_AND, mask)
        rest = load + _only_if(value, rest)
    return _instruction(_LOAD, _NUMBER) + _only_if(_number(call), rest)


def _only_if(value: int, instructions: bytes) -> bytes:
    return _instruction(_IF_EQUAL, value, skip_if_false=len(instructions) // 8) + instructions


def _equals(argument: int, value: int) -> _Condition:
    return argument, _ALL_BITS, value


def _has(argument: int, flags: int) -> _Condition:
    return argument, flags, flags


def _number(call: str) -> int:
    return _CALLS[call][_MACHINES[platform.machine()][0]]


def _instruction(code: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("=HBBI", code, skip_if_true, skip_if_false, value)

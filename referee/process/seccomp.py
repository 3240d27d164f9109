"""A system-call filter for what namespaces leave open."""

import errno
import platform
import socket
import struct

# Kernel keyrings hold the user's credentials; the rest hold memory that is in no process's size.
# Programs that use them fall back on /dev/shm or plain I/O when told that the kernel lacks them.
_REFUSED = {  # name: (x86_64, aarch64)
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "shmget": (29, 194),
    "semget": (64, 190),
    "msgget": (68, 186),
    "io_uring_setup": (425, 425),
}
_SOCKET = (41, 198)
_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}  # column, AUDIT_ARCH

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT = 0, 4, 16  # offsets in struct seccomp_data
_X32_CALLS = 0x40000000


def _instruction(code: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("=HBBI", code, skip_if_true, skip_if_false, value)


_ALLOW = _instruction(_RETURN, 0x7FFF0000)
_REFUSE = _instruction(_RETURN, 0x00050000 | errno.ENOSYS)


def filter_program() -> bytes:
    """Classic BPF, as seccomp(2) takes it. On other processors it allows everything."""
    if platform.machine() not in _MACHINES:
        return _ALLOW
    column, architecture = _MACHINES[platform.machine()]
    return b"".join(
        [
            _instruction(_LOAD, _ARCHITECTURE),
            _instruction(_IF_EQUAL, architecture, skip_if_true=1) + _REFUSE,
            _instruction(_LOAD, _NUMBER),
            _instruction(_IF_AT_LEAST, _X32_CALLS, skip_if_false=1) + _REFUSE,
            *(
                _instruction(_IF_EQUAL, numbers[column], skip_if_false=1) + _REFUSE
                for numbers in _REFUSED.values()
            ),
            # A network namespace does not cut a virtual machine off from its host's vsock.
            _instruction(_IF_EQUAL, _SOCKET[column], skip_if_true=1) + _ALLOW,
            _instruction(_LOAD, _FIRST_ARGUMENT),
            _instruction(_IF_EQUAL, socket.AF_VSOCK, skip_if_false=1) + _REFUSE,
            _ALLOW,
        ]
    )

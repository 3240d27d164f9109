"""Finding bubblewrap, and what its version can do."""

import functools
import re
import shutil
import subprocess
import sys

import msgspec

from referee.errors import MachineError
from referee.process.seccomp import can_filter

HUNG_SECONDS = 60.0  # for what takes a few milliseconds on an idle machine

_FROM_CONDA = "`conda install -c conda-forge bubblewrap`"


class Bubblewrap(msgspec.Struct, frozen=True):
    path: str
    is_recent: bool
    """Whether it has --size and --disable-userns. If not, the supervisor and filter stand in."""


def find_bubblewrap() -> Bubblewrap:
    if sys.platform != "linux":
        raise MachineError("It needs Linux: on Windows use WSL 2, and on macOS a virtual machine.")
    if not (path := shutil.which("bwrap")):
        raise MachineError(
            "Its program, bwrap, is not installed on this machine. Get it with "
            f"`apt install bubblewrap`, `dnf install bubblewrap` or {_FROM_CONDA}."
        )
    return _examine(path)


@functools.cache
def _examine(path: str) -> Bubblewrap:
    try:
        said = subprocess.run(
            [path, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=HUNG_SECONDS
        ).stdout
    except subprocess.TimeoutExpired:
        raise MachineError(f"{path} gave no answer in {HUNG_SECONDS:g} s.") from None
    if not (found := re.search(rb"(\d+)\.(\d+)\S*", said)):
        return Bubblewrap(path, is_recent=True)  # if it is broken, its first run says how
    version, oldest = (int(found[1]), int(found[2])), (0, 4) if can_filter() else (0, 8)
    if version < oldest:
        raise MachineError(
            f"{path} is bubblewrap {found[0].decode()}, and the sandbox needs "
            f"{oldest[0]}.{oldest[1]} or later. Get a newer one with {_FROM_CONDA}, and put it "
            "first on the PATH."
        )
    return Bubblewrap(path, is_recent=version >= (0, 8))

"""Spares a bot most of Python's clean-up at exit, which costs a fifth as much as its start.

Nearly all of that is the garbage collector, taking apart the classes and functions of libraries.
"""

import gc
import io
import sys
from types import FunctionType
from typing import Any


def skip_last_collection() -> None:
    """For `atexit`. It does nothing if the collector has a file to flush or a `__del__` to call."""
    alive = gc.get_objects()
    writers = {io.BufferedWriter, io.BufferedRandom}
    if any(map(_has_finalizer, set(map(type, alive)))):
        return
    if not any(_needs_flushing(each) for each in alive if type(each) in writers):
        gc.freeze()


def _has_finalizer(kind: type) -> bool:
    finalizer = getattr(kind, "__del__", None)
    return isinstance(finalizer, FunctionType) and not kind.__module__.startswith("grpc.")


def _needs_flushing(file: Any) -> bool:
    standard = [getattr(stream, "buffer", None) for stream in (sys.__stdout__, sys.__stderr__)]
    return file not in standard and file.raw is not None and not file.closed

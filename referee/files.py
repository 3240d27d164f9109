"""Writing a file so that it is never seen half written."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from referee.errors import MachineError


@contextlib.contextmanager
def written_whole(path: Path, mode: int = 0o666) -> Iterator[Path]:
    """An empty file to fill, which then takes the place of `path`. After a failure it is gone."""
    partial = path.with_name(f".{os.urandom(8).hex()}.partial")
    try:
        partial.touch(mode, exist_ok=False)
        yield partial
        partial.replace(path)
    except OSError as error:
        raise MachineError(f"{path}: cannot write it: {error.strerror}.") from None
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()

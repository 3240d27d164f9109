"""Files: where the referee keeps its own, and writing one so that it is never seen half written."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from referee.errors import MachineError

DEFAULT_DB = Path("referee.db")

APPLICATION_ID = int.from_bytes(b"TICr")  # in its header, marks a SQLite file as a referee database

PACKAGE = Path(__file__).resolve().parent


def shipped(folder: str) -> Path:
    """`protos`, `clients` or `docs`: inside the package in a wheel, beside it in a checkout."""
    inside = PACKAGE / folder
    return inside if inside.is_dir() else PACKAGE.parent / folder


def cache_folder() -> Path:
    """Holds only what can be made again: packed and built bots, Python environments."""
    if chosen := os.environ.get("REFEREE_CACHE"):
        return Path(chosen).absolute()
    import platformdirs

    return platformdirs.user_cache_path("referee")


def default_database() -> Path:
    return Path(os.environ.get("REFEREE_DB") or DEFAULT_DB)


@contextlib.contextmanager
def written_whole(path: Path, mode: int = 0o666) -> Iterator[Path]:
    """An empty file to fill, which then takes the place of `path`. After a failure it is gone."""
    partial = path.with_name(f".{os.urandom(8).hex()}.partial")
    try:
        partial.touch(mode, exist_ok=False)
        yield partial
        partial.replace(path)
    except OSError as error:
        fix = "Check that the folder can be written and that its disk has room."
        raise MachineError(f"{path}: cannot write it: {error.strerror}. {fix}") from None
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()

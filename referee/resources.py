"""Where the referee keeps files: those that ship with it, and its cache."""

import os
from pathlib import Path

APPLICATION_ID = int.from_bytes(b"TICr")  # in its header, marks a SQLite file as a referee database

_PACKAGE = Path(__file__).resolve().parent


def shipped(folder: str) -> Path:
    """`protos`, `clients` or `docs`: inside the package in a wheel, beside it in a checkout."""
    inside = _PACKAGE / folder
    return inside if inside.is_dir() else _PACKAGE.parent / folder


def cache_folder() -> Path:
    """Holds only what can be made again: packed and built bots, Python environments."""
    if chosen := os.environ.get("REFEREE_CACHE"):
        return Path(chosen).absolute()
    import platformdirs

    return platformdirs.user_cache_path("referee")

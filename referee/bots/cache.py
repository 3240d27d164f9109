"""The folders of the cache, which many referees share and any of them may be killed in."""

import contextlib
import re
import shutil
import stat
import tempfile
from collections.abc import Iterator
from pathlib import Path

from referee.errors import MachineError
from referee.resources import cache_folder


@contextlib.contextmanager
def writing_the_cache() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MachineError(
            f"Could not use {error.filename or cache_folder()}: {error.strerror or error}. Free "
            "some disk, or set REFEREE_CACHE to a folder that you can write to."
        ) from None


def cache_section(name: str) -> Path:
    # Private, as it holds other people's source code.
    cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    section = cache_folder() / name
    section.mkdir(mode=0o700, exist_ok=True)
    return section


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """On the cache's disk, so that what is made here can be moved into it at a stroke."""
    with writing_the_cache(), tempfile.TemporaryDirectory(dir=cache_section("scratch")) as folder:
        yield Path(folder)


def without_cache(text: str) -> str:
    """A traceback then names files as their author does, and not the copies that were run."""
    if "builds" not in text:
        return text
    cache = "|".join(re.escape(str(path)) for path in (cache_folder(), cache_folder().resolve()))
    return re.sub(rf"(?:file://)?(?:{cache})[/\\]builds[/\\][\w.-]+[/\\]", "", text)


def remove_folder(folder: Path) -> None:
    """Also what a build left read-only (Go's modules are), or too deep for `shutil.rmtree`."""
    if not folder.exists():
        return
    folder.chmod(stat.S_IRWXU)
    with tempfile.TemporaryDirectory(dir=folder.parent) as flattened:
        pending, moved = [folder], 0
        while pending:
            for entry in list(pending.pop().iterdir()):
                if entry.is_dir() and not entry.is_symlink():
                    entry.chmod(stat.S_IRWXU)
                    moved += 1
                    pending.append(entry.rename(Path(flattened, str(moved))))
        shutil.rmtree(folder)

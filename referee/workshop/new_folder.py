"""Puts a starter's files in a folder: all of them or none, and never over another file."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from referee.errors import InputError, MachineError


@contextmanager
def writing_in(folder: Path, what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MachineError(
            f"Cannot write {what} in {folder}: {error.strerror or error}. Nothing was left there. "
            "Choose a folder that you may write in, on a disk with room."
        ) from None


def refuse_clashes(folder: Path, names: list[str]) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"{nearest} is not a folder. Give the name of a new folder.")
    if taken := sorted(name for name in names if os.path.lexists(folder / name)):
        raise InputError(
            f"{folder} already has {', '.join(taken)}, and no file is ever overwritten. "
            "Give the name of a new folder."
        )


def copy_tree(source: Path, target: Path, without: tuple[str, ...] = ()) -> None:
    with ExitStack() as undo:
        for path in (*reversed(target.parents), target):
            if not path.is_dir():
                path.mkdir()
                undo.callback(_remove, path.rmdir)
        _copy_contents(source, target, without, undo)
        undo.pop_all()


def _copy_contents(source: Path, target: Path, without: tuple[str, ...], undo: ExitStack) -> None:
    for item in sorted(source.iterdir()):
        copy = target / item.name
        if any(map(item.match, without)):
            continue
        if item.is_dir():
            copy.mkdir()
            undo.callback(_remove, copy.rmdir)
            _copy_contents(item, copy, without, undo)
            continue
        with item.open("rb") as old, copy.open("xb") as new:
            undo.callback(_remove, copy.unlink)
            shutil.copyfileobj(old, new)


def _remove(remove: Callable[[], None]) -> None:
    with suppress(OSError):
        remove()

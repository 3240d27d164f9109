"""Writes a starter bot. It is put together in a temporary folder, so a failure leaves nothing."""

import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from referee.errors import InputError, MachineError, suggest
from referee.resources import shipped
from referee.workshop.scaffold_kits import KITS, Kit


def find_kit(language: str) -> Kit:
    by_spelling = {spelling: kit for kit in KITS for spelling in (kit.name, *kit.aliases)}
    if kit := by_spelling.get(language.strip().lower()):
        return kit
    raise InputError(
        f"There is no kit for {language!r}. {suggest(language, [kit.name for kit in KITS])} "
        "Any other language can play with no kit: see docs/protocol.md."
    )


def write_starter(kit: Kit, folder: Path, say: Callable[[str], None]) -> None:
    """Put the starter, its kit and their dependencies in `folder`, beside anything it holds."""
    template = shipped("clients") / kit.name
    try:
        _refuse_clashes(folder, [*(path.name for path in template.iterdir()), *kit.fetched])
        kit.require_tools()
        with tempfile.TemporaryDirectory(prefix="referee-new-") as temporary:
            draft = Path(temporary, "bot")
            _copy(template, draft, ExitStack())
            if kit.fetch:
                say(f"Fetching what the {kit.title} kit depends on…")
                kit.fetch(draft)
            _deliver(draft, folder)
    except OSError as error:
        raise MachineError(
            f"Cannot write a bot in {folder}: {error.strerror or error}. Nothing was left there. "
            "Choose a folder that you may write in, on a disk with room."
        ) from None


def _refuse_clashes(folder: Path, names: list[str]) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"{nearest} is not a folder. Give the name of a new folder.")
    taken = sorted(
        name for name in names if _wanted(name, folder) and os.path.lexists(folder / name)
    )
    if taken:
        raise InputError(
            f"{folder} already has {', '.join(taken)}, and no file is ever overwritten. "
            "Give the name of a new folder."
        )


def _wanted(name: str, folder: Path) -> bool:
    """pip compiles the Python starter as it installs it, and a new repository has a .gitignore."""
    return name != "__pycache__" and not (name == ".gitignore" and os.path.lexists(folder / name))


def _deliver(draft: Path, folder: Path) -> None:
    with ExitStack() as undo:
        _copy(draft, folder, undo)
        undo.pop_all()


def _copy(source: Path, target: Path, undo: ExitStack) -> None:
    """Copy a tree without replacing a file, and tell `undo` how to remove all that was made."""
    for path in (*reversed(target.parents), target):
        if not path.is_dir():
            path.mkdir()
            undo.callback(_remove, path.rmdir)
    for item in sorted(source.iterdir()):
        copy = target / item.name
        if not _wanted(item.name, target):
            continue
        if item.is_dir():
            _copy(item, copy, undo)
            continue
        with item.open("rb") as old, copy.open("xb") as new:
            undo.callback(_remove, copy.unlink)
            shutil.copyfileobj(old, new)


def _remove(remove: Callable[[], None]) -> None:
    with suppress(OSError):
        remove()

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

# What building a starter in place leaves in a checkout; pip, too, compiles the Python one.
_LEFTOVERS = ("__pycache__", ".*_cache", ".DS_Store", "target", "classes", "bot", "bot.exe")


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
    try:
        with tempfile.TemporaryDirectory(prefix="referee-new-") as temporary:
            draft = Path(temporary, "bot")
            _copy(shipped("clients") / kit.name, draft, without=(*_LEFTOVERS, *kit.fetched))
            if os.path.lexists(folder / ".gitignore"):  # as in a repository just made
                (draft / ".gitignore").unlink(missing_ok=True)
            _refuse_clashes(folder, [*(path.name for path in draft.iterdir()), *kit.fetched])
            kit.require_tools()
            if kit.fetch:
                say(f"Fetching what the {kit.title} kit depends on…")
                kit.fetch(draft)
            _copy(draft, folder)
    except OSError as error:
        raise MachineError(
            f"Cannot write a bot in {folder}: {error.strerror or error}. Nothing was left there. "
            "Choose a folder that you may write in, on a disk with room."
        ) from None


def _refuse_clashes(folder: Path, names: list[str]) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"{nearest} is not a folder. Give the name of a new folder.")
    if taken := sorted(name for name in names if os.path.lexists(folder / name)):
        raise InputError(
            f"{folder} already has {', '.join(taken)}, and no file is ever overwritten. "
            "Give the name of a new folder."
        )


def _copy(source: Path, target: Path, without: tuple[str, ...] = ()) -> None:
    """All of a tree or none of it, and never over another file."""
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

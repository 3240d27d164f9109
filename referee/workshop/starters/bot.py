"""Writes a starter bot. It is put together in a temporary folder, so a failure leaves nothing."""

import os
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from referee.errors import InputError, suggest
from referee.resources import shipped
from referee.workshop.new_folder import copy_tree, refuse_clashes, writing_in
from referee.workshop.starters.kits import KITS, Kit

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


def write_starter(
    kit: Kit,
    folder: Path,
    say: Callable[[str], None],
    fit: Callable[[Kit, Path], None] | None = None,
) -> None:
    """Put the starter, its kit and their dependencies in `folder`, beside anything it holds."""
    with writing_in(folder, "a bot"), TemporaryDirectory(prefix="referee-new-") as temporary:
        draft = Path(temporary, "bot")
        copy_tree(shipped("clients") / kit.name, draft, without=(*_LEFTOVERS, *kit.fetched))
        if fit:
            fit(kit, draft)
        if os.path.lexists(folder / ".gitignore"):  # as in a repository just made
            (draft / ".gitignore").unlink(missing_ok=True)
        refuse_clashes(folder, [*(path.name for path in draft.iterdir()), *kit.fetched])
        kit.require_tools()
        if kit.fetch:
            say(f"Fetching what the {kit.title} kit depends on…")
            kit.fetch(draft)
        copy_tree(draft, folder)

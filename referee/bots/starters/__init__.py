"""Writes a starter bot or game to a folder: all its files or none, and never over another."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from referee.bots.starters.kits import KITS, Kit
from referee.errors import InputError, MachineError, suggest
from referee.files import shipped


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


class GameStarter(NamedTuple):
    language: str  # also its folder, in clients/games
    aliases: tuple[str, ...]
    title: str
    rules_file: str
    house_bots: tuple[str, str]  # for a first series


GAME_STARTERS = (
    GameStarter("python", ("py",), "Connect Four", "connect_four.py", ("greedy", "random")),
    GameStarter("javascript", ("js", "node"), "Light Cycles", "light-cycles.mjs", ("random",) * 2),
)


def find_game_starter(language: str) -> GameStarter:
    for starter in GAME_STARTERS:
        if language.strip().lower() in (starter.language, *starter.aliases):
            return starter
    hint = suggest(language, [starter.language for starter in GAME_STARTERS])
    raise InputError(
        f"There is no starter game in {language!r:.80}. {hint} A game can be a program in any "
        "language: see docs/game-programs.md."
    )


def write_game_starter(starter: GameStarter, folder: Path) -> None:
    """Put its files in `folder`, beside anything that it holds."""
    with writing_in(folder, "a game"):
        refuse_clashes(folder, ["game.toml", starter.rules_file])
        copy_tree(shipped("clients") / "games" / starter.language, folder, ("__pycache__", ".*"))

"""A function or a `Game` class as the folder of an ordinary bot or game."""

import inspect
import io
import os
import re
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from referee.bots.cache import scratch_folder, writing_the_cache
from referee.bots.names import default_name
from referee.bots.python_env import kit_folders
from referee.errors import InputError
from referee.games.loader import find_installed
from referee.games.registry import GAMES
from referee.rules import Game
from referee.text import printable, shortened

_BOT = {
    "bot.py": """from referee.kit import run
from referee.loading import unpickle

play, rules = unpickle(__file__, {})
run(play, transport="json")
"""
}
_GAME = {
    "game.py": """from referee.loading import unpickle

Rules = unpickle(__file__, {})
Rules.__module__ = __name__
""",
    "game.toml": 'python = "game.py"\npublic = ["game.pickle"]\n',
}
_BOT_KEYS = ("bots", "new", "old", "bot", "against", "add")
_PACKAGE_FOLDERS = {"site-packages", "dist-packages"}
_NOT_THE_USERS = {*sys.stdlib_module_names, "referee", "__main__"}
_REGISTRY = threading.Lock()  # cloudpickle has one list of modules for all threads


class PickledFolders(ExitStack):
    """They last until it is closed. By then what has played is stored."""

    def __init__(self) -> None:
        super().__init__()
        self._folders: list[Path] = []
        self._rules: type[Game] | None = None

    def in_place_of_code(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """A call's arguments, with the path of a folder for each function and for a class."""
        game = {"game": self._game(arguments["game"])} if "game" in arguments else {}
        bots = {key: self._bots(arguments[key], key) for key in _BOT_KEYS if key in arguments}
        return {**arguments, **game, **bots}

    def unmentioned(self, message: str) -> str:
        """With each bot or game called by its name, and not by its folder."""
        for folder in self._folders:
            message = message.replace(f"{folder}{os.sep}", "")
        return message

    def _game(self, game: Any) -> Any:
        if isinstance(game, Game):
            raise InputError(f"game: give the class itself, as in game={type(game).__name__}.")
        if not (isinstance(game, type) and issubclass(game, Game)):
            return game
        name = game.declaration().name
        if game is (GAMES.get(name) or find_installed(name)):
            return name
        if inspect.getattr_static(game, "sample") is not vars(Game)["sample"]:
            self._rules = game  # for `turn.samples`
        return self._write(name, _GAME, _dumps(game, game, f"the game {name}"))

    def _bots(self, bots: Any, usual: str) -> Any:
        """One bot, or a collection of them. A lambda with no key is called `usual`."""
        if isinstance(bots, Mapping):
            return {key: self._bot(bot, usual, str(key)) for key, bot in bots.items()}
        if isinstance(bots, Iterable) and not isinstance(bots, str | bytes) and not callable(bots):
            return [self._bot(bot, "lambda") for bot in bots]
        return self._bot(bots, usual)

    def _bot(self, bot: Any, usual: str, key: str = "") -> Any:
        if not callable(bot):
            return bot
        own = getattr(getattr(bot, "func", bot), "__name__", type(bot).__name__)
        name = key or (usual if own == "<lambda>" else own)
        if isinstance(bot, type):
            raise InputError(
                f"{name} is a class. Give a function, or an object that can be called."
            )
        try:
            inspect.signature(bot).bind("turn")
        except (TypeError, ValueError):
            raise InputError(f"{name} must take one argument, the turn.") from None
        return self._write(name, _BOT, _dumps((bot, self._rules), bot, name))

    def _write(self, name: str, files: Mapping[str, str], pickled: bytes) -> str:
        elsewhere = [each for each in map(Path, sys.path) if each.name in _PACKAGE_FOLDERS]
        packages = [str(each) for each in elsewhere if each.resolve() not in kit_folders()]
        arguments = ", ".join(map(ascii, ["{}.{}".format(*sys.version_info), *packages]))
        self._folders.append(parent := self.enter_context(scratch_folder()))
        folder = parent / re.sub(r"[/\\:*?\[]|^\.", "_", default_name(name))
        with writing_the_cache():
            folder.mkdir()
            for file, text in files.items():
                (folder / file).write_text(text.format(arguments))
            (folder / next(iter(files))).with_suffix(".pickle").write_bytes(pickled)
        return str(folder)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: object) -> Any:
        """Leaves out the random id of a class, which would make a new version with each run."""
        reduced = super().reducer_override(value)
        if isinstance(value, type) and isinstance(reduced, tuple) and len(reduced) > 2:
            make, (*arguments, _id, extra), *rest = reduced
            return make, (*arguments, None, extra), *rest
        return reduced


def _dumps(value: object, subject: Callable[..., object], name: str) -> bytes:
    with _with_own_modules():
        try:
            _Pickler(file := io.BytesIO()).dump(value)
        except Exception as error:  # any object may have its own way to be pickled
            reason = printable(shortened(str(error) or type(error).__name__, 300))
            raise InputError(
                f"{name} cannot be pickled: {reason}.{_culprit(subject)} It runs in another "
                "process, so open files and connections inside it, or save it in a file."
            ) from None
    return file.getvalue()


def _culprit(subject: object) -> str:
    used: Mapping[str, object] = getattr(subject, "__dict__", {})
    if inspect.isfunction(subject):
        found = inspect.getclosurevars(subject)
        used = {**found.globals, **found.nonlocals}
    for name, value in used.items():
        try:
            cloudpickle.dumps(value)
        except Exception:
            return "" if name.startswith("__") else f" The cause is in its `{name}`."
    return ""


@contextmanager
def _with_own_modules() -> Iterator[None]:
    """The user's own modules go into the pickle, since the bot's process cannot import them."""
    with _REGISTRY, ExitStack() as undo:
        already = cloudpickle.list_registry_pickle_by_value()
        for name, module in list(sys.modules.items()):
            if _is_users(name, module) and name not in already:
                cloudpickle.register_pickle_by_value(module)
                undo.callback(cloudpickle.unregister_pickle_by_value, module)
        yield


def _is_users(name: str, module: object) -> bool:
    if type(module) is not ModuleType or module.__name__ != name:
        return False
    file = vars(module).get("__file__") or ""
    is_known = name.partition(".")[0] in _NOT_THE_USERS
    return file.endswith(".py") and not is_known and _PACKAGE_FOLDERS.isdisjoint(Path(file).parts)

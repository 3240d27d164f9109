"""From what a user calls a game to its class."""

import hashlib
import inspect
import sys
import traceback
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

import msgspec

from referee.errors import InputError
from referee.games import GAMES, openspiel
from referee.rules import Game
from referee.rules.spec import GameSource, GameSpec
from referee.text import printable, read_text

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint


def load_game(path: Path, names: Mapping[str, object] | None = None) -> type[Game]:
    """The file's one `Game` class. A file that has not changed is run only once, with `names`."""
    source, file = read_text(path, limit_mib=8), str(path.resolve())
    key = hashlib.sha256(f"{file}\0{source}".encode(errors="replace")).hexdigest()
    name = f"referee_game_{key[:16]}"
    module = sys.modules.get(name) or _run(source, file, name, path, names or {})
    games = {
        each
        for each in vars(module).values()
        if isinstance(each, type) and issubclass(each, Game) and each.__module__ == name
    }
    games -= {base for game in games for base in game.__mro__[1:]}
    if len(games) != 1:
        found = ", ".join(sorted(game.__name__ for game in games)) or "none"
        raise InputError(f"{path}: it must define one subclass of referee.rules.Game, not {found}.")
    (game,) = games
    try:
        game.declaration()
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return game


def _run(source: str, file: str, name: str, path: Path, names: Mapping[str, object]) -> ModuleType:
    # Not by `importlib`, which would write a __pycache__ among the game's files.
    module = sys.modules[name] = ModuleType(name)
    vars(module).update(names, __file__=file)
    try:
        exec(compile(source, file, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == file]
        problem = (
            str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        )
        if isinstance(error, SyntaxError) and error.filename == file:
            lines, problem = [error.lineno], f"{type(error).__name__}: {error.msg}"
        place = f"{path}, line {lines[-1]}" if lines else path
        raise InputError(printable(f"{place}: {problem}")) from None
    return module


PLUGIN_GROUP = "referee.games"


@cache
def plugins() -> dict[str, "EntryPoint"]:
    """The games that installed packages offer, by name. None is loaded."""
    from importlib.metadata import entry_points

    offered = entry_points(group=PLUGIN_GROUP)
    return {entry.name: entry for entry in offered if entry.name not in GAMES}


def find_installed(name: str, wanted: str = "") -> tuple[type[Game], GameSpec] | None:
    """A plug-in or a game of OpenSpiel, with a digest that changes when its code does.

    If `wanted` is the digest of an earlier edition of an OpenSpiel game, it gives that one.
    """
    if name.lower().startswith(openspiel.PREFIX):
        release = openspiel.openspiel_version()
        digests = {1: _digest(release.encode())}
        digests[openspiel.EDITION] = _digest(release.encode(), b"%d" % openspiel.EDITION)
        edition = 1 if wanted == digests[1] else openspiel.EDITION
        game = openspiel.openspiel_game(name[len(openspiel.PREFIX) :].strip(), edition)
        source = GameSource("openspiel", digests[edition])
    elif entry := plugins().get(name):
        game = _load_plugin(entry)
        release = entry.dist.version if entry.dist else ""
        source = GameSource("plugin", _digest(release.encode(), code_digest(game).encode()))
    else:
        return None
    return game, msgspec.structs.replace(game.declaration(), source=source)


def installed_class(declaration: GameSpec) -> type[Game]:
    """Of a plug-in or a game of OpenSpiel, if this very version is installed."""
    assert declaration.source
    name, wanted = declaration.name, declaration.source
    if not (found := find_installed(name, wanted.digest)):
        raise InputError(f"the game {name} is a plug-in that is not installed here. Install it.")
    game, installed = found
    if installed.source and installed.source.digest != wanted.digest:
        package = "OpenSpiel" if wanted.kind == "openspiel" else "its package"
        raise InputError(
            f"{name}{f'@{wanted.version}' if wanted.version else ''} needs another release of "
            f"{package} than the one that is installed here. Install that release, or start anew "
            f"with --game {name}."
        )
    return game


def code_digest(game: type[Game]) -> str:
    """Of the files that define an installed class and its house bots, edited in place or not."""
    owners = [*game.__mro__[: game.__mro__.index(Game)], *game.bots.values()]
    modules = filter(None, map(inspect.getmodule, owners))
    files = dict.fromkeys(getattr(module, "__file__", None) for module in modules)
    return _digest(*(Path(file).read_bytes() for file in files if file and Path(file).is_file()))


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()


def _load_plugin(entry: "EntryPoint") -> type[Game]:
    label = f"the plug-in {entry.name} ({entry.value})"
    try:
        game = entry.load()
    except (Exception, SystemExit) as error:
        problem = printable(f"{type(error).__name__}: {error}")
        raise InputError(f"{label} cannot be loaded: {problem}. Repair or uninstall it.") from None
    if not (isinstance(game, type) and issubclass(game, Game)):
        raise InputError(f"{label} is not a subclass of referee.rules.Game.")
    if game.declaration().name != entry.name:
        raise InputError(f"{label} calls itself {game.name!r}. Give its entry point that name.")
    return game

"""The classes of installed games: plug-ins, and those of OpenSpiel."""

import hashlib
import inspect
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from referee.errors import InputError
from referee.games import GAMES, openspiel
from referee.rules import Game
from referee.rules.spec import GameSource, GameSpec
from referee.text import printable

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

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

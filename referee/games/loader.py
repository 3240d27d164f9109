"""From what a user calls a game to its class: built in, installed, or in a Python file.

Loading a file runs it, with all the rights of this process.
"""

import builtins
import hashlib
import inspect
import os
import sys
import traceback
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import msgspec

from referee.errors import InputError, suggest
from referee.games import openspiel
from referee.games.registry import GAMES
from referee.rules import Game
from referee.rules.spec import OPENSPIEL_PREFIX, GameSource, GameSpec
from referee.text import printable, read_text, shortened
from referee.toml import parse_toml

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

GameReference = str | os.PathLike[str] | type[Game]

GAME_FILE = "game.toml"
PLUGIN_GROUP = "referee.games"
WHAT_A_GAME_IS = f"A game is a Python file, or a folder with a {GAME_FILE}."
WAYS_TO_RUN = (
    'Add python = "rules.py" for a game in Python, run = "node game.js" for a program, or '
    'match = "…" for an outside referee.'
)

_MODULE_PREFIX = "referee_game_"


def locate_game(reference: str, folder: Path = Path()) -> type[Game] | Path | None:
    """A built-in or installed game comes first, then a path from `folder`. No file is run."""
    if not reference.strip() or "\0" in reference:
        raise InputError(f"{reference!r} is not the name or path of a game.")
    is_name = not _reads_as_path(reference) and "@" not in reference  # which marks a version
    if is_name and (game := built_in_game(reference) or find_installed(reference)):
        return game
    # The second spelling is that of a file written on Windows.
    for spelling in (reference, reference.replace("\\", "/")):
        if os.path.exists(path := folder / os.path.expanduser(spelling)):  # noqa: PTH110, PTH111
            return path
    return None


def find_game(reference: GameReference) -> type[Game]:
    """The class of any game in Python, loaded into this process."""
    found = locate_game(reference) if isinstance(reference, str) else reference
    if isinstance(found, type):
        return found
    if found is None:
        raise unknown_game(str(reference))
    path = Path(found)
    if path.suffix.lower() == ".py":
        return load_game(path, path.parent)
    if not (manifest := path if path.name == GAME_FILE else path / GAME_FILE).is_file():
        raise InputError(f"{path}: this is not a game. {WHAT_A_GAME_IS}")
    document, folder = parse_toml(read_text(manifest, limit_mib=1), str(manifest)), manifest.parent
    if "run" in document or "match" in document:
        raise InputError(f"{folder} is a program, and only a game in Python can be loaded.")
    files = [file.relative_to(folder).as_posix() for file in folder.rglob("*.py")]
    return load_game(folder / rules_file(document, files, str(manifest)), folder)


def unknown_game(reference: str, folder: Path = Path(), stored: Iterable[str] = ()) -> InputError:
    if _reads_as_path(reference):
        return InputError(
            f"{folder / reference!s:.200}: there is no such file or folder. {WHAT_A_GAME_IS}"
        )
    hint = suggest(reference[:200], [*GAMES, *plugins(), *stored])
    if os.path.isfile(folder / f"{reference}.py"):  # noqa: PTH113
        hint = f"Did you mean {f'./{reference}.py'!r}?"
    return InputError(f"unknown game {reference!r:.200}. {hint}")


def _reads_as_path(reference: str) -> bool:
    if reference.lower().startswith(OPENSPIEL_PREFIX):
        return False
    has_slash = "/" in reference or "\\" in reference
    return has_slash or reference.startswith(".") or reference.lower().endswith(".py")


def built_in_game(name: str) -> type[Game] | None:
    try:
        return GAMES.find(name[:200])
    except InputError:
        return None


@cache
def plugins() -> dict[str, "EntryPoint"]:
    """The games that installed packages offer, by name. None is loaded."""
    from importlib.metadata import entry_points

    offered = entry_points(group=PLUGIN_GROUP)
    return {entry.name: entry for entry in offered if entry.name not in GAMES}


def find_installed(name: str, digest: str = "") -> type[Game] | None:
    """A plug-in or a game of OpenSpiel. For the latter, `digest` can pick an earlier edition."""
    if name.lower().startswith(OPENSPIEL_PREFIX):
        return openspiel.openspiel_game(name[len(OPENSPIEL_PREFIX) :].strip(), digest)
    entry = plugins().get(name)
    return _load_plugin(entry) if entry else None


def installed_spec(game: type[Game]) -> GameSpec:
    """Unless the game is built in, its source has a digest that changes when its code does."""
    if game.name in GAMES:
        return game.declaration()
    if game.name.startswith(OPENSPIEL_PREFIX):
        source = GameSource("openspiel", openspiel.edition_digest(vars(game)["edition"]))
    else:
        source = GameSource("plugin", _plugin_digest(game))
    return msgspec.structs.replace(game.declaration(), source=source)


def installed_class(spec: GameSpec) -> type[Game]:
    """Of a plug-in or a game of OpenSpiel, if this very version is installed."""
    assert spec.source
    name, wanted = spec.name, spec.source
    if not (game := find_installed(name, wanted.digest)):
        raise InputError(f"the game {name} is a plug-in that is not installed here. Install it.")
    if (installed := installed_spec(game).source) and installed.digest != wanted.digest:
        package = "OpenSpiel" if wanted.kind == "openspiel" else "its package"
        raise InputError(
            f"{name}{f'@{wanted.version}' if wanted.version else ''} needs another release of "
            f"{package} than the one that is installed here. Install that release, or start anew "
            f"with --game {name}."
        )
    return game


def _plugin_digest(game: type[Game]) -> str:
    """Of its release, and of the files of its class and house bots, edited in place or not."""
    owners = [*game.__mro__[: game.__mro__.index(Game)], *game.bots.values()]
    modules = filter(None, map(inspect.getmodule, owners))
    files = dict.fromkeys(getattr(module, "__file__", None) for module in modules)
    texts = [Path(file).read_bytes() for file in files if file and Path(file).is_file()]
    code = hashlib.sha256(b"\0".join(texts)).hexdigest()
    package = plugins()[game.name].dist
    return hashlib.sha256(f"{package.version if package else ''}\0{code}".encode()).hexdigest()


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


def rules_file(document: Mapping[str, Any], files: Collection[str], source: str) -> str:
    """Which of a folder's files has the class: the one that its game.toml names, or implies."""
    scripts = sorted(name for name in files if name.lower().endswith(".py"))
    if "python" not in document:
        usual = (f"{document.get('name')}.py", "game.py", "rules.py")
        obvious = [name for name in usual if name in scripts][:1] or scripts
        if len(obvious) != 1:
            raise InputError(f"{source}: it does not say how to run the game. {WAYS_TO_RUN}")
        return obvious[0]
    if (file := str(document["python"]).replace("\\", "/").removeprefix("./")) not in scripts:
        shown = shortened(file)
        raise InputError(
            f"{source}: python: the folder has no Python file {shown!r}. {suggest(shown, scripts)}"
        )
    return file


def load_game(path: Path, folder: Path | None = None) -> type[Game]:
    """The file's one `Game` class. A file that has not changed is run only once.

    With the game's `folder`, it can import the modules there and those beside it. They go into a
    package of its own, so that no `board` of a script or of another game can hide its `board`.
    """
    source, file = read_text(path, limit_mib=8), str(path.resolve())
    key = hashlib.sha256(f"{file}\0{source}".encode(errors="replace")).hexdigest()
    name = _MODULE_PREFIX + key[:16]
    folders = [str(each.resolve()) for each in (path.parent, folder)] if folder else []
    module = sys.modules.get(name) or _run(source, path, name, folders)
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


class Reloader:
    """Pickled ahead of a game's objects, it loads the game's file wherever they are unpickled.

    Pickle finds a class by importing its module, and no import can find that of a file.
    """

    def __init__(self, module: str, paths: Sequence[Path] = ()) -> None:
        self._module = module
        if paths and module not in sys.modules and load_game(*paths).__module__ != module:
            raise InputError(f"{paths[0]} has changed since this was pickled. Make it anew.")

    def __reduce__(self) -> tuple[Any, ...]:
        if not (name := self._module).startswith(_MODULE_PREFIX):
            return Reloader, (name,)
        paths = [sys.modules[name].__file__, *sys.modules[f"{name}_folder"].__path__[-1:]]
        return Reloader, (name, [Path(str(path)) for path in paths])


def _run(source: str, path: Path, name: str, folders: list[str]) -> ModuleType:
    # Not by `importlib`, which would write a __pycache__ beside a game of one file.
    module = sys.modules[name] = ModuleType(name)
    file = module.__file__ = str(path.resolve())
    module.__package__ = f"{name}_folder"  # for `from . import board`
    package = sys.modules[module.__package__] = ModuleType(module.__package__)
    package.__path__ = folders
    vars(module)["__builtins__"] = _builtins_of(package.__name__)
    if _GameModuleLoader not in sys.meta_path:
        sys.meta_path.insert(0, _GameModuleLoader)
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


def _builtins_of(package: str) -> dict[str, Any]:
    """With these, `import board` in a game means `from . import board`, if it has such a module."""

    def game_import(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        top = name.partition(".")[0]
        if level or not _is_own_module(top, *sys.modules[package].__path__):
            return __import__(name, globals, locals, fromlist, level)
        module = __import__(f"{package}.{name}", fromlist=fromlist)
        return module if fromlist else sys.modules[f"{package}.{top}"]

    return {**vars(builtins), "__import__": game_import}


@cache
def _is_own_module(name: str, *folders: str) -> bool:
    """It comes before installed packages, but a game's random.py must hide nothing of Python's."""
    if name == "referee" or name in sys.stdlib_module_names:
        return False
    if not (own := PathFinder.find_spec(name, folders)):
        return False
    # A folder of data hides nothing, and a script beside the game shares its modules.
    usual = find_spec(name)
    return not usual or own.origin not in (None, usual.origin)


class _GameModuleLoader(SourceFileLoader):
    """Finds the modules in a game's package, and runs them with the game's `import`."""

    @classmethod
    def find_spec(cls, name: str, path: Any, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.startswith(_MODULE_PREFIX) else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = cls(name, spec.loader.path)
        return spec

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = _builtins_of(self.name.partition(".")[0])
        super().exec_module(module)

    def set_data(self, *_: object, **__: object) -> None:
        """Writes no __pycache__ among the game's files."""

"""Loading the game in a Python file. This runs the file, with all the rights of this process."""

import hashlib
import sys
import traceback
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType

from referee.errors import InputError
from referee.rules.game import Game
from referee.text import printable, read_text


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

"""Loads a Python game from its folder, and as a script serves one as a game program.

The arguments are the game's file, or else --installed, its name and digest, and the search path.
"""

import faulthandler
import io
import os
import pkgutil
import signal
import sys
from pathlib import Path

from referee.errors import InputError
from referee.games.loader import load_game
from referee.loaders.run_imports import private_builtins
from referee.match.engine import PythonEngine
from referee.match.wire.game_program import ANSWER_SECONDS, GameServer
from referee.rules import Game
from referee.rules.spec import GameSpec

_INSTALLED = "--installed"


def load_rules(folder: Path, file: str) -> type[Game]:
    """The game can import the modules beside it, which no other game or version shares."""
    path = folder / os.fsdecode(file.encode())
    return load_game(path, {"__builtins__": private_builtins([path.parent, folder])})


def installed_command(declaration: GameSpec) -> list[str]:
    """What serves a plug-in, or a game of OpenSpiel."""
    search_path = [str(Path(folder).absolute()) for folder in sys.path]
    assert declaration.source
    game = declaration.name, declaration.source.digest
    return [sys.executable, "-P", "-m", __name__, _INSTALLED, *game, *search_path]


def _find_rules(arguments: list[str]) -> type[Game]:
    if arguments[0] != _INSTALLED:
        return load_rules(Path(), arguments[0])
    from referee.games.loader import find_installed

    name, digest, *sys.path[:] = arguments[1:]
    if not (found := find_installed(name, digest)):
        raise InputError(f"the game {name} is not installed.")
    return found[0]


def _serve(arguments: list[str]) -> None:
    # The game's own `print` and `input`, even from C, must not touch the messages.
    messages, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    sys.stdin, sys.stdout = io.StringIO(), sys.stderr
    faulthandler.enable(all_threads=False)
    if has_alarm := os.name == "posix":
        faulthandler.register(signal.SIGALRM, all_threads=False)
    named = os.environ.get("REFEREE_ENGINE")  # `game check` has one that looks more closely
    engine = pkgutil.resolve_name(named) if named else PythonEngine
    try:
        server = GameServer(engine(_find_rules(arguments)))
    except InputError as error:
        sys.exit(str(error))
    for line in messages:
        if has_alarm:  # if it hangs, its standard error shows where
            signal.setitimer(signal.ITIMER_REAL, ANSWER_SECONDS / 2)
        answers.write(server.answer(line))
        answers.flush()
        if has_alarm:
            signal.setitimer(signal.ITIMER_REAL, 0)


if __name__ == "__main__":
    _serve(sys.argv[1:])

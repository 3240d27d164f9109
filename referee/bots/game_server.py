"""As a script, serves a game in Python as a game program.

The arguments are the game's file, or else --installed, its name and digest, and the search path.
"""

import faulthandler
import io
import os
import pkgutil
import signal
import sys
from pathlib import Path

import msgspec

from referee.errors import InputError
from referee.games.loader import find_installed, load_game
from referee.match.engine import PythonEngine
from referee.match.wire.game_program import ANSWER_SECONDS, GameServer
from referee.rules import Game
from referee.rules.spec import GameSpec

ENGINE_VARIABLE = "REFEREE_ENGINE"  # `game check` names an engine that looks more closely

_INSTALLED = "--installed"


def installed_command(spec: GameSpec) -> list[str]:
    """What serves a plug-in, or a game of OpenSpiel."""
    search_path = [str(Path(folder).absolute()) for folder in sys.path]
    assert spec.source
    game = spec.name, spec.source.digest
    return [sys.executable, "-P", "-m", __name__, _INSTALLED, *game, *search_path]


def load_from_snapshot(file: str) -> type[Game]:
    """The snapshot is the working folder. Its names are UTF-8, whatever the locale."""
    return load_game(Path(os.fsdecode(file.encode())), Path())


def _find_rules(arguments: list[str]) -> type[Game]:
    if arguments[0] != _INSTALLED:
        return load_from_snapshot(arguments[0])
    name, digest, *sys.path[:] = arguments[1:]
    if not (game := find_installed(name, digest)):
        raise InputError(f"the game {name} is not installed.")
    return game


def _serve(arguments: list[str]) -> None:
    # The game's own `print` and `input`, even from C, must not touch the messages.
    messages, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    sys.stdin, sys.stdout = io.StringIO(), sys.stderr
    sys.set_int_max_str_digits(0)  # so that `int(move)` takes any digits that a bot can send
    faulthandler.enable(all_threads=False)
    if has_alarm := os.name == "posix":
        faulthandler.register(signal.SIGALRM, all_threads=False)
    named = os.environ.get(ENGINE_VARIABLE)
    engine = pkgutil.resolve_name(named) if named else PythonEngine
    try:
        server = GameServer(_find_rules(arguments), engine)
    except InputError as error:
        messages.readline()
        answers.write(msgspec.json.encode({"error": {"message": str(error)}}) + b"\n")
        answers.flush()
        return
    for line in messages:
        if has_alarm:  # if it hangs, its standard error shows where
            signal.setitimer(signal.ITIMER_REAL, ANSWER_SECONDS / 2)
        answers.write(server.answer(line))
        answers.flush()
        if has_alarm:
            signal.setitimer(signal.ITIMER_REAL, 0)


if __name__ == "__main__":
    _serve(sys.argv[1:])

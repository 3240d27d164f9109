"""From what a user calls a game or an opponent to its code in this process."""

from os import PathLike
from pathlib import Path

from referee.errors import InputError, suggest
from referee.games import GAMES
from referee.match.messages import Bot
from referee.rules import Game

GameName = str | PathLike[str] | type[Game]


def find_rules(game: GameName) -> type[Game]:
    """A class, a built-in game, a plug-in, a Python file, or a folder with a game.toml."""
    if isinstance(game, type):
        return game
    if game in GAMES:
        return GAMES[str(game)]
    # Not at the top, so that a bot for a built-in game starts without them.
    from referee.bots.game_manifest import GAME_FILE, parse_game_manifest
    from referee.games.loader import find_installed
    from referee.loaders.run_python import load_rules

    path = Path(game)
    if installed := isinstance(game, str) and find_installed(game):
        return installed[0]
    if (path / GAME_FILE).is_file():
        files = [file.relative_to(path).as_posix() for file in path.rglob("*.py")]
        manifest = parse_game_manifest((path / GAME_FILE).read_bytes(), str(path), files)
        if not manifest.python:
            raise InputError(f"{path} is a program, and training needs a game in Python.")
        return load_rules(path.absolute(), manifest.python)
    if path.suffix.lower() == ".py":
        return load_rules(path.absolute().parent, path.name)
    if not isinstance(game, str) or "/" in game:
        raise InputError(f"{game} is neither a Python file nor a folder with a {GAME_FILE}.")
    return GAMES.find(game)


def find_opponent(opponent: str | Bot, rules: type[Game]) -> Bot:
    if callable(opponent):
        return opponent
    from referee.bots.house import uniform  # not at the top, as above

    house = {"random": uniform.play, **rules.bots}
    if opponent not in house:
        raise InputError(
            f"{rules.name} has no house bot {opponent!r}. {suggest(str(opponent), house)} For a "
            "bot of your own, give its function."
        )
    return house[opponent]

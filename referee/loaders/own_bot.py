"""Plays as one of a game's own `bots`: `python -m … BOT GAME [FILE]`.

Stored bots have that command in their bot.toml, so it must stay as it is.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from referee.errors import InputError
from referee.games import GAMES
from referee.games.loader import find_installed
from referee.kit import run
from referee.loaders.run_python import load_rules


def _find(bot: str, game: str, file: str | None = None) -> Callable[[Any], Any]:
    rules = GAMES.get(game)
    if file:
        rules = load_rules(Path(), file)
    elif installed := find_installed(game):
        rules = installed[0]
    if not rules or bot not in rules.bots:
        raise InputError(f"the game {game} is not installed here, or has no house bot {bot}.")
    return rules.bots[bot]


if __name__ == "__main__":
    found: list[Callable[[Any], Any]] = []
    try:
        # In `setup`, so that what the game prints as it loads goes to the log.
        run(
            lambda turn: found[0](turn),
            setup=lambda: found.append(_find(*sys.argv[1:])),
            transport="json",
        )
    except InputError as error:
        sys.exit(str(error))

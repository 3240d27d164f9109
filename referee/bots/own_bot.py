"""As a script, plays as one of a game's own `bots`. The arguments are BOT GAME [FILE]."""

import sys
from collections.abc import Callable
from typing import Any

from referee.bots.game_server import load_from_snapshot
from referee.errors import InputError
from referee.games.loader import find_game
from referee.kit import run


def _find(bot: str, game: str, file: str | None = None) -> Callable[[Any], Any]:
    rules = load_from_snapshot(file) if file else find_game(game)
    if bot not in rules.bots:
        raise InputError(f"the game {game} has no house bot {bot}.")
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

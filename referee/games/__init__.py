"""Cards, the game interface and one module a game."""

from referee.errors import InputError, suggest
from referee.games.game import Game
from referee.games.go_ticking import GoTicking
from referee.games.gridsy import Gridsy
from referee.games.tic_a_long import TicALong
from referee.games.times_a_ticking import TimesATicking

GAMES: dict[str, type[Game]] = {
    game.name: game for game in (TimesATicking, Gridsy, TicALong, GoTicking)
}
DEFAULT_GAME = TimesATicking.name


def find_game(name: str) -> type[Game]:
    """The game that a person means by `name`: its name or its title, in any letter case."""
    for game in GAMES.values():
        if _letters(name) == _letters(game.name):
            return game
    raise InputError(f"unknown game {name!r}. {suggest(name, GAMES)}")


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name)).lower()

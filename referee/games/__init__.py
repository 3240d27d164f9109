"""The TIC cards, and one module for each built-in game."""

from referee.errors import InputError, suggest
from referee.games.classics.memory import Memory
from referee.games.classics.old_maid import OldMaid
from referee.games.classics.war import War
from referee.games.tic.game import TicGame
from referee.games.tic.go_ticking import GoTicking
from referee.games.tic.gridsy import Gridsy
from referee.games.tic.tic_a_long import TicALong
from referee.games.tic.times_a_ticking import TimesATicking
from referee.rules import Game

# The games with typed actions, which every bot is taken to play. All others are open games.
TIC_GAMES: dict[str, type[TicGame]] = {
    game.name: game for game in (TimesATicking, Gridsy, TicALong, GoTicking)
}
GAMES: dict[str, type[Game]] = {**TIC_GAMES, **{game.name: game for game in (War, Memory, OldMaid)}}
DEFAULT_GAME = TimesATicking.name


def find_game(name: str) -> type[Game]:
    """The game that a person means by `name`: its name or its title, in any letter case."""
    for game in GAMES.values():
        if _letters(name) == _letters(game.name):
            return game
    raise InputError(f"unknown game {name!r}. {suggest(name, GAMES)}")


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name)).lower()

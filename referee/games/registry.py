"""The list of built-in games. To add one, give it a folder and list it in `GAMES`."""

from referee.games.chess.game import Chess
from referee.games.classics.memory import Memory
from referee.games.classics.old_maid import OldMaid
from referee.games.classics.war import War
from referee.games.tic.game import TicGame
from referee.games.tic.go_ticking import GoTicking
from referee.games.tic.gridsy import Gridsy
from referee.games.tic.tic_a_long import TicALong
from referee.games.tic.times_a_ticking import TimesATicking
from referee.match.conditions import GameRegistry

GAMES = GameRegistry(TimesATicking, Gridsy, TicALong, GoTicking, War, Memory, OldMaid, Chess)
DEFAULT_GAME = TimesATicking.name

# Those that a bot is taken to play unless it says otherwise.
TIC_GAMES = {name: game for name, game in GAMES.items() if issubclass(game, TicGame)}

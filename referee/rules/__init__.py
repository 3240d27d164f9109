"""What a game's author imports. `Game` says how to write one."""

from referee.rules.errors import IllegalAction
from referee.rules.game import Game
from referee.rules.options import Option

__all__ = ["Game", "IllegalAction", "Option"]

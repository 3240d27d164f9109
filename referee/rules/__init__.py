"""What a game's author imports. `Game` says how to write one."""

from referee.rules.game import Game, IllegalAction
from referee.rules.spec import Option

__all__ = ["Game", "IllegalAction", "Option"]

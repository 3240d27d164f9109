"""A trained policy as a bot."""

import operator
from collections.abc import Callable
from functools import cache
from typing import SupportsIndex

from referee.errors import InputError
from referee.games.encoding import Encoding, Observation, encoding_for
from referee.games.loader import GameReference, find_game
from referee.match.actions import Action
from referee.match.messages import Bot, Turn
from referee.rules.options import OptionValue


def as_bot(policy: Callable[[Observation], SupportsIndex], game: GameReference) -> Bot:
    """A function for `referee.kit.run`, or for an opponent in `gym_env`.

    `policy` gets the observations of the game's environments, and returns an action's number.
    """
    rules = find_game(game)

    @cache
    def encoding_with(players: int, /, **options: OptionValue) -> Encoding:
        return encoding_for(rules, players, options)

    def play(turn: Turn) -> Action:
        if turn.start.game != rules.name:
            raise InputError(f"this policy plays {rules.name}, not {turn.start.game}.")
        encoding = encoding_with(turn.start.players, **turn.start.options)
        actions = encoding.actions(turn)
        number = operator.index(policy(encoding.observe(turn, actions)))
        if number not in actions:
            raise InputError(f"the policy chose action {number}, which its action_mask forbids.")
        return actions[number]

    return play

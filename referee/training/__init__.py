"""Games as environments for reinforcement learning. docs/improving.md has an example.

The environments need the extra `train`, and load it when they are made. `as_bot` needs only numpy.
"""

import importlib.util
import operator
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, SupportsIndex

from referee.errors import InputError, how_to_install
from referee.games.encoding import Encoding, Observation, encoding_for
from referee.games.loader import GameReference, find_game
from referee.kit.simulation import Bot
from referee.match.actions import Action
from referee.match.messages import Turn
from referee.rules import Game
from referee.rules.spec import OptionValue

if TYPE_CHECKING:
    from referee.training.environments import AecEnv, GymEnv, ParallelEnv


__all__ = ["aec_env", "as_bot", "gym_env", "parallel_env"]


def aec_env(
    game: GameReference,
    players: int | None = None,
    options: Mapping[str, object] | None = None,
    *,
    render_mode: str | None = "ansi",
) -> "AecEnv":
    """A PettingZoo environment in which the seats act one at a time."""
    _require("pettingzoo")
    from referee.training.environments import AecEnv, Episodes

    return AecEnv(Episodes(game, players, options, render_mode))


def parallel_env(
    game: GameReference,
    players: int | None = None,
    options: Mapping[str, object] | None = None,
    *,
    render_mode: str | None = "ansi",
) -> "ParallelEnv":
    """A PettingZoo environment in which all seats act at each step."""
    _require("pettingzoo")
    from referee.training.environments import Episodes, ParallelEnv

    return ParallelEnv(Episodes(game, players, options, render_mode))


def gym_env(
    game: GameReference,
    opponents: Sequence[str | Bot] = ("random",),
    players: int | None = None,
    options: Mapping[str, object] | None = None,
    *,
    seat: int | None = None,
    render_mode: str | None = "ansi",
) -> "GymEnv":
    """A Gymnasium environment for one seat, which each match draws anew unless it is given.

    The `opponents` are house bots, by name, or functions as for the kit. They fill the other seats
    in turn.
    """
    _require("gymnasium")
    from referee.training.environments import Episodes, GymEnv

    if isinstance(opponents, str) or callable(opponents):
        opponents = [opponents]
    if players is None and len(opponents) != 1:
        players = len(opponents) + 1
    return GymEnv(Episodes(game, players, options, render_mode), opponents, seat)


def _require(package: str) -> None:
    if not importlib.util.find_spec(package):
        raise ModuleNotFoundError(
            f"This environment needs {package}. {how_to_install('train')}", name=package
        )


def as_bot(policy: Callable[[Observation], SupportsIndex], game: GameReference) -> Bot:
    """A function for `referee.kit.run`, or for an opponent in `gym_env`.

    `policy` gets the observations of the game's environments, and returns an action's number.
    """
    return partial(_play, policy, find_game(game))  # unlike a closure, it can be pickled


def _play(policy: Callable[[Observation], SupportsIndex], rules: type[Game], turn: Turn) -> Action:
    if turn.start.game != rules.name:
        raise InputError(f"this policy plays {rules.name}, not {turn.start.game}.")
    encoding = _encoding(rules, turn.start.players, **turn.start.options)
    actions = encoding.actions(turn)
    number = operator.index(policy(encoding.observe(turn, actions)))
    if number not in actions:
        raise InputError(f"the policy chose action {number}, which its action_mask forbids.")
    return actions[number]


@cache
def _encoding(rules: type[Game], players: int, /, **options: OptionValue) -> Encoding:
    return encoding_for(rules, players, options)

"""Loading a game from OpenSpiel, and what its type says of it."""

from functools import lru_cache
from typing import Any

import pyspiel

from referee.rules.options import OptionValue

Parameters = tuple[tuple[str, OptionValue], ...]

_Type = pyspiel.GameType


def load_afresh(name: str, parameters: Parameters) -> Any:
    return pyspiel.load_game(name, dict(parameters))


load = lru_cache(maxsize=4)(load_afresh)


def hides_information(kind: Any) -> bool:
    return bool(kind.information == _Type.Information.IMPERFECT_INFORMATION)


def samples_own_chance(kind: Any) -> bool:
    return bool(kind.chance_mode == _Type.ChanceMode.SAMPLED_STOCHASTIC)


def is_simultaneous(kind: Any) -> bool:
    return bool(kind.dynamics == _Type.Dynamics.SIMULTANEOUS)


def can_be_rebuilt(kind: Any) -> bool:
    """Whether a seat may have the history, and the history gives the position."""
    return not hides_information(kind) and not samples_own_chance(kind)


def suits_mcts(kind: Any) -> bool:
    scored_at_the_end = kind.reward_model == _Type.RewardModel.TERMINAL
    return can_be_rebuilt(kind) and not is_simultaneous(kind) and scored_at_the_end

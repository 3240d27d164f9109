"""Loading a game from OpenSpiel, and what its type says of it."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

import pyspiel

from referee.rules.options import OptionValue
from referee.rules.spec import Scoring

Parameters = tuple[tuple[str, OptionValue], ...]

_Type = pyspiel.GameType
# OpenSpiel does not say whether returns are graded. Its games of win, draw and loss have returns
# from -1 to 1, and no others do, but for these. In a race of several, the winner takes all.
_SCORING: dict[str, Scoring] = {
    **dict.fromkeys(("chinese_checkers", "maedn", "quoridor"), "places"),
    "skat": "payoff",
}


class Facts(NamedTuple):
    """What depends on a game's parameters."""

    seats: int
    lowest: float
    highest: float
    longest: int  # in moves

    @classmethod
    def of(cls, game: Any) -> "Facts":
        bounds = game.min_utility(), game.max_utility()
        return cls(game.num_players(), *bounds, game.max_game_length())


def load_afresh(name: str, parameters: Parameters) -> Any:
    return pyspiel.load_game(name, dict(parameters))


load = lru_cache(maxsize=4)(load_afresh)


def game_text(game: Any) -> str:
    """For `pyspiel.load_game`, which takes text of digits for a number unless a space follows."""
    text = str(game)
    for name, value in game.get_parameters().items():
        if isinstance(value, str):
            text = re.sub(rf"(?<=[(,]){name}=[-+.0-9]+(?=[,)])", r"\g<0> ", text)
    return text


def scoring(name: str, facts: Facts | None = None) -> Scoring:
    """Without `facts`, for the default parameters."""
    if name in _SCORING:
        return _SCORING[name]
    facts = facts or Facts.of(load_afresh(name, ()))
    return "places" if (facts.lowest, facts.highest) == (-1, 1) else "payoff"


def hides_information(kind: Any) -> bool:
    return bool(kind.information == _Type.Information.IMPERFECT_INFORMATION)


def shows_only_the_present(kind: Any) -> bool:
    """Whether neither the moves nor an information state tell a seat what it has missed."""
    return hides_information(kind) and not kind.provides_information_state_string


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

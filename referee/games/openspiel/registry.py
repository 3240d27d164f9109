"""Which of OpenSpiel's games fit, and the declaration of each."""

from functools import cache
from typing import Any

import pyspiel

from referee.errors import InputError, suggest
from referee.games.openspiel import PREFIX, expert, library
from referee.games.openspiel.adapter import (
    COLOUR_PARAMETER,
    SEAT_PARAMETERS,
    SEED_PARAMETERS,
    TENSOR_OPTION,
    OpenSpielGame,
)
from referee.rules import Game, Option
from referee.rules.spec import MOST_SEATS
from referee.text import fold_key

GAME_TYPES: dict[str, Any] = {kind.short_name: kind for kind in pyspiel.registered_games()}

_SET_BY_REFEREE = (*SEAT_PARAMETERS, *SEED_PARAMETERS, COLOUR_PARAMETER)
# Left out, these follow from board_size, and not from the default that OpenSpiel lists. So ours is
# -1, or to give the listed one could not be told from giving none.
_FOLLOWING = {
    **dict.fromkeys(("hex", "dark_hex", "dark_hex_ir"), ("num_rows", "num_cols")),
    "quoridor": ("wall_count",),
}


def find_type(name: str) -> Any:
    for kind in GAME_TYPES.values():
        if fold_key(kind.short_name) == fold_key(name):
            if reason := misfit(kind):
                raise InputError(f"{PREFIX}{kind.short_name} cannot be played here: {reason}.")
            return kind
    hint = suggest(name[:80], GAME_TYPES)
    if "(" in name:
        hint = "Give its parameters with --option."
    elif not hint.startswith("Did"):
        hint = "`referee games --openspiel` lists them."
    raise InputError(f"OpenSpiel has no game {name!r:.80}. {hint}")


def misfit(kind: Any) -> str | None:
    """Why the referee cannot run a game, if it cannot."""
    if kind.dynamics == pyspiel.GameType.Dynamics.MEAN_FIELD:
        return "it is a mean-field game, which has a population in place of seats"
    if kind.action_structs_only:
        return "it does not list its legal actions"
    if not kind.default_loadable:
        return "it is built from another game or from a file"
    if kind.utility == pyspiel.GameType.Utility.IDENTICAL and kind.max_num_players > 1:
        return "it is cooperative, so every seat gets the same score and none can be ranked"
    return None


@cache
def game_class(name: str, edition: int) -> type[Game]:
    kind = GAME_TYPES[name]
    following = _FOLLOWING.get(name, ()) if edition > 1 else ()
    defaults = kind.parameter_specification | dict.fromkeys(following, -1)
    options = [
        Option(parameter, default, meaning="-1 follows board_size" * (parameter in following))
        for parameter, default in defaults.items()
        # A match must not depend on a file, which may change, or be missing on a cluster.
        if parameter not in _SET_BY_REFEREE and not parameter.endswith("_file")
    ]
    if kind.provides_observation_tensor or kind.provides_information_state_tensor:
        options.append(Option(TENSOR_OPTION, False, meaning="add the seat's tensor to its state"))
    seats = range(kind.min_num_players, min(kind.max_num_players, MOST_SEATS) + 1)
    declared = {
        "__module__": __name__,
        "__doc__": _describe(kind),
        "name": PREFIX + name,
        "title": kind.long_name,
        "short_name": name,
        "edition": edition,
        "defaults": defaults,
        "seats": seats,
        "declared_options": options,
        "simultaneous": library.is_simultaneous(kind),
        "hidden_moves": library.hides_information(kind),
        "score_name": "return",
        "scoring": library.scoring(name),
        "bots": {"expert": expert.play} if library.suits_mcts(kind) else {},
    }
    return type(name, (OpenSpielGame,), declared)


def _describe(kind: Any) -> str:
    expert_note = (
        "The house bot expert is OpenSpiel's MCTS."
        if library.suits_mcts(kind)
        else "It has no expert: MCTS needs turns, nothing hidden, and scores only at the end."
    )
    return (
        f"{kind.long_name}, as OpenSpiel plays it.\n\n"
        f"OpenSpiel's documentation has the rules, and explains the options.\n{expert_note}"
    )

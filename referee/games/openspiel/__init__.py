"""OpenSpiel's games, as `openspiel:NAME`. The library loads only when one is asked for."""

import hashlib
from functools import cache

from referee.errors import require_extra
from referee.rules import Game
from referee.rules.spec import OPENSPIEL_PREFIX

EDITION = 3
"""Of the adapter. It is part of a game's version, so that a stored match keeps its rules."""


def openspiel_game(name: str, digest: str = "") -> type[Game]:
    """The game that `chess` or `openspiel:chess` names. Raises `InputError` if it does not fit.

    It is of today's edition, unless `digest` is that of an earlier one.
    """
    _require_library()
    from referee.games.openspiel.adapter import find_type, game_class

    edition = next((n for n in range(1, EDITION) if digest == edition_digest(n)), EDITION)
    return game_class(find_type(name.removeprefix(OPENSPIEL_PREFIX)).short_name, edition)


def openspiel_games() -> list[type[Game]]:
    """All that fit, by name."""
    _require_library()
    from referee.games.openspiel.adapter import GAME_TYPES, game_class, misfit

    fitting = (name for name, kind in GAME_TYPES.items() if not misfit(kind))
    return [game_class(name, EDITION) for name in sorted(fitting)]


def has_small_seed(name: str) -> bool:
    """Whether it draws its own chance, from the 31 bits that OpenSpiel takes as a seed."""
    _require_library()
    from referee.games.openspiel.adapter import SEED_PARAMETERS, find_type

    parameters = find_type(name.removeprefix(OPENSPIEL_PREFIX)).parameter_specification
    return any(each in parameters for each in SEED_PARAMETERS)


@cache
def edition_digest(edition: int) -> str:
    """The version of each of its games. Rules may change with the library's release too."""
    from importlib.metadata import version

    release = version("open_spiel")
    text = release if edition == 1 else f"{release}\0{edition}"
    return hashlib.sha256(text.encode()).hexdigest()


def _require_library() -> None:
    require_extra("openspiel", "pyspiel", "A game of OpenSpiel")

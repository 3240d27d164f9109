"""The engines that a game is checked on."""

import contextlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

from referee.arena.checks.game.probes import ProbingEngine, TracingEngine
from referee.arena.game_host import open_engine
from referee.arena.job import LaunchOptions
from referee.bots.game_server import ENGINE_VARIABLE
from referee.games import GAMES
from referee.match.engine import Engine
from referee.rules import Game
from referee.rules.spec import GameSpec


class CheckEngines(NamedTuple):
    first: Engine | None = None  # None if the table applies the game's moves itself
    second: Engine | None = None  # in another process
    tracing: Engine | None = None  # of a game in Python


@contextlib.contextmanager
def engines_for(
    game: type[Game] | GameSpec,
    launching: LaunchOptions,
    echo: Callable[[str], object] | None,
    *,
    is_probing: bool = True,
) -> Iterator[CheckEngines]:
    """No process starts until its engine is first used.

    Unless it `is_probing`, the first is the engine that a match would get.
    """
    if GAMES.get(game.name, Game).applies_on_landing:
        yield CheckEngines()
        return
    if isinstance(game, type) or not game.source:
        rules = game if isinstance(game, type) else GAMES[game.name]
        yield CheckEngines(ProbingEngine(rules), None, TracingEngine(rules))
        return
    with (
        open_engine(
            game, launching, _served_by(ProbingEngine) if is_probing else {}, echo
        ) as first,
        # Matches get one hash seed, but a bot's search and a later Python order sets otherwise.
        open_engine(game, launching, {"PYTHONHASHSEED": "1"}) as second,
        open_engine(game, launching, _served_by(TracingEngine)) as tracing,
    ):
        yield CheckEngines(first, second, None if game.source.kind == "program" else tracing)


def _served_by(engine: type[Engine]) -> dict[str, str]:
    return {ENGINE_VARIABLE: f"{engine.__module__}:{engine.__name__}"}

"""Plays a match again in several ways, none of which may change it."""

import random
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from msgspec.structs import replace

from referee.arena.checks.game.difference import first_difference
from referee.arena.checks.game.engines import CheckEngines
from referee.arena.checks.game.odd_moves import OddMoveAccepted, OddMoveEngine
from referee.arena.checks.game.random_match import Happening, RandomMatch
from referee.match.engine import Engine
from referee.rules.game import GameError, GameProblem

_PLAYS_WITH_ODD_MOVES = 5
USUAL_CAUSES = (
    "Draw all chance from the seed, read no clock, and keep nothing from one match to the next."
)
OTHER_PROCESS_CAUSES = (
    "The second play was in another process. Sort a set or a hash table before you use its order. "
    + USUAL_CAUSES
)


def play_again(
    match: RandomMatch, first: Sequence[Happening], engines: CheckEngines, is_first: bool
) -> None:
    def compare(engine: Engine | None, usual_causes: str) -> None:
        if problem := failure_to_repeat(match, first, engine, engines.tracing, usual_causes):
            raise GameError(match.setting.game, problem)

    a_second_later = time.monotonic() + 1
    match._replace(seed=-match.seed).begin(engines.first)  # a match can be dropped at any point
    compare(engines.first, USUAL_CAUSES)
    if engines.second:
        if is_first:  # so that a clock of whole seconds has moved on
            time.sleep(max(0, a_second_later - time.monotonic()))
        compare(engines.second, OTHER_PROCESS_CAUSES)
    if engines.first and match.setting.rules.free_moves:
        chance = random.Random(match.seed)
        for _ in range(_PLAYS_WITH_ODD_MOVES):
            with suppress(OddMoveAccepted):  # from there on it is another match
                _check_refusals(match, first, OddMoveEngine(engines.first, chance))
                break


def failure_to_repeat(
    match: RandomMatch,
    first: Sequence[Happening],
    engine: Engine | None,
    tracing: Engine | None,
    usual_causes: str,
) -> GameProblem | None:
    """`first` is an earlier play of the match, or the start of one."""
    if not (difference := first_difference(first, match.play(engine))):
        return None
    cause = _traced_cause(match, tracing, len(first)) or GameProblem(usual_causes)
    message = f"it does not repeat from its seed: {difference}. {cause.message}"
    return GameProblem(message, cause.place)


def _traced_cause(match: RandomMatch, tracing: Engine | None, length: int) -> GameProblem | None:
    try:
        if tracing:
            list(islice(match.play(tracing), length))
    except GameError as error:
        return error.problem
    return None


def _check_refusals(match: RandomMatch, first: Sequence[Happening], odd: OddMoveEngine) -> None:
    try:
        difference = first_difference(first, match.play(odd))
    except GameError as error:
        problem = error.problem
        if odd.is_offering:
            problem = replace(problem, seats=(odd.offered.seat,), moves=(odd.offered.move,))
        else:
            problem = replace(problem, message=f"only after an illegal move, {problem.message}")
        raise GameError(error.game, problem) from None
    if difference:
        message = (
            f"an illegal move changes its state: {difference}. The second play also had moves "
            f"that it refused, such as {odd.offered.move!r:.80}. Refuse a move before any change."
        )
        raise GameError(match.setting.game, GameProblem(message))

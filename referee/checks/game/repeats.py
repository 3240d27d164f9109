"""Plays a match again in several ways, none of which may change it."""

import random
import time
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from referee.checks.game.difference import first_difference
from referee.checks.game.engines import CheckEngines
from referee.checks.game.odd_moves import OddMoveAccepted, OddMoveEngine
from referee.checks.game.random_match import Happening, RandomMatch
from referee.match.engine import Engine
from referee.rules.errors import GameError, GameProblem

_PLAYS_WITH_ODD_MOVES = 5
_USUAL_CAUSES = (
    "Draw all chance from the seed, read no clock, and keep nothing from one match to the next."
)
_OTHER_PROCESS_CAUSES = (
    "The second play was in another process. Sort a set or a hash table before you use its order. "
    + _USUAL_CAUSES
)


def play_again(
    match: RandomMatch, first: Sequence[Happening], engines: CheckEngines, is_first: bool
) -> None:
    def compare(engine: Engine | None, usual_causes: str) -> None:
        if difference := first_difference(first, match.play(engine)):
            cause = _traced_cause(match, engines.tracing) or GameProblem(usual_causes)
            message = f"it does not repeat from its seed: {difference}. {cause.message}"
            raise GameError(match.setting.game, GameProblem(message, cause.place))

    a_second_later = time.monotonic() + 1
    match._replace(seed=-match.seed).begin(engines.first)  # a match can be dropped at any point
    compare(engines.first, _USUAL_CAUSES)
    if engines.second:
        if is_first:  # so that a clock of whole seconds has moved on
            time.sleep(max(0, a_second_later - time.monotonic()))
        compare(engines.second, _OTHER_PROCESS_CAUSES)
    if engines.first and match.setting.rules.free_moves:
        chance = random.Random(match.seed)
        for _ in range(_PLAYS_WITH_ODD_MOVES):
            with suppress(OddMoveAccepted):  # from there on it is another match
                _check_refusals(match, first, OddMoveEngine(engines.first, chance))
                break


def _traced_cause(match: RandomMatch, tracing: Engine | None) -> GameProblem | None:
    try:
        if tracing:
            list(match.play(tracing))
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

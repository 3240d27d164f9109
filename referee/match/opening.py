"""The moves that the referee makes before any bot is asked.

They are tried on the game before its table is set, since a program cannot take a move back.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from referee.errors import suggest
from referee.match.engine import Engine
from referee.match.position import MoverTurn, RefusedMove, SeatMove
from referee.match.setting import Setting
from referee.rules.game import GameError
from referee.seeds import Seed, SeededRandom

_DRAWS = 100  # of a random opening, before the longest of them has to do


class TriedOpening(NamedTuple):
    moves: tuple[str, ...]  # as many as could be played
    problem: str = ""  # why there are no more


def settle_opening(engine: Engine, setting: Setting, game_seed: str) -> TriedOpening:
    """`setting.opening` as far as this deal allows it, or without one a random opening."""
    if line := setting.opening:
        return _try(engine, setting, game_seed, len(line), lambda made, _: line[made])
    chance, longest = SeededRandom(Seed(game_seed.encode()).derive("opening")), TriedOpening(())
    for _ in range(_DRAWS if setting.opening_moves else 0):
        tried = _try(
            engine, setting, game_seed, setting.opening_moves, lambda _, t: chance.choice(t.legal)
        )
        if not tried.problem:
            return tried
        longest = max(tried, longest, key=lambda one: len(one.moves))
    return longest


def _try(
    engine: Engine,
    setting: Setting,
    game_seed: str,
    length: int,
    choose: Callable[[int, MoverTurn], str],
) -> TriedOpening:
    """Seats that move at once all do so, in the order of their numbers."""
    made: list[str] = []
    steps, rules = Counter[int](), setting.rules

    def stop(problem: str) -> TriedOpening:
        return TriedOpening(tuple(made), problem)

    def named(moves: Sequence[SeatMove], seat: int) -> str:
        place = [each.seat for each in moves].index(seat)
        return f"move {len(made) + place + 1}, {moves[place].move!r:.80},"

    try:
        turns = engine.start(setting.players, setting.options, game_seed).turns
        while len(made) < length:
            if not turns:
                return stop("the match is over before any move")
            if setting.opening and len(made) + len(turns) > length:
                return stop(f"{len(turns)} seats move at once here, and each needs a move")
            moves = [
                SeatMove(turn.seat, choose(n, turn)) for n, turn in enumerate(turns, len(made))
            ]
            for turn, move in zip(turns, moves, strict=True):
                if move.move not in turn.legal and not rules.free_moves:
                    hint = suggest(move.move[:80], turn.legal[:1000]).removesuffix(".")
                    return stop(f"{named(moves, turn.seat)} is not legal. {hint}")
            answer = engine.play(moves, ())
            if isinstance(answer, RefusedMove):
                return stop(f"the game refuses move {len(made) + 1}: {answer.why}")
            steps.update(move.seat for move in moves)
            if answer.end or max(steps.values()) >= rules.step_limit:
                return stop(f"{named(moves, moves[-1].seat)} ends the match")
            made += [move.move for move in moves]
            turns = answer.turns
    except GameError as error:  # which no bot has caused
        message = f"in an opening, after {made!r:.300}: " * bool(made) + error.problem.message
        problem = replace(error.problem, message=message, seats=(), moves=())
        raise GameError(error.game, problem) from error.__cause__
    return TriedOpening(tuple(made))

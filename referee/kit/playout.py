"""Random play to the end of a match, on the rules alone: no turn, event or record is built."""

from collections.abc import Sequence
from random import Random

from referee.games.actions import Wait
from referee.games.tic_game import TicGame
from referee.rules import Game


def play_at_random(game: Game, steps_left: Sequence[int], random: Random) -> str:
    """Play `game` out, with all its chance drawn from `random`, and return why it ended."""
    game.random = random
    if isinstance(game, TicGame):
        game.shuffle = lambda cards: random.sample(cards, len(cards))
    stopped = (_race if game.race else _take_turns)(game, list(steps_left), random)
    return stopped or game.reason() or "finished"


def _take_turns(game: Game, steps_left: list[int], random: Random) -> str | None:
    while movers := game.movers():
        if 0 in steps_left:
            return "limit"
        moves = [(seat, random.choice(game.legal(seat))) for seat in movers]
        _play_tick(game, moves, steps_left, random)
    return None


def _race(game: Game, steps_left: list[int], random: Random) -> str | None:
    while movers := game.movers():
        moves = [
            (seat, random.choice(legal))
            for seat in movers
            if steps_left[seat] and (legal := _without_wait(game.legal(seat)))
        ]
        if not moves:
            return "limit" if 0 in steps_left else "stalemate"
        _play_tick(game, moves, steps_left, random)
    return None


def _without_wait(legal: Sequence[object]) -> Sequence[object]:
    return legal[:-1] if isinstance(legal[-1], Wait) else legal


def _play_tick(
    game: Game, moves: list[tuple[int, object]], steps_left: list[int], random: Random
) -> None:
    if len(moves) > 1:
        random.shuffle(moves)
    for seat, move in moves:
        game.apply(seat, move)
        steps_left[seat] -= 1
    game.resolve()

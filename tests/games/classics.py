"""War, Memory and Old Maid with chosen cards, or played at random."""

import random

from referee.games.registry import GAMES
from referee.games.tic.cards import Card


def begun(name, players=2, seed=0, **options):
    rules = GAMES[name]
    return rules(players, rules.complete_options(players, options), str(seed))


def hands(*numbers):
    return [[Card(number) for number in hand] for hand in numbers]


def play(game, *moves):
    """One tick: a move for each mover, in the order of their seats."""
    for seat, move in list(zip(game.movers(), map(str, moves), strict=True)):
        assert move in game.legal(seat)
        game.apply(seat, move)
    game.resolve()


def play_at_random(game, seed):
    """The number of steps."""
    chance, steps = random.Random(seed), 0
    while movers := game.movers():
        for seat in movers:
            game.apply(seat, chance.choice(game.legal(seat)))
        game.resolve()
        steps += len(movers)
    return steps

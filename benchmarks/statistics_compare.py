"""What mirrored deals save in the real games."""

from collections.abc import Iterator

import numpy as np

from benchmarks.statistics_world import Figure
from referee.bots.house import greedy, uniform
from referee.games.registry import TIC_GAMES
from referee.kit import Action, Turn
from referee.kit.simulation import Bot, Simulation

_MIRRORED_DEALS = 1000


def mirroring() -> Iterator[Figure]:
    """matches saved for the same precision, against fresh deals in alternating seats"""
    opponents: dict[str, Bot] = {"random": uniform.play, "a careless twin": _careless_greedy}
    for game in TIC_GAMES:
        for name, opponent in opponents.items():
            pairs = np.array([_pair(game, opponent, seed) for seed in range(_MIRRORED_DEALS)])
            saved = 1 - pairs.sum(axis=1).var() / pairs.var(axis=0).sum()
            yield Figure(
                f"{game}, greedy against {name}", f"{saved:.0%} (it scored {pairs.mean():.0%})"
            )


def _careless_greedy(turn: Turn) -> Action:
    return (uniform.play if turn.random.random() < 0.05 else greedy.play)(turn)


def _pair(game: str, opponent: Bot, seed: int) -> list[float]:
    """Greedy's scores from each seat."""
    scores = []
    for seat, bots in enumerate(([greedy.play, opponent], [opponent, greedy.play])):
        ranks = Simulation.deal(game, seed=seed).finish(bots).ranks
        scores.append((ranks[seat] == 1) / ranks.count(1))
    return scores

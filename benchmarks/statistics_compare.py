"""How often `compare` errs, and what mirrored deals save in the real games."""

from collections.abc import Iterator
from math import sqrt
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from benchmarks.statistics_world import DRAW_MARGIN, Figure
from referee.bots.house import greedy, uniform
from referee.games import TIC_GAMES
from referee.kit import Action, Turn
from referee.kit.simulation import Simulation
from referee.kit.turn import Bot
from referee.ratings.elo import expected_score
from referee.ratings.rating import BETA
from referee.ratings.sprt import ALPHA, SequentialTest

_RUNS = 1000
_MIRRORED_DEALS = 1000
_NOISE = sqrt(2) * BETA  # of the difference of two performances


class Duel(NamedTuple):
    cards: float  # the share of the noise that stays with the seat through a deal
    indirect: bool = False  # both meet an opponent as strong as OLD


_DUELS = {
    "head to head": Duel(0),
    "luck that mirroring cancels": Duel(0.8),
    "--against": Duel(0.5, indirect=True),
}


def errors() -> Iterator[Figure]:
    """1,000 runs of 0 against 20 Elo (target: 5% wrong, plus two standard errors, 6.4%)"""
    allowed = ALPHA + 2 * sqrt(ALPHA * (1 - ALPHA) / _RUNS)
    for name, duel in _DUELS.items():
        for elo, right in ((0, "not stronger"), (20, "stronger")):
            tests = [compare(duel, elo, seed) for seed in range(_RUNS)]
            wrong = np.mean([test.verdict != right for test in tests])
            held = np.mean([test.estimate.low <= elo <= test.estimate.high for test in tests])
            matches = np.mean([sum(test.counts) for test in tests]) * (4 if duel.indirect else 2)
            text = f"{wrong:.1%} wrong, {matches:,.0f} matches; the interval holds it {held:.1%}"
            yield Figure(f"{name}, truly {elo:+} Elo", text, bool(wrong <= allowed))


def compare(duel: Duel, elo: float, seed: int, elo1: float = 20) -> SequentialTest:
    test = SequentialTest(0, elo1, 8 if duel.indirect else 4, indirect=duel.indirect)
    scores = _deal_scores(duel, _lead_worth(elo), np.random.RandomState([seed, int(elo)]))
    while test.verdict == "undecided":
        test.add(next(scores))
    return test


def _lead_worth(elo: float) -> float:
    """The lead in skill whose expected score is that of this Elo difference."""
    noise, lead = NormalDist(0, _NOISE), 0.0
    for _ in range(20):
        score = (noise.cdf(lead - DRAW_MARGIN) + noise.cdf(lead + DRAW_MARGIN)) / 2
        lead += (expected_score(elo) - score) / noise.pdf(0)
    return lead


def _deal_scores(duel: Duel, lead: float, random: np.random.RandomState) -> Iterator[int]:
    """NEW's, in half points."""
    while True:
        cards = random.normal(0, _NOISE * sqrt(duel.cards), 256) * np.array([[1], [-1]])
        play = random.normal(0, _NOISE * sqrt(1 - duel.cards), (2, 2, 256))  # [bot, seat, deal]
        ahead = np.array([lead, 0]).reshape(2, 1, 1) + cards + play
        new, old = (1 + np.sign(ahead) * (np.abs(ahead) > DRAW_MARGIN)).sum(axis=1).astype(int)
        yield from (new + 4 - old if duel.indirect else new).tolist()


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

"""Random play against figures from 2,000 matches of a separate implementation of the rules."""

from math import sqrt
from statistics import fmean, stdev

import pytest

from referee.games.registry import TIC_GAMES
from tests.match.playing import new_match, play_randomly

OUR_MATCHES, THEIR_MATCHES = 500, 2000
ADD_ONS = {"hand_size": 14, "gift_on": "yellow", "skip_on": "circle"}

# Mean steps and their deviation; then how often first place is shared, seat 0 is first alone,
# and the reason is `out`.
FIGURES = [
    ("times-a-ticking", 2, {}, 126.4, 4.7, (0.17, 0.41, 0.12)),
    ("times-a-ticking", 5, {}, 158.8, 9.2, (0.18, 0.16, 0.82)),
    ("tic-a-long", 2, {}, 57.2, 32.1, (0, 0.49, 1)),
    ("tic-a-long", 8, ADD_ONS, 190.9, 58.8, (0, 0.14, 1)),
    ("go-ticking", 2, {}, 254.3, 173.1, (0.09, 0.53, 0.86)),
    ("go-ticking", 4, {"ending": "deck-out"}, 337.1, 34.0, (0.12, 0.27, 0)),
]


@pytest.mark.slow
@pytest.mark.parametrize(("game", "players", "options", "mean", "deviation", "shares"), FIGURES)
def test_random_play_gives_the_known_figures(game, players, options, mean, deviation, shares):
    steps, facts = [], []
    for seed in range(OUR_MATCHES):
        record = play_randomly(new_match(game, players, options, seed=seed), seed)
        ranks = record.result.ranks
        shared = ranks.count(1) > 1
        steps.append(len(record.steps))
        facts.append((shared, ranks[0] == 1 and not shared, record.result.reason == "out"))
    error = 3.5 * sqrt(1 / OUR_MATCHES + 1 / THEIR_MATCHES)  # for each unit of deviation
    assert fmean(steps) == pytest.approx(mean, abs=error * deviation)
    assert stdev(steps) == pytest.approx(deviation, rel=1.5 * error)
    if players == 2:
        assert TIC_GAMES[game].draw_probability == pytest.approx(shares[0], abs=0.03)
    for share, column in zip(shares, zip(*facts, strict=True), strict=True):
        rounding = 0.005
        assert fmean(column) == pytest.approx(
            share, abs=error * sqrt(share * (1 - share)) + rounding
        )

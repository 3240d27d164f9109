"""How far the matches of one deal repeat each other, measured from the results themselves."""

from collections.abc import Sequence

import numpy as np

from referee.ratings.evidence import DealArrays
from referee.ratings.models import Model
from referee.ratings.normal import Floats

# Until about this many two-seat deals say otherwise, a deal's matches are taken to be one result
# repeated. Each bot adds to that, as its rating was fitted to the very same deals.
_CAUTION = 4
_CAUTION_A_BOT = 0.25
_NUDGE = 0.01


def correlation(
    mirrored: Sequence[DealArrays], model: Model, mean: Floats, variance: Floats
) -> float:
    """The correlation of a bot's surprises in two matches of a deal.

    It is negative where good cards in one match are bad cards in the next, and positive where a
    deal suits one bot from every seat.
    """
    shared = total = seen = 0.0
    for deals in mirrored:
        _, matches, size = deals.places.shape
        surprise, absorbed = _surprises(deals, model, mean, variance)
        # Both sums run over every two matches of a deal: of the products, and of the squares.
        squares = (surprise**2).sum(axis=1)
        products = surprise.sum(axis=1) ** 2 - squares
        restored = matches * (matches - 1) * absorbed
        shared += deals.times @ (products + restored).sum(axis=1)
        total += deals.times @ ((matches - 1) * squares + restored).sum(axis=1)
        seen += deals.times.sum() * (matches - 1) * size / 2
    measured = shared / total if total else 1.0
    caution = _CAUTION + _CAUTION_A_BOT * len(mean)
    return (seen * measured + caution) / (seen + caution)


def _surprises(
    deals: DealArrays, model: Model, mean: Floats, variance: Floats
) -> tuple[Floats, Floats]:
    """Opponents beaten less the number expected, as [deal, match, player].

    Ratings bend towards the results that they were fitted to, and so hide some of the surprise
    that a deal's matches share. The second array is that variance, as [deal, player].
    """
    skill, doubt = mean[deals.players], variance[deals.players]
    surprise, absorbed = np.zeros(deals.places.shape), np.zeros(skill.shape)
    for player in range(skill.shape[1]):
        lead = skill[:, player, np.newaxis] - skill
        scored = 0.5 + 0.5 * np.sign(deals.places - deals.places[:, :, player, np.newaxis])
        expected = model.expected_score(lead)
        surprise[:, :, player] = (scored - expected[:, np.newaxis]).sum(axis=2)
        slope = (model.expected_score(lead + _NUDGE) - expected) / _NUDGE
        slope[:, player] = 0
        by_own_rating = slope.sum(axis=1) ** 2 * doubt[:, player]
        absorbed[:, player] = by_own_rating + (slope**2 * doubt).sum(axis=1)
    return surprise, absorbed

"""How far the matches of one deal repeat each other, measured from the results themselves."""

from collections.abc import Sequence

import numpy as np

from referee.ratings.evidence import Deals
from referee.ratings.models import Model
from referee.ratings.normal import Floats

# Until about this many deals say otherwise, a deal's matches are taken to be one result repeated.
_CAUTIOUS_DEALS = 4


def correlation(mirrored: Sequence[Deals], model: Model, mean: Floats, variance: Floats) -> float:
    """The correlation of a bot's surprises in two matches of a deal.

    It is negative where good cards in one match are bad cards in the next, and positive where a
    deal suits one bot from every seat.
    """
    shared = total = deals_seen = 0.0
    for deals in mirrored:
        matches = deals.places.shape[1]
        surprise, absorbed = _surprises(deals, model, mean, variance)
        squares = (surprise**2).sum(axis=1)
        restored = matches * (matches - 1) * absorbed
        shared += deals.count @ (surprise.sum(axis=1) ** 2 - squares + restored).sum(axis=1)
        total += deals.count @ ((matches - 1) * squares + restored).sum(axis=1)
        deals_seen += deals.count.sum()
    measured = shared / total if total else 1.0
    return (deals_seen * measured + _CAUTIOUS_DEALS) / (deals_seen + _CAUTIOUS_DEALS)


def _surprises(deals: Deals, model: Model, mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """Opponents beaten less the number expected, and how much of its variance the fit took up."""
    skill, doubt = mean[deals.players], variance[deals.players]
    surprise, absorbed = np.zeros(deals.places.shape), np.zeros(skill.shape)
    for index in range(skill.shape[1]):
        lead = skill[:, index, np.newaxis] - skill
        scored = 0.5 + 0.5 * np.sign(deals.places - deals.places[:, :, index, np.newaxis])
        expected = model.expected_score(lead)
        surprise[:, :, index] = (scored - expected[:, np.newaxis]).sum(axis=2)
        slope = (model.expected_score(lead + 0.01) - expected) / 0.01
        slope[:, index] = 0
        own = slope.sum(axis=1) ** 2 * doubt[:, index]
        absorbed[:, index] = own + (slope**2 * doubt).sum(axis=1)
    return surprise, absorbed

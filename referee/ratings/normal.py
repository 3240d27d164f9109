"""The normal distribution over arrays, and what cutting off part of it does to it."""

import math

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

# Further out the tail underflows, and the corrections below are as good as straight lines.
_FAR = 35.0


def pdf(x: Floats) -> Floats:
    return np.exp(-0.5 * x * x) / math.sqrt(2 * math.pi)


def cdf(x: Floats) -> Floats:
    scaled = np.ravel(x / -math.sqrt(2))
    return 0.5 * np.fromiter(map(math.erfc, scaled.data), np.float64, x.size).reshape(x.shape)


def above(mean: Floats, margin: Floats) -> tuple[Floats, Floats]:
    """The rise in mean and the fall in variance of N(mean, 1), once known to exceed `margin`."""
    lead = np.maximum(mean - margin, -_FAR)
    rise = pdf(lead) / cdf(lead)
    return rise + lead - (mean - margin), rise * (rise + lead)


def within(mean: Floats, margin: Floats) -> tuple[Floats, Floats]:
    """The same, once it is known to be within `margin` of zero."""
    distance = np.minimum(np.abs(mean), _FAR)
    high, low = margin - distance, -margin - distance
    mass = cdf(high) - cdf(low)
    rise = (pdf(low) - pdf(high)) / mass
    fall = rise * rise + (high * pdf(high) - low * pdf(low)) / mass
    return np.sign(mean) * (rise + distance - np.abs(mean)), fall

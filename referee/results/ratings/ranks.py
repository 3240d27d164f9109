"""Which ranks a bot could plausibly hold: draw every skill many times, and see where each lands."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from referee.results.ratings import Rating
from referee.results.ratings.models import Floats, Ints

_DRAWS = 2000
_TAIL = 0.025
_MOST_TIED = 2500  # players whose errors are drawn together, which takes cubic time
_OUTLYING = 2.5  # standard deviations from the middle of the field
_PRIOR = Rating()
_SPREADS = np.linspace(0, 2 * _PRIOR.sigma, 201)[1:, np.newaxis]


class PrecisionMatrix(NamedTuple):
    prior: Floats  # [player]: the precision of each prior, which goes on the diagonal
    pairs: Ints  # [2, pair]: players who met
    coupling: Floats  # [pair]: the precision that their results give the difference of their skills

    def solve(self, gradient: Floats) -> Floats:
        """By conjugate gradients, whose cost follows the number of pairs that met."""
        diagonal = self._diagonal()
        solution, residual = np.zeros(len(gradient)), gradient.copy()
        direction = residual / diagonal
        error = float(residual @ direction)
        enough = max(error * 1e-8, 1e-20)
        for _ in range(2 * len(gradient)):
            if error <= enough:
                break
            product = self._times(direction)
            length = error / (direction @ product)
            solution += length * direction
            residual -= length * product
            error, before = float(residual @ (residual / diagonal)), error
            direction = residual / diagonal + error / before * direction
        return solution

    def dense(self) -> Floats:
        matrix = np.diag(self._diagonal())
        for one, other in (self.pairs, self.pairs[::-1]):
            np.subtract.at(matrix, (one, other), self.coupling)
        return matrix

    def _diagonal(self) -> Floats:
        return self.prior + totals(self.pairs, np.tile(self.coupling, 2), len(self.prior))

    def _times(self, vector: Floats) -> Floats:
        one, other = self.pairs
        term, size = self.coupling * (vector[one] - vector[other]), len(vector)
        return self.prior * vector + totals(one, term, size) - totals(other, term, size)


def totals(index: Ints, values: Floats, size: int) -> Floats:
    """The sum of the values at each index."""
    return np.bincount(index.ravel(), values.ravel(), size).astype(np.float64, copy=False)


class FittedRatings(dict[int, Rating]):
    """By player, along with the precision matrix of the fit."""

    def __init__(self, ratings: Mapping[int, Rating], matrix: PrecisionMatrix) -> None:
        super().__init__(ratings)
        self._fitted, self._matrix = dict(ratings), matrix

    def rank_ranges(self, among: Iterable[int] | None = None) -> dict[int, tuple[int, int]]:
        """The best and worst rank between which each true rank is 95% likely to be.

        `among` leaves the other players out of the ranking, but their matches still count.
        """
        chosen, fitted = self.keys() if among is None else set(among), self._fitted
        if not (ranked := {player: at for at, player in enumerate(fitted) if player in chosen}):
            return {}
        skills = _skills(list(fitted.values()), self._matrix)[:, list(ranked.values())]
        ranks = 1 + np.argsort(np.argsort(-skills))
        ranges: dict[Rating, tuple[int, int]] = {}
        for player, drawn in zip(ranked, ranks.T, strict=True):
            best, worst = _middle(drawn)
            # Equal ratings share one range, or the luck of the draws would part them.
            twin_best, twin_worst = ranges.get(fitted[player], (best, worst))
            ranges[fitted[player]] = min(best, twin_best), max(worst, twin_worst)
        return {player: ranges[fitted[player]] for player in ranked}


def _middle(ranks: Ints) -> tuple[int, int]:
    """The ranks that have at least half of their draws within the middle 95%."""
    counts = np.bincount(ranks)
    halfway = (counts.cumsum() - counts / 2) / len(ranks)
    kept = np.flatnonzero((halfway >= _TAIL) & (halfway <= 1 - _TAIL))
    return int(kept[0]), int(kept[-1])


def _skills(ratings: Sequence[Rating], matrix: PrecisionMatrix) -> Floats:
    """[draw, player], less the prior's mean.

    Errors go together: two groups that never met are each well ranked, but may lie anywhere
    against each other. Along the matrix's eigenvectors the errors are independent.
    """
    mu, sigma = np.array([(rating.mu, rating.sigma) for rating in ratings]).T
    lead = mu - _PRIOR.mu
    # Unlike numpy's newer generators, this one's stream is the same in every release.
    lots = np.random.RandomState(0)
    # Noise goes by rating, so that how the players are numbered changes nothing.
    noise = lots.standard_normal((_DRAWS, len(mu)))[:, np.argsort(np.lexsort([sigma, mu]))]
    apart = _outliers(mu, sigma)
    rest = ~apart
    skills: Floats = lead + sigma * noise
    if len(mu) > _MOST_TIED:
        skills[:, rest] = _under_any_spread(lead[rest], sigma[rest] ** -2, noise[:, rest], lots)
        return skills
    joint = matrix.dense()
    own, shared = joint[np.ix_(apart, apart)], joint[np.ix_(apart, rest)]
    follows = -np.linalg.solve(own, shared)  # how far each outlier moves with each of the rest
    precision, axes = np.linalg.eigh(joint[np.ix_(rest, rest)] + shared.T @ follows)
    drawn = _under_any_spread(lead[rest] @ axes, precision, noise[:, rest] @ axes, lots) @ axes.T
    errors = noise[:, apart] @ np.linalg.cholesky(np.linalg.inv(own)).T
    skills[:, rest] = drawn
    skills[:, apart] = lead[apart] + (drawn - lead[rest]) @ follows.T + errors
    return skills


def _outliers(mu: Floats, sigma: Floats) -> NDArray[np.bool_]:
    """Bots that stand clear of the field. That the others are alike says nothing about these."""
    distance = np.abs(mu - np.median(mu))
    spread = 1.4826 * np.median(distance)  # the field's standard deviation, outliers aside
    apart: NDArray[np.bool_] = distance > _OUTLYING * np.maximum(sigma, spread)
    return apart


def _under_any_spread(
    mean: Floats, precision: Floats, noise: Floats, lots: np.random.RandomState
) -> Floats:
    """Draws of independent normals, each under a prior whose spread is itself drawn.

    The usual prior expects bots to differ widely. Where they do not, it mistakes luck for skill,
    so each spread gets as many draws as the results make it likely.
    """
    information = precision * mean
    precisions = np.maximum(precision - _PRIOR.sigma**-2, 0) + _SPREADS**-2  # [spread, normal]
    log_likelihood = (information**2 / precisions - np.log(precisions * _SPREADS**2)).sum(
        axis=1
    ) / 2
    chance = np.exp(log_likelihood - log_likelihood.max())
    drawn = precisions[lots.choice(len(chance), _DRAWS, p=chance / chance.sum())]
    skills: Floats = information / drawn + noise / np.sqrt(drawn)
    return skills

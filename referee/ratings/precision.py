"""The precision matrix (inverse covariance) of all the skills, stored by the pairs that met."""

from typing import NamedTuple

import numpy as np

from referee.ratings.normal import Floats, Ints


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

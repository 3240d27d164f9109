"""Skills as points on a line, held by springs: the picture behind a sparse precision matrix.

The prior ties each skill to the ground. Each comparison ties two skills to each other.
"""

from typing import NamedTuple

import numpy as np

from referee.ratings.normal import Floats, Ints


class Springs(NamedTuple):
    ground: Floats  # the stiffness of each point's own spring
    ends: Ints  # [2, spring]: the points that each other spring joins
    stiffness: Floats  # [spring]

    def give(self, force: Floats) -> Floats:
        """How far `force` moves each point.

        By conjugate gradients, so that the cost follows the pairs that met, not all that could.
        """
        diagonal = self._diagonal()
        moved, left = np.zeros(len(force)), force.copy()
        direction = left / diagonal
        error = float(left @ direction)
        enough = max(error * 1e-8, 1e-20)
        for _ in range(2 * len(force)):
            if error <= enough:
                break
            resisted = self._resistance(direction)
            length = error / (direction @ resisted)
            moved += length * direction
            left -= length * resisted
            error, before = float(left @ (left / diagonal)), error
            direction = left / diagonal + error / before * direction
        return moved

    def matrix(self) -> Floats:
        matrix = np.diag(self._diagonal())
        for one, other in (self.ends, self.ends[::-1]):
            np.subtract.at(matrix, (one, other), self.stiffness)
        return matrix

    def _diagonal(self) -> Floats:
        return self.ground + totals(self.ends, np.tile(self.stiffness, 2), len(self.ground))

    def _resistance(self, moved: Floats) -> Floats:
        one, other = self.ends
        tension, size = self.stiffness * (moved[one] - moved[other]), len(moved)
        return self.ground * moved + totals(one, tension, size) - totals(other, tension, size)


def totals(index: Ints, values: Floats, size: int) -> Floats:
    """The sum of the values at each index."""
    return np.bincount(index.ravel(), values.ravel(), size).astype(np.float64, copy=False)

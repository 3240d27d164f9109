"""Cyclic block designs: sets of positions on a circle that use every distance about equally.

When such a set is turned through all of the circle, each bot plays equally often, and two bots
meet once for each time that the set holds the distance between them.
"""

import numpy as np
from numpy.typing import NDArray

_EFFORT = 4000  # positions to reconsider, in all


def even_patterns(size: int, seats: int, count: int) -> list[list[int]]:
    circle = _Circle(size)
    patterns: list[list[int]] = [[] for _ in range(count)]
    for pattern in patterns:
        for _ in range(seats):
            circle.extend(pattern)
    for attempt in range(_EFFORT):
        if np.ptp(circle.meetings[1:]) <= 1:
            break
        pattern = patterns[attempt % count]
        circle.shorten(pattern)
        circle.extend(pattern)
    return patterns


class _Circle:
    def __init__(self, size: int) -> None:
        self.meetings = np.zeros(size, np.int64)  # by distance, measured either way round
        self._positions = np.arange(size)
        self._lots = np.random.RandomState(0)

    def extend(self, pattern: list[int]) -> None:
        """Add the position that adds least to the sum of the squared meetings."""
        distances = self._distances(self._positions, pattern)
        repeats = (distances[:, :, np.newaxis] == distances[:, np.newaxis, :]).sum(axis=(1, 2))
        cost = 2 * self.meetings[distances].sum(axis=1) + repeats + self._lots.rand(len(repeats))
        cost[pattern] = np.inf
        position = int(cost.argmin())
        np.add.at(self.meetings, distances[position], 1)
        pattern.append(position)

    def shorten(self, pattern: list[int]) -> None:
        position = pattern.pop(self._lots.randint(len(pattern)))
        np.subtract.at(self.meetings, self._distances(np.array([position]), pattern)[0], 1)

    def _distances(self, positions: NDArray[np.int64], pattern: list[int]) -> NDArray[np.int64]:
        ahead = positions[:, np.newaxis] - np.array(pattern, np.int64)
        return np.concatenate([ahead, -ahead], axis=1) % len(self.meetings)

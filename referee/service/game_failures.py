"""Telling a bot that keeps making the game fail from a game that fails whoever plays it."""

from collections import Counter
from collections.abc import Collection

_SUSPECT_AFTER = 3  # failures on its own moves
_PROVEN_AFTER = 6
_SUSPECT_SHARE = 0.1  # of its matches
_MARGIN = 5  # failures, so that a few lucky matches among the others prove nothing


class GameFailureCounts:
    """Counts by entrant, since the server started."""

    def __init__(self) -> None:
        self._matches = self._failures = 0
        self._seated = Counter[int]()
        self._seated_at_failure = Counter[int]()
        self._moved_at_failure = Counter[int]()

    def add_match(self, entrants: Collection[int]) -> None:
        self._matches += 1
        self._seated.update(entrants)

    def add_failure(self, entrants: Collection[int], movers: Collection[int]) -> None:
        self.add_match(entrants)
        self._failures += 1
        self._seated_at_failure.update(entrants)
        self._moved_at_failure.update(movers)

    def is_suspect(self, entrant: int) -> bool:
        """Its matches teach little, so the others should mostly play among themselves."""
        caused = self._moved_at_failure[entrant]
        return caused >= max(_SUSPECT_AFTER, _SUSPECT_SHARE * self._seated[entrant])

    def proven(self) -> list[int]:
        """Those on whose moves the game fails over twice as often as in matches without them."""
        return [
            entrant
            for entrant, caused in self._moved_at_failure.items()
            if caused >= _PROVEN_AFTER
            and caused / self._seated[entrant] * (self._matches - self._seated[entrant])
            >= 2 * (self._failures - self._seated_at_failure[entrant]) + _MARGIN
        ]

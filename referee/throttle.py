"""Keeps a chore that recurs, such as refitting ratings, to a small share of the time."""

import time


class Throttle:
    """Do the chore inside `with throttle:`. It is due again `seconds` after it began, or after
    `factor` times as long as it took, whichever is later."""

    def __init__(self, seconds: float, factor: float, *, due: bool = True) -> None:
        self._seconds, self._factor = seconds, factor
        self._began = time.monotonic()
        self._due_at = self._began + (0 if due else seconds)

    @property
    def seconds_left(self) -> float:
        return max(0, self._due_at - time.monotonic())

    @property
    def due(self) -> bool:
        return not self.seconds_left

    def __enter__(self) -> None:
        self._began = time.monotonic()

    def __exit__(self, *_: object) -> None:
        took = time.monotonic() - self._began
        self._due_at = self._began + max(self._seconds, self._factor * took)

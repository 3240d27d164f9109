"""Averaged SPSA (simultaneous perturbation stochastic approximation). It does no I/O.

Each deal is played by two probes, which lie on opposite sides of the current values in a random
direction. After a step of several deals, the values move towards the probes that won. The answer
is their mean over the second half of the steps, in which the luck of single steps cancels out.
"""

import math
from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import NamedTuple

from referee.bots.names import Range

Values = dict[str, int | float]

_RADIUS = 1 / 6  # from the current position to a probe, as a share of the range
_LEAST_RADIUS = _RADIUS / 3  # near an end, where a probe that was cut short would mislead
_WHOLE_RADIUS = 0.51  # so that two probes never round to the same number
_TRAVEL = 0.18  # the share of a range that luck alone would carry a value, over the whole budget
_LONGEST_MOVE = _RADIUS  # in one step
_FALSE_ALARMS = 0.01  # how often parameters that do nothing may seem to matter


class _Step(NamedTuple):
    deals: int  # played by its end
    current: dict[str, float]
    answer: dict[str, float]  # were the tuning to end here; not yet rounded


class Spsa:
    def __init__(
        self,
        ranges: Mapping[str, Range],
        start: Mapping[str, float],
        deals: int,
        largest_lead: float = 1,
    ) -> None:
        """`largest_lead` is 0 where only play will show it."""
        self.ranges, self.deals, self._largest_lead = ranges, deals, largest_lead
        self.played = 0  # deals
        self.shows_effect = False  # whether the results have depended on the values
        self._step_length = math.ceil(math.sqrt(deals) / 2)
        self._rate = _TRAVEL / math.sqrt(deals)
        self._position = [one.position(start[name]) for name, one in ranges.items()]
        self._position_sums = [[0.0] * len(ranges)]  # over the first 0, 1, 2... steps
        self._pull = [0.0] * len(ranges)  # the leads times the directions, summed in this step
        self._total_pull = [0.0] * len(ranges)
        self._squared_leads = 0.0
        self.path = [_Step(0, dict(start), dict(start))]

    @property
    def step_end(self) -> int:
        """How many deals can be played before the values move again."""
        return min(self.deals, (self.played // self._step_length + 1) * self._step_length)

    def answer(self) -> Values:
        return {name: self.ranges[name].rounded(v) for name, v in self.path[-1].answer.items()}

    def probe(self, direction: Sequence[int]) -> Values:
        """`direction` has 1 or -1 for each parameter."""
        values = {}
        for (name, span), here, sign in zip(
            self.ranges.items(), self._position, direction, strict=True
        ):
            radius = max(min(_RADIUS, here, 1 - here), _LEAST_RADIUS)
            centre = span.at(here)
            distance = abs(span.at(here + sign * radius) - centre)
            distance = max(distance, _WHOLE_RADIUS) if span.whole else distance
            values[name] = span.rounded(centre + sign * distance)
        return values

    def add(self, direction: Sequence[int], lead: float) -> None:
        """A deal, in which the probe in that direction led its opposite by `lead`."""
        ends_step = self.played + 1 == self.step_end
        self.played += 1
        self._squared_leads += lead**2
        self._largest_lead = max(self._largest_lead, abs(lead))
        self._pull = [pull + lead * sign for pull, sign in zip(self._pull, direction, strict=True)]
        if ends_step:
            self._move()

    def _move(self) -> None:
        # In units of the usual lead, so that a game with many ties moves as far as any other.
        squares = self._squared_leads + self._largest_lead**2 or 1
        rate = self._rate / math.sqrt(squares / (self.played + 1))
        for index, pull in enumerate(self._pull):
            move = min(max(rate * pull, -_LONGEST_MOVE), _LONGEST_MOVE)
            self._position[index] = min(max(self._position[index] + move, 0), 1)
            self._total_pull[index] += pull
            self._pull[index] = 0
        self.shows_effect = self.shows_effect or self._pull_is_beyond_luck()
        sums = self._position_sums
        sums.append([sum(pair) for pair in zip(sums[-1], self._position, strict=True)])
        steps = len(sums) - 1
        early, late = steps // 2, steps - steps // 2
        mean = [(total - first) / late for total, first in zip(sums[-1], sums[early], strict=True)]
        self.path.append(_Step(self.played, self._values(self._position), self._values(mean)))

    def _pull_is_beyond_luck(self) -> bool:
        """A chi-squared test, in Wilson and Hilferty's approximation.

        It is made after every step, because the pull fades once the values have arrived.
        """
        if not self._squared_leads:
            return False
        mean_square = sum(p**2 for p in self._total_pull) / self._squared_leads / len(self.ranges)
        variance = 2 / (9 * len(self.ranges))
        z = (math.cbrt(mean_square) - 1 + variance) / math.sqrt(variance)
        looks = 1 + math.log2(self.deals / self._step_length)  # that are about independent
        return z > NormalDist().inv_cdf(1 - _FALSE_ALARMS / looks)

    def _values(self, position: Sequence[float]) -> dict[str, float]:
        spans = zip(self.ranges.items(), position, strict=True)
        return {name: span.at(place) for (name, span), place in spans}

"""Every random choice of the referee, derived from one secret."""

import hashlib
import hmac
import operator
import random
from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")


class Seed(msgspec.Struct, frozen=True):
    """A secret that yields others. What one label gives says nothing about any other label."""

    key: bytes

    def derive(self, *label: object) -> "Seed":
        return Seed(hmac.digest(self.key, "\0".join(map(str, label)).encode(), "sha256"))

    def number(self, below: int, *label: object) -> int:
        return int.from_bytes(self.derive(*label).key) % below

    def shuffled(self, items: Sequence[T], *label: object) -> list[T]:
        # Not `random.shuffle`: its output betrays its state, and may change between Pythons.
        stream = hashlib.shake_256(self.derive(*label).key).digest(8 * len(items))
        if len(items) == 2:  # the same order, sooner: a race draws one in most ticks
            return list(items if stream[:8] <= stream[8:] else reversed(items))
        order = sorted(range(len(items)), key=lambda i: stream[8 * i : 8 * i + 8])
        return [items[i] for i in order]


class SeededRandom(random.Random):
    """The methods of `random.Random`, drawing from a `Seed`.

    Its output does not betray its state. Python keeps the right to change how its own generator
    picks and shuffles, so those methods are spelled out here.
    """

    def __init__(self, seed: Seed) -> None:
        self.setstate((seed, 0, 0, 0, None))

    def seed(self, a: object = None, version: int = 2) -> None:
        self.setstate((Seed(str(a).encode()), 0, 0, 0, None))

    def getstate(self) -> tuple[Any, ...]:
        return self._seed, self._blocks, self._bits, self._bit_count, self.gauss_next

    def setstate(self, state: tuple[Any, ...]) -> None:
        self._seed: Seed = state[0]
        self._blocks: int = state[1]  # how many have been derived from the seed
        self._bits: int = state[2]  # what is left of them
        self._bit_count: int = state[3]
        self.gauss_next: float | None = state[4]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._seed,), self.getstate()

    def getrandbits(self, k: int, /) -> int:
        while self._bit_count < k:
            self._bits |= int.from_bytes(self._seed.derive(self._blocks).key) << self._bit_count
            self._blocks += 1
            self._bit_count += 256
        drawn = self._bits & (1 << k) - 1
        self._bits >>= k
        self._bit_count -= k
        return drawn

    def random(self) -> float:
        return self.getrandbits(53) / 2**53

    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> int:
        numbers = range(start) if stop is None else range(start, stop, step)
        if not numbers:
            raise ValueError(f"{numbers} is empty")
        last = (numbers[-1] - numbers[0]) // numbers.step  # `len` fails beyond 63 bits
        while (index := self.getrandbits(last.bit_length())) > last:
            pass
        return numbers[index]

    def randint(self, a: int, b: int) -> int:
        return self.randrange(a, operator.index(b) + 1)

    def choice(self, seq: Any) -> Any:
        if not len(seq):
            raise IndexError("cannot choose from an empty sequence")
        return seq[self.randrange(len(seq))]

    def shuffle(self, x: Any) -> None:
        x[:] = self.sample(x, len(x))

    def sample(self, population: Any, k: int, *, counts: Any = None) -> list[Any]:
        if counts is not None:
            pairs = zip(population, counts, strict=True)
            population = [item for item, count in pairs for _ in range(count)]
        if not 0 <= k <= len(population):
            raise ValueError(f"cannot take a sample of {k} from {len(population)}")
        drawn, swapped = [], dict[int, int]()  # a Fisher-Yates shuffle that stores only its swaps
        for place in range(k):
            other = self.randrange(place, len(population))
            drawn.append(population[swapped.get(other, other)])
            swapped[other] = swapped.get(place, place)
        return drawn

    def choices(
        self, population: Any, weights: Any = None, *, cum_weights: Any = None, k: int = 1
    ) -> list[Any]:
        if weights is None and cum_weights is None:
            return [self.choice(population) for _ in range(k)]
        sums = list(accumulate(weights) if cum_weights is None else cum_weights)
        if len(sums) != len(population) or not sums or sums[-1] <= 0:
            raise ValueError("give one weight for each item, with a sum above zero")
        points = [self.random() * sums[-1] for _ in range(k)]
        return [population[bisect(sums, point, hi=len(sums) - 1)] for point in points]

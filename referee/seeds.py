"""Every random choice of the referee, derived from one secret."""

import hashlib
import hmac
from collections.abc import Sequence
from typing import TypeVar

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
        order = sorted(range(len(items)), key=lambda i: stream[8 * i : 8 * i + 8])
        return [items[i] for i in order]

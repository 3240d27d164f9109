"""What the two encodings share. `referee.match.messages` has what the referee sends."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from referee.games.actions import Action
from referee.games.cards import DECK, HIDDEN, Card
from referee.match.messages import End, Start, Turn

K = TypeVar("K")
V = TypeVar("V")

MESSAGE_LIMIT = 64 * 1024

Response = Start | Turn | End


class Hello(NamedTuple):
    token: str = ""


class Answer(NamedTuple):
    id: int
    action: Action


Request = Hello | Answer


class ProtocolError(Exception):
    """A bot broke the protocol. The message says how, and what its author should do."""


class Memo(dict[K, V]):
    """A function's recent results. A hit is a plain lookup, so `map` makes it without Python."""

    def __init__(self, function: Callable[[K], V], size: int = 20_000) -> None:
        self._function = function
        self._size = size

    def __missing__(self, key: K) -> V:
        if len(self) >= self._size:
            self.clear()
        value = self[key] = self._function(key)
        return value


_card = {int(card): card for card in (*DECK, HIDDEN)}.__getitem__


def cards(numbers: Iterable[int]) -> tuple[Card, ...]:
    return tuple(map(_card, numbers))

"""Cards and counts as numbers, for the encodings of the built-in games."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from referee.games.tic.cards import DECK, TRAITS
from referee.match.messages import Turn

Numbers = NDArray[np.float32]

CARDS = len(DECK)
PLACES: dict[int, int] = {card: place for place, card in enumerate(DECK)}
# The last row is for no card.
_TRAIT_ROWS = np.array(
    [*([trait in card.traits for trait in TRAITS] for card in DECK), [0] * len(TRAITS)], np.float32
)


def card_set(cards: Iterable[int]) -> Numbers:
    flags = np.zeros(CARDS, np.float32)
    flags[[PLACES[card] for card in cards]] = 1
    return flags


def trait_flags(cards: Sequence[int | None], length: int = 0) -> Numbers:
    """Fifteen flags for each card, with room for `length` cards."""
    places = [PLACES.get(card or 0, -1) for card in cards] + [-1] * (length - len(cards))
    return _TRAIT_ROWS[places].ravel()


def by_seat(turn: Turn, values: Sequence[int], most: int) -> list[float]:
    """The seat's own value comes first, so that one policy can play from any seat."""
    seat = turn.start.seat
    return [value / most for value in (*values[seat:], *values[:seat])]


def joined(*parts: Sequence[float] | Numbers) -> Numbers:
    return np.concatenate(parts, dtype=np.float32)

"""The 125 cards and how two of them relate."""

from collections.abc import Iterable

NUMBERS = ("1", "2", "3", "4", "5")
SHAPES = ("circle", "crescent", "triangle", "square", "star")
COLOURS = ("violet", "cyan", "yellow", "orange", "red")
TRAITS = NUMBERS + SHAPES + COLOURS


class Card(int):
    """A card is its three-digit number: 354 is `3-star-orange`. 0 is a card that is face down."""

    __slots__ = ()

    @property
    def number(self) -> int:
        return self // 100

    @property
    def shape(self) -> str:
        return self.traits[1]

    @property
    def colour(self) -> str:
        return self.traits[2]

    @property
    def traits(self) -> tuple[str, str, str]:
        """Its number, shape and colour as words; empty words if it is face down."""
        return _TRAITS_OF.get(self, ("", "", ""))

    @property
    def tics(self) -> tuple["Card", ...]:
        """The twelve cards that make a Tic with it."""
        return TICS.get(self, ())

    def shared(self, other: int) -> int:
        """How many traits the two have in common: 2 for a Tic, 1 for a Single, 0 for a Nic."""
        return (
            (self // 100 == other // 100)
            + (self // 10 % 10 == other // 10 % 10)
            + (self % 10 == other % 10)
        )

    def is_tic(self, other: int) -> bool:
        return other in TICS.get(self, ())

    def is_single(self, other: int) -> bool:
        return self.shared(other) == 1

    def is_nic(self, other: int) -> bool:
        return self.shared(other) == 0

    def __str__(self) -> str:
        if self in _TRAITS_OF:
            return "-".join(self.traits)
        return int.__repr__(self) if self else "a hidden card"


_TRAITS_OF = {
    Card(100 * n + 10 * s + c): (number, shape, colour)
    for n, number in enumerate(NUMBERS, 1)
    for s, shape in enumerate(SHAPES, 1)
    for c, colour in enumerate(COLOURS, 1)
}
DECK = tuple(_TRAITS_OF)
HIDDEN = Card(0)

_CARD_NUMBERED: dict[int, Card] = {card: card for card in DECK}

# Each card's twelve Tics, in rising order: change one digit.
TICS = {
    card: tuple(
        sorted(
            _CARD_NUMBERED[card + (digit - card // place % 10) * place]
            for place in (1, 10, 100)
            for digit in range(1, 6)
            if digit != card // place % 10
        )
    )
    for card in DECK
}

WITH_TRAIT = {trait: tuple(card for card in DECK if trait in card.traits) for trait in TRAITS}


def has_tic(cards: Iterable[Card]) -> bool:
    """Whether any two of the cards make a Tic."""
    among = set(cards)
    return any(not among.isdisjoint(card.tics) for card in among)

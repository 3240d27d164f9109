"""What is known of the other hands. A set of cards is a bit mask."""

from collections.abc import Callable, Iterable, Iterator
from random import Random
from weakref import WeakKeyDictionary

from referee.kit import DECK, TRAITS, Card, Event, Turn

BIT = {card: 1 << index for index, card in enumerate(DECK)}
ALL = (1 << len(DECK)) - 1


def mask(cards: Iterable[Card]) -> int:
    return sum(map(BIT.__getitem__, cards))


WITH = {trait: mask(card for card in DECK if trait in card.traits) for trait in TRAITS}
TICS = {card: mask(card.tics) for card in DECK}
FITS = {  # its Tics and Singles
    card: (WITH[card.traits[0]] | WITH[card.shape] | WITH[card.colour]) ^ BIT[card] for card in DECK
}


def cards_of(cards: int) -> Iterator[Card]:
    while cards:
        lowest = cards & -cards
        yield DECK[lowest.bit_length() - 1]
        cards ^= lowest


def tics_of(cards: int) -> int:
    tics = 0
    for card in cards_of(cards):
        tics |= TICS[card]
    return tics


def chance(wanted: int, among: int) -> float:
    return (wanted & among).bit_count() / (among.bit_count() or 1)


class CardCount:
    """Each card in a hand is a slot: the set of cards that it may be.

    This is quicker than `turn.samples`, and may be wrong about which slot a card left.
    """

    def __init__(self, players: int, hand_size: int) -> None:
        self.slots = [[ALL] * hand_size for _ in range(players)]
        self.gone = 0  # laid face up
        self.read = 0  # events of the history

    def lacks(self, seat: int, cards: int) -> None:
        self.slots[seat] = [slot & ~cards for slot in self.slots[seat]]

    def remove(self, seat: int, cards: int) -> int:
        """One of `cards` left the hand. Drop the likeliest slot, and return what it may be."""
        slots = self.slots[seat]
        slot = max(slots, key=lambda slot: chance(cards, slot), default=None)
        if slot is None:
            return cards
        slots.remove(slot)
        return slot & cards or cards

    def hand(self, seat: int, size: int, unseen: int) -> list[int]:
        """A seat's slots, held to its true size and to the cards that are still unseen."""
        self.slots[seat] = slots = (self.slots[seat] + [ALL] * size)[:size]
        return [slot & unseen or unseen for slot in slots]


# A seat's source of chance lasts exactly as long as its match.
_COUNTS: WeakKeyDictionary[Random, CardCount] = WeakKeyDictionary()


def count(
    turn: Turn, hand_size: int, note: Callable[[CardCount, Turn, int, Event], None]
) -> CardCount:
    """The match's count, after `note` has seen each new event and its index in the history."""
    found = _COUNTS.get(turn.random)
    if found is None or found.read > len(turn.history):
        found = _COUNTS[turn.random] = CardCount(turn.start.players, hand_size)
    for index in range(found.read, len(turn.history)):
        note(found, turn, index, turn.history[index])
    found.read = len(turn.history)
    return found

"""The table at one moment, and how its cards relate and move. Nothing here knows a game by name."""

from collections.abc import Sequence
from math import isqrt
from typing import Literal, Self

import msgspec

from referee.games.tic.actions import Play, View
from referee.games.tic.cards import HIDDEN, Card
from referee.games.tic.gridsy import edges
from referee.match.actions import Action

Relation = Literal["Nic", "Single", "Tic"]
Hand = tuple[Card, ...]
# A seat's number stands for its hand. "aside" is where cards go that leave play, such as a pair.
Zone = int | Literal["centre", "stock", "aside"]

_RELATIONS: tuple[Relation, ...] = ("Nic", "Single", "Tic", "Tic")


class Scene(msgspec.Struct, frozen=True):
    """The table as someone sees it. A card that they may not see is `HIDDEN`."""

    hands: tuple[Hand, ...]
    centre: Hand
    stock: int
    frozen: tuple[int, ...]
    pairs: tuple[int, ...]
    columns: int  # hands that lie open are laid out in a square; 0 for hands that are held

    @classmethod
    def of_views(cls, views: dict[int, View], columns: int = 0) -> Self:
        """All that these seats see between them. Give the deal's `columns`, if it is known."""
        view = next(iter(views.values()))
        # A held hand is sorted, to be easy to search. On the table, each card keeps its place.
        hands = view.open_hands or tuple(
            tuple(sorted(views[seat].hand)) if seat in views else (HIDDEN,) * size
            for seat, size in enumerate(view.hand_sizes)
        )
        if view.open_hands and not columns:
            columns = isqrt(min(view.hand_sizes))
        return cls(hands, view.centre, view.stock, view.frozen, view.pairs, columns)

    def zones(self) -> dict[Card, Zone]:
        """Where each card that shows is."""
        found: dict[Card, Zone] = dict.fromkeys(self.centre, "centre")
        for seat, hand in enumerate(self.hands):
            found.update(dict.fromkeys(hand, seat))
        found.pop(HIDDEN, None)
        return found


class SharedTraits(msgspec.Struct, frozen=True):
    """Two cards that touch, and the traits that they share."""

    card: Card
    other: Card
    relation: Relation
    traits: tuple[str, ...]

    @classmethod
    def between(cls, card: Card, other: Card) -> Self:
        traits = tuple(trait for trait in card.traits if trait in other.traits)
        return cls(card, other, _RELATIONS[len(traits)], traits)

    def __str__(self) -> str:
        return f"{self.relation} ({', '.join(self.traits)})" if self.traits else self.relation


class Grid(msgspec.Struct, frozen=True):
    """A called grid, row by row, with a link for each edge."""

    seat: int
    cards: Hand
    columns: int
    links: tuple[SharedTraits, ...]

    @classmethod
    def called(cls, seat: int, cards: Hand) -> Self:
        size = isqrt(len(cards))
        links = tuple(SharedTraits.between(cards[one], cards[other]) for one, other in edges(size))
        return cls(seat, cards, size, links)

    @property
    def nics(self) -> list[SharedTraits]:
        return [link for link in self.links if link.relation == "Nic"]


class Flight(msgspec.Struct, frozen=True, omit_defaults=True):
    """A card on its way."""

    card: Card
    source: Zone
    target: Zone
    bounces: bool = False  # it was refused, and comes back


def flights(before: Scene, after: Scene, seat: int, action: Action, outcome: str) -> list[Flight]:
    """What a step moved, from two scenes with every hand showing."""
    if isinstance(action, Play) and outcome != "ok":
        return [Flight(action.card, seat, "centre", bounces=True)]
    was, now = before.zones(), after.zones()
    moved = []
    for card in sorted({card for card, _ in was.items() ^ now.items()}):
        source, target = was.get(card, "stock"), now.get(card, "aside")
        # A centre card that is covered, or uncovered again, stays where it lies.
        if (source, target) not in (("centre", "aside"), ("stock", "centre")):
            moved.append(Flight(card, source, target))
    return moved


def flights_seen(moved: Sequence[Flight], known: set[Card]) -> list[Flight]:
    """The same flights for a watcher who knows only these cards."""
    seen = [f if f.card in known else msgspec.structs.replace(f, card=HIDDEN) for f in moved]
    # Their order must not hint at what the hidden cards are.
    return sorted(seen, key=lambda flight: (flight.card, str(flight.source), str(flight.target)))

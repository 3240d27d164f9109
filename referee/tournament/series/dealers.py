"""The ways in which a series deals its cards and fills its seats."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from referee.seeds import Seed


class SeatedDeal(NamedTuple):
    entrants: tuple[int, ...]  # by seat
    deal: Seed
    lane: int = 0  # an entrant's matches in one lane share a process, so none may share a deal
    wants_par: bool = False
    params: Mapping[int, dict[str, str]] | None = None  # by entrant, in place of its own
    fresh: frozenset[int] = frozenset()  # entrants that get a new process for this match


class Dealer(NamedTuple):
    seating: Callable[[int], SeatedDeal]  # of a match, by its index in the series
    matches_a_deal: int
    cycle: int = 1  # after how many matches the same processes sit down again


def mirrored(entrants: tuple[int, ...], seed: Seed, series: int) -> Dealer:
    """Each deal goes through every rotation of an order drawn for it."""

    def seating(index: int) -> SeatedDeal:
        deal_number, rotation = divmod(index, len(entrants))
        deal = seed.derive("deal", series, deal_number)
        return SeatedDeal(rotated(deal.shuffled(entrants, "seating"), rotation), deal, rotation)

    return Dealer(seating, len(entrants), len(entrants))


def unmirrored(entrants: tuple[int, ...], seed: Seed) -> Dealer:
    """The seats rotate but no deal comes back, for players who would remember it."""
    order = seed.shuffled(entrants, "seating")
    return Dealer(lambda n: SeatedDeal(rotated(order, n % len(order)), seed.derive("deal", n)), 1)


def solo(entrants: tuple[int, ...], seed: Seed, *label: str | int, wants_par: bool) -> Dealer:
    """Each entrant in turn plays a deal alone. Series with the same label get the same deals."""

    def seating(index: int) -> SeatedDeal:
        deal_number, turn = divmod(index, len(entrants))
        deal = seed.derive(*label, deal_number)
        return SeatedDeal((entrants[turn],), deal, wants_par=wants_par and turn == 0)

    return Dealer(seating, len(entrants))


def rotated(order: list[int], places: int) -> tuple[int, ...]:
    return (*order[places:], *order[:places])

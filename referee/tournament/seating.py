"""The ways in which a series deals its cards and fills its seats."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from referee.seeds import Seed, SeededRandom


class SeatedDeal(NamedTuple):
    entrants: tuple[int, ...]  # by seat
    deal: Seed
    # An entrant's matches in one slot share a process, so none may share a deal.
    process_slot: int = 0
    wants_par: bool = False
    params: Mapping[int, dict[str, str]] | None = None  # by entrant, in place of its own
    fresh: frozenset[int] = frozenset()  # entrants that get a new process for this match


class SeatingPlan(NamedTuple):
    of_match: Callable[[int], SeatedDeal]  # by its index in the series
    matches_a_deal: int
    cycle: int = 1  # after how many matches the same processes sit down again

    def opening(self, index: int, book_size: int) -> int:
        """Which of a book's openings a match gets. None comes again until all have been used.

        Each pass through the book takes its order from its first deal, so series that share their
        deals share their openings.
        """
        place = index // self.matches_a_deal % book_size
        first = self.of_match(index - place * self.matches_a_deal).deal
        return _drawn(first, book_size, min(book_size, 1 << place.bit_length()))[place]


@lru_cache(maxsize=64)
def _drawn(seed: Seed, size: int, count: int) -> list[int]:
    """The start of a shuffle, which is the same however much of it is asked for."""
    return SeededRandom(seed.derive("openings")).sample(range(size), count)


def deal_id(deal: Seed) -> int:
    """What the database knows a deal by. It is small enough for any reader of JSON."""
    return deal.number(2**53, "id")


def mirrored(entrants: tuple[int, ...], seed: Seed, series: int) -> SeatingPlan:
    """Each deal goes through every rotation of an order drawn for it."""

    def of_match(index: int) -> SeatedDeal:
        deal_number, rotation = divmod(index, len(entrants))
        deal = seed.derive("deal", series, deal_number)
        return SeatedDeal(rotated(deal.shuffled(entrants, "seating"), rotation), deal, rotation)

    return SeatingPlan(of_match, len(entrants), len(entrants))


def unmirrored(entrants: tuple[int, ...], seed: Seed) -> SeatingPlan:
    """The seats rotate but no deal comes back, for players who would remember it."""
    order = seed.shuffled(entrants, "seating")
    return SeatingPlan(
        lambda n: SeatedDeal(rotated(order, n % len(order)), seed.derive("deal", n)), 1
    )


def solo(entrants: tuple[int, ...], seed: Seed, *label: str | int, wants_par: bool) -> SeatingPlan:
    """Each entrant in turn plays a deal alone. Series with the same label get the same deals."""

    def of_match(index: int) -> SeatedDeal:
        deal_number, turn = divmod(index, len(entrants))
        deal = seed.derive(*label, deal_number)
        return SeatedDeal((entrants[turn],), deal, wants_par=wants_par and turn == 0)

    return SeatingPlan(of_match, len(entrants))


def rotated(order: list[int], places: int) -> tuple[int, ...]:
    return (*order[places:], *order[:places])

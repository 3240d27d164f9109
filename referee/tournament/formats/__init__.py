"""Who plays whom. A format is a pure fold from finished waves to the next wave of series."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import ClassVar

import msgspec

from referee.errors import InputError
from referee.results.ratings import Rating, Tally
from referee.seeds import Seed
from referee.text import counted

_LARGEST_WAVE = 4096


class FormatSetup(msgspec.Struct, frozen=True, kw_only=True):
    """All that a format may know. Entrants are numbered from 0 in an order drawn from the seed."""

    ratings: tuple[Rating, ...]  # by entrant, as they stood when the tournament began
    players: int
    seed: Seed
    draw_probability: float
    first_entered: int = 0  # the one who runs a gauntlet
    rounds: int | None = None  # None: the format's own default
    max_matches: int | None = None
    matches_per_series: int = 1  # the most that a series of ordinary length takes
    system: str = "trueskill"  # how a ladder rates its own results
    absent: frozenset[int] = frozenset()  # those that could not be built or started
    late: int = 0  # further entrants, numbered from `size`, that came when it had begun
    excluded: frozenset[int] = frozenset()  # by a ruling: they play no more
    by_payoff: bool = False

    @property
    def eligible(self) -> list[int]:
        return [entrant for entrant in range(self.size) if entrant not in self.excluded]

    @property
    def size(self) -> int:
        return len(self.ratings)


class Pairing(msgspec.Struct, frozen=True):
    entrants: tuple[int, ...]
    bye: bool = False  # nothing is played, and each entrant wins a series
    decisive: bool = False  # a drawn series goes to extra deals and then to lots


class SeriesResult(msgspec.Struct, frozen=True):
    pairing: Pairing
    winner: int | None  # an entrant; None for a draw or a bye
    scores: tuple[float, ...]  # in the pairing's order: match points, or payoffs; more is better
    matches: int
    results: Tally  # the rated deals, with entrants as the players
    set_aside: int = 0  # further matches: the game failed in their deals, or they are ruled out
    breakers: frozenset[int] = frozenset()  # those whose moves ended it, by making the game fail
    finished: bool = True  # a knockout can look past a series that is still to be played


class Format(ABC):
    name: ClassVar[str]
    takes_rounds: ClassVar[bool] = True
    takes_max_matches: ClassVar[bool] = False

    def __init__(self, setup: FormatSetup) -> None:
        if setup.size < setup.players:
            raise InputError(
                f"A table of {setup.players} needs at least {setup.players} bots, and the "
                f"{self.name} has {counted(setup.size, 'bot')}. Add bots, such as the house bot "
                "random, or lower players."
            )
        if setup.rounds not in (None, 1) and not self.takes_rounds:
            raise InputError(f"A {self.name} decides its own number of rounds. Leave rounds out.")
        if setup.max_matches is not None and not self.takes_max_matches:
            raise InputError(
                f"max_matches ends a ladder, but a {self.name} plays its whole schedule. "
                "Leave it out, or choose the format ladder."
            )
        self.setup = setup

    @abstractmethod
    def next_wave(self) -> Sequence[Pairing]:
        """Series that can be played side by side; none when the tournament is over."""

    @abstractmethod
    def absorb(self, wave: Sequence[SeriesResult]) -> None:
        """Take in the results of the last wave, in its order."""

    @abstractmethod
    def planned_series(self) -> int:
        """How many series it plays in all, byes aside. An estimate where results decide."""

    def placing(self, entrant: int) -> float:
        """Sorts the standings before series won, higher first: knockout rounds survived."""
        return 0.0

    def tie_break(self, entrant: int) -> float:
        """Sorts the standings after series won and match score, higher first: Buchholz."""
        return 0.0


class FixedFormat(Format):
    """A schedule that no result changes, played `rounds` times and made only as it is needed."""

    def __init__(self, setup: FormatSetup) -> None:
        super().__init__(setup)
        self._rounds = setup.rounds or 1
        self._tables = chain(
            chain.from_iterable(map(self.tables, range(self._rounds))), self._tables_of_the_late()
        )
        self._wave: list[Pairing] = []

    @abstractmethod
    def tables(self, round_number: int) -> Iterator[tuple[int, ...]]: ...

    @abstractmethod
    def tables_a_round(self) -> int: ...

    def late_tables(self, entrant: int, round_number: int) -> Iterator[tuple[int, ...]]:
        """Those of a late entrant, among the ones that came before it."""
        return iter(())

    def next_wave(self) -> Sequence[Pairing]:
        self._wave = self._wave or list(map(Pairing, islice(self._tables, _LARGEST_WAVE)))
        return self._wave

    def absorb(self, wave: Sequence[SeriesResult]) -> None:
        self._wave = []

    def planned_series(self) -> int:
        return self._rounds * self.tables_a_round() + sum(1 for _ in self._tables_of_the_late())

    def _tables_of_the_late(self) -> Iterator[tuple[int, ...]]:
        for entrant in range(self.setup.size, self.setup.size + self.setup.late):
            for round_number in range(self._rounds):
                yield from self.late_tables(entrant, round_number)

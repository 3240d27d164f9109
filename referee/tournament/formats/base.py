"""What a format is: a pure fold from finished waves to the next wave of series."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import msgspec

from referee.ratings import Rating, Results
from referee.seeds import Seed


class Field(msgspec.Struct, frozen=True, kw_only=True):
    """All that a format may know. Entrants are numbered from 0 in an order drawn from the seed."""

    ratings: tuple[Rating, ...]  # by entrant, as they stood when the tournament began
    players: int
    seed: Seed
    draw_probability: float
    first_entered: int = 0  # the one who runs a gauntlet
    rounds: int | None = None  # None: the format's own default
    max_matches: int | None = None
    matches_per_series: int = 1  # the most that a series of ordinary length takes


class Pairing(msgspec.Struct, frozen=True):
    entrants: tuple[int, ...]
    bye: bool = False  # nothing is played, and each entrant wins a series
    decisive: bool = False  # a drawn series goes to extra deals and then to lots


class SeriesResult(msgspec.Struct, frozen=True):
    pairing: Pairing
    winner: int | None  # an entrant; None for a draw or a bye
    scores: tuple[float, ...]  # in the pairing's order: win 1, shared first place ½
    matches: int
    results: Results  # the rated deals, with entrants as the players


class Format(ABC):
    def __init__(self, field: Field) -> None:
        self.field = field

    @abstractmethod
    def next_wave(self) -> Sequence[Pairing]:
        """Series that can be played side by side; none when the tournament is over."""

    @abstractmethod
    def absorb(self, wave: Sequence[SeriesResult]) -> None:
        """Take in the results of the last wave, in its order."""

    @abstractmethod
    def planned_series(self) -> int:
        """How many series the whole schedule plays, byes aside. An estimate where results decide."""

    def placing(self, entrant: int) -> float:
        """Sorts the standings before series won, higher first: how far a knockout entrant got."""
        return 0.0

    def tie_break(self, entrant: int) -> float:
        """Sorts the standings after series won and match score, higher first: Buchholz."""
        return 0.0

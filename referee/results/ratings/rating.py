"""Counted results, and beliefs about bots' skills on TrueSkill's usual scale."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import msgspec

if TYPE_CHECKING:
    from referee.results.ratings.ranks import PrecisionMatrix


Placings = tuple[tuple[int, ...], tuple[int, ...]]  # players by seat, competition ranks by seat


class Tally:
    """Grows with the number of different outcomes, and forgets their order and the seating."""

    def __init__(self) -> None:
        # A key packs C ints: how many players, how many matches, the players, each match's places.
        self.outcomes: Counter[bytes] = Counter()
        self.faults = Counter[int]()  # by player
        self.faultless = Counter[int]()  # each player's matches in which nobody faulted

    def add_deal(self, matches: Sequence[Placings]) -> None:
        """Count the matches that were played on one deal."""
        by_table = defaultdict(list)
        for seated, ranks in matches:
            players, places = by_player(seated, ranks)
            by_table[players].append(places)
        for players, played in by_table.items():
            packed = array("i", [len(players), len(played), *players])
            for places in sorted(played):
                packed.extend(places)
            self.outcomes[packed.tobytes()] += 1

    def merge(self, other: "Tally") -> None:
        self.outcomes.update(other.outcomes)
        self.faults.update(other.faults)
        self.faultless.update(other.faultless)

    def is_failing(self, player: int) -> bool:
        """Whether it faults in nearly every match that no other bot's fault cuts short."""
        return self.faults[player] > 3 * self.faultless[player]


def by_player(seated: Sequence[int], ranks: Sequence[int]) -> Placings:
    """The different players in ascending order, and their places."""
    players, places = zip(*sorted(zip(seated, ranks, strict=True)), strict=True)
    if len(set(players)) == len(players):
        return players, places
    # Beating oneself shows nothing: a player in several seats finishes at the mean of its places.
    taken = defaultdict(list)
    for player, place in zip(players, places, strict=True):
        taken[player].append(place + (places.count(place) - 1) / 2)
    means = [sum(own) / len(own) for own in taken.values()]
    return tuple(taken), tuple(1 + sum(other < mean for other in means) for mean in means)


CLASSIC = "trueskill-classic"
SYSTEMS = ("trueskill", "openskill", CLASSIC)
BETA = 25 / 6  # the standard deviation of one match's performance about the skill


class Rating(msgspec.Struct, frozen=True):
    mu: float = 25.0
    sigma: float = 25 / 3

    @property
    def conservative(self) -> float:
        """A skill that the bot almost surely has: 0 for one that has not played."""
        return self.mu - 3 * self.sigma


class FittedRatings(dict[int, Rating]):
    """By player, along with the precision matrix of the fit."""

    def __init__(self, ratings: Mapping[int, Rating], matrix: "PrecisionMatrix") -> None:
        super().__init__(ratings)
        self._fitted, self._matrix = list(ratings.values()), matrix

    def rank_ranges(self, among: Iterable[int] | None = None) -> dict[int, tuple[int, int]]:
        """The best and worst rank between which each true rank is 95% likely to be.

        `among` leaves the other players out of the ranking, but their matches still count.
        """
        from referee.results.ratings.ranks import plausible_ranks

        chosen = self.keys() if among is None else set(among)
        ranked = {player: at for at, player in enumerate(self) if player in chosen}
        ranges = plausible_ranks(self._fitted, list(ranked.values()), self._matrix)
        return dict(zip(ranked, ranges, strict=True))

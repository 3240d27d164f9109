"""What results say about strength, on TrueSkill's usual scale.

This file has a rating, and the counted results that `fit` makes ratings from. Importing it is
quick: only `fit`, `models` and `ranks` load numpy.
"""

from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence

import msgspec

Placings = tuple[tuple[int, ...], tuple[int, ...]]  # players by seat, competition ranks by seat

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

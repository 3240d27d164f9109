"""Counted outcomes as arrays, and the weighted observations that a model is fitted to."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from referee.ratings.normal import Floats, Ints
from referee.ratings.results import Tally

_HEADER_BYTES = 2 * np.dtype(np.intc).itemsize


class DealArrays(NamedTuple):
    """Deals with equally many players and matches. Those of the same players are adjacent."""

    players: Ints  # [deal, player]
    places: Ints  # [deal, match, player]
    times: Floats  # [deal]: how often it came out so


class ObservationArrays(NamedTuple):
    players: Ints  # [place, observation], best first
    weight: Floats  # how many independent matches each is worth
    drawn: bool = False


def unpack(results: Tally) -> tuple[list[int], list[DealArrays]]:
    """The players, and the deals with each player given as an index into that list."""
    batches = []
    for _, group in groupby(sorted(results.outcomes), key=lambda key: key[:_HEADER_BYTES]):
        keys = list(group)
        rows = np.frombuffer(b"".join(keys), np.intc).reshape(len(keys), -1).astype(np.int64)
        size, matches = rows[0, :2]
        places = rows[:, 2 + size :].reshape(-1, matches, size)
        times = np.array([results.outcomes[key] for key in keys], np.float64)
        batches.append(DealArrays(rows[:, 2 : 2 + size], places, times))
    players = sorted({int(player) for deals in batches for player in np.unique(deals.players)})
    return players, [
        deals._replace(players=np.searchsorted(players, deals.players))
        for deals in batches
        if deals.players.shape[1] > 1
    ]


def observations(
    batches: Sequence[DealArrays], longest_order: int, correlation: float
) -> list[ObservationArrays]:
    """Whole finishing orders where the model takes them, and otherwise every pair's result.

    TrueSkill's chain of places would treat three tied players differently, by where each happened
    to stand in it. Pairs treat them alike.
    """
    found = []
    for deals in batches:
        _, matches, size = deals.places.shape
        worth = deals.times / design_effect(matches, correlation)
        weight = np.repeat(worth[:, np.newaxis], matches, axis=1)
        if 2 < size <= longest_order:
            untied = np.diff(np.sort(deals.places), axis=2).all(axis=2)
            order = np.argsort(deals.places[untied])
            players = np.take_along_axis(deals.players[np.nonzero(untied)[0]], order, axis=1)
            found.append(ObservationArrays(players.T, weight[untied]))
            weight[untied] = 0
        # Two of one player's observations share its performance, and so correlate by a third.
        found.extend(_pairs(deals, weight / design_effect(size - 1, 1 / 3)))
    found = sorted((each for each in found if each.weight.size), key=_kind)
    return [_merged(list(group)) for _, group in groupby(found, key=_kind)]


def design_effect(observations: int, correlation: float) -> float:
    """How many of these correlated observations are worth an independent one: at least a half."""
    return max(0.5, 1 + (observations - 1) * correlation)


def _pairs(deals: DealArrays, weight: Floats) -> Iterator[ObservationArrays]:
    starts = np.flatnonzero(np.diff(deals.players, axis=0, prepend=-1).any(axis=1))
    tables = deals.players[starts]
    for index in range(tables.shape[1]):
        own = deals.places[:, :, index, np.newaxis]
        tied = own == deals.places
        tied[:, :, : index + 1] = False
        for happened, drawn in ((own < deals.places, False), (tied, True)):
            totals = np.add.reduceat(np.einsum("dm,dmp->dp", weight, happened), starts)
            table, other = totals.nonzero()
            players = np.stack([tables[table, index], tables[table, other]])
            yield ObservationArrays(players, totals[table, other], drawn)


def _kind(some: ObservationArrays) -> tuple[int, bool]:
    return len(some.players), some.drawn


def _merged(alike: Sequence[ObservationArrays]) -> ObservationArrays:
    """One column for each different observation."""
    players = np.concatenate([each.players for each in alike], axis=1)
    weight = np.concatenate([each.weight for each in alike])
    order = np.lexsort(players)
    players = players[:, order]
    starts = np.flatnonzero(np.diff(players, axis=1, prepend=-1).any(axis=0))
    return ObservationArrays(
        players[:, starts], np.add.reduceat(weight[order], starts), alike[0].drawn
    )

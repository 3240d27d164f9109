"""Fits the ratings to all results at once.

TrueSkill's usual update takes one match and the ratings before it, and gives the ratings after it.
Done once for each match, it judges an early win against an opponent about whom nothing was yet
known, so the order of play changes the outcome. This module repeats the updates until they agree.
The method is expectation propagation (Dangauthier, Herbrich, Minka and Graepel, "TrueSkill Through
Time", 2007).

1. The results become observations such as "A finished ahead of B", each with a
   weight: how often it happened, less where matches are not independent (`_mirror_correlation`).
2. Each observation keeps a message for each of its players: which way it moves that player's mean
   (the slope of its log-probability), and how much it adds to the precision, 1/σ².
3. A step renews every message together. It takes the old message out of the ratings, which leaves
   what all the other results say, and makes the usual update (`models`) from there.
4. Each precision is now the prior's plus the messages'. The means move together by a step of
   Newton's method, which solves the `PrecisionMatrix`.
5. Steps 3 and 4 repeat until no μ or σ moves.

The last matrix also says whose errors go together, and `ranks` draws the rank ranges from it.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from referee.results.ratings import BETA, Rating, Tally
from referee.results.ratings.models import MODELS, Floats, Ints, Model
from referee.results.ratings.ranks import FittedRatings, PrecisionMatrix, totals

_HEADER_BYTES = 2 * np.dtype(np.intc).itemsize

# Until about this many two-seat deals say otherwise, a deal's matches are taken to be one result
# repeated. Each bot adds to that, as its rating was fitted to the very same deals.
_CAUTION = 4
_CAUTION_A_BOT = 0.25
_NUDGE = 0.01

_MOST_STEPS = 200
_STRONGEST_DAMPING = 0.1
_LONGEST_STEP = 4 * BETA
_CONVERGED = 1e-4
_ROUGHLY_CONVERGED = 1e-2
_DECIMALS = 6  # so that rounding error does not part two bots with the same results


def rate(
    results: Tally,
    draw_probability: float,
    system: str = "trueskill",
    priors: Mapping[int, Rating] | None = None,
) -> FittedRatings:
    """Every player's rating given all the results at once, so that their order cannot matter."""
    priors = priors or {}
    model = MODELS[system](draw_probability)
    players, batches = _unpack(results)
    beliefs = _Beliefs([priors.get(player, Rating()) for player in players], model)
    correlation = 0.0
    if mirrored := [deals for deals in batches if deals.places.shape[1] > 1]:
        # What a mirrored match is worth shows in its surprises, and those take ratings to tell.
        beliefs.converge(
            _observations(batches, model.longest_order, correlation), _ROUGHLY_CONVERGED
        )
        correlation = _mirror_correlation(mirrored, model, beliefs.mean, 1 / beliefs.precision)
    if batches:
        beliefs.converge(_observations(batches, model.longest_order, correlation), _CONVERGED)
    mu, sigma = np.round([beliefs.mean, beliefs.precision**-0.5], _DECIMALS).tolist()
    ratings = dict(zip(players, map(Rating, mu, sigma), strict=True))
    idle = {player: prior for player, prior in priors.items() if player not in ratings}
    diagonal = np.append(beliefs.matrix.prior, [prior.sigma**-2 for prior in idle.values()])
    return FittedRatings(ratings | idle, beliefs.matrix._replace(prior=diagonal))


class _DealArrays(NamedTuple):
    """Deals with equally many players and matches. Those of the same players are adjacent."""

    players: Ints  # [deal, player]
    places: Ints  # [deal, match, player]
    times: Floats  # [deal]: how often it came out so


class _ObservationArrays(NamedTuple):
    players: Ints  # [place, observation], best first
    weight: Floats  # how many independent matches each is worth
    drawn: bool = False


def _unpack(results: Tally) -> tuple[list[int], list[_DealArrays]]:
    """The players, and the deals with each player given as an index into that list."""
    batches = []
    for _, group in groupby(sorted(results.outcomes), key=lambda key: key[:_HEADER_BYTES]):
        keys = list(group)
        rows = np.frombuffer(b"".join(keys), np.intc).reshape(len(keys), -1).astype(np.int64)
        size, matches = rows[0, :2]
        places = rows[:, 2 + size :].reshape(-1, matches, size)
        times = np.array([results.outcomes[key] for key in keys], np.float64)
        batches.append(_DealArrays(rows[:, 2 : 2 + size], places, times))
    players = sorted({int(player) for deals in batches for player in np.unique(deals.players)})
    return players, [
        deals._replace(players=np.searchsorted(players, deals.players))
        for deals in batches
        if deals.players.shape[1] > 1
    ]


def _observations(
    batches: Sequence[_DealArrays], longest_order: int, correlation: float
) -> list[_ObservationArrays]:
    """Whole finishing orders where the model takes them, and otherwise every pair's result.

    TrueSkill's chain of places would treat three tied players differently, by where each happened
    to stand in it. Pairs treat them alike.
    """
    found = []
    for deals in batches:
        _, matches, size = deals.places.shape
        worth = deals.times / _design_effect(matches, correlation)
        weight = np.repeat(worth[:, np.newaxis], matches, axis=1)
        if 2 < size <= longest_order:
            untied = np.diff(np.sort(deals.places), axis=2).all(axis=2)
            order = np.argsort(deals.places[untied])
            players = np.take_along_axis(deals.players[np.nonzero(untied)[0]], order, axis=1)
            found.append(_ObservationArrays(players.T, weight[untied]))
            weight[untied] = 0
        # Two of one player's observations share its performance, and so correlate by a third.
        found.extend(_pairs(deals, weight / _design_effect(size - 1, 1 / 3)))
    found = sorted((each for each in found if each.weight.size), key=_kind)
    return [_merged(list(group)) for _, group in groupby(found, key=_kind)]


def _design_effect(observations: int, correlation: float) -> float:
    """How many of these correlated observations are worth an independent one: at least a half."""
    return max(0.5, 1 + (observations - 1) * correlation)


def _pairs(deals: _DealArrays, weight: Floats) -> Iterator[_ObservationArrays]:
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
            yield _ObservationArrays(players, totals[table, other], drawn)


def _kind(some: _ObservationArrays) -> tuple[int, bool]:
    return len(some.players), some.drawn


def _merged(alike: Sequence[_ObservationArrays]) -> _ObservationArrays:
    """One column for each different observation."""
    players = np.concatenate([each.players for each in alike], axis=1)
    weight = np.concatenate([each.weight for each in alike])
    order = np.lexsort(players)
    players = players[:, order]
    starts = np.flatnonzero(np.diff(players, axis=1, prepend=-1).any(axis=0))
    return _ObservationArrays(
        players[:, starts], np.add.reduceat(weight[order], starts), alike[0].drawn
    )


def _mirror_correlation(
    mirrored: Sequence[_DealArrays], model: Model, mean: Floats, variance: Floats
) -> float:
    """The correlation of a bot's surprises in two matches of a deal.

    It is negative where good cards in one match are bad cards in the next, and positive where a
    deal suits one bot from every seat.
    """
    shared = total = seen = 0.0
    for deals in mirrored:
        _, matches, size = deals.places.shape
        surprise, absorbed = _surprises(deals, model, mean, variance)
        # Both sums run over every two matches of a deal: of the products, and of the squares.
        squares = (surprise**2).sum(axis=1)
        products = surprise.sum(axis=1) ** 2 - squares
        restored = matches * (matches - 1) * absorbed
        shared += deals.times @ (products + restored).sum(axis=1)
        total += deals.times @ ((matches - 1) * squares + restored).sum(axis=1)
        seen += deals.times.sum() * (matches - 1) * size / 2
    measured = shared / total if total else 1.0
    caution = _CAUTION + _CAUTION_A_BOT * len(mean)
    return (seen * measured + caution) / (seen + caution)


def _surprises(
    deals: _DealArrays, model: Model, mean: Floats, variance: Floats
) -> tuple[Floats, Floats]:
    """Opponents beaten less the number expected, as [deal, match, player].

    Ratings bend towards the results that they were fitted to, and so hide some of the surprise
    that a deal's matches share. The second array is that variance, as [deal, player].
    """
    skill, doubt = mean[deals.players], variance[deals.players]
    surprise, absorbed = np.zeros(deals.places.shape), np.zeros(skill.shape)
    for player in range(skill.shape[1]):
        lead = skill[:, player, np.newaxis] - skill
        scored = 0.5 + 0.5 * np.sign(deals.places - deals.places[:, :, player, np.newaxis])
        expected = model.expected_score(lead)
        surprise[:, :, player] = (scored - expected[:, np.newaxis]).sum(axis=2)
        slope = (model.expected_score(lead + _NUDGE) - expected) / _NUDGE
        slope[:, player] = 0
        by_own_rating = slope.sum(axis=1) ** 2 * doubt[:, player]
        absorbed[:, player] = by_own_rating + (slope**2 * doubt).sum(axis=1)
    return surprise, absorbed


class _Messages:
    """What each observation of one kind currently tells its players. Arrays are [place, column]."""

    def __init__(self, about: _ObservationArrays, model: Model) -> None:
        self.players, self.weight = about.players, about.weight
        self._derivatives = model.drawn if about.drawn else model.ordered
        self._one = np.minimum(about.weight, 1)  # a column may stand for many matches, or part of 1
        self._places = np.triu_indices(len(about.players), 1)
        self.pairs = self.players[np.array(self._places)]  # [2, pair of places, column]
        self.slope = np.zeros(about.players.shape)  # of the log-probability, by each mean
        self.precision = np.zeros(about.players.shape)  # the gain in each 1/σ²
        self.coupling = np.zeros(self.pairs.shape[1:])  # the precision of each pair's difference

    def renew(self, mean: Floats, precision: Floats, damping: float) -> None:
        """Take one match out of the ratings, and make the model's usual update for it."""
        variance = 1 / (precision[self.players] - self._one * self.precision)
        without = mean[self.players] - self._one * variance * self.slope
        self.slope, self.coupling = self._derivatives(without, variance)
        curvature = self._by_place(self.coupling, self.coupling)
        self.precision += damping * (
            curvature / (1 - self._one * variance * curvature) - self.precision
        )

    def follow(self, step: Floats) -> None:
        """Bring the slopes up to date with a step of the means."""
        change = self.coupling * (step[self.pairs[0]] - step[self.pairs[1]])
        self.slope -= self._by_place(change, -change)

    def _by_place(self, to_upper: Floats, to_lower: Floats) -> Floats:
        total = np.zeros(self.players.shape)
        for pair, (upper, lower) in enumerate(zip(*self._places, strict=True)):
            total[upper] += to_upper[pair]
            total[lower] += to_lower[pair]
        return total


class _Beliefs:
    def __init__(self, priors: Sequence[Rating], model: Model) -> None:
        self._model = model
        self._prior_mean = np.array([prior.mu for prior in priors], np.float64)
        self._prior_precision = np.array([prior.sigma**-2 for prior in priors], np.float64)
        self.mean, self.precision = self._prior_mean, self._prior_precision
        self.matrix = PrecisionMatrix(
            self._prior_precision, np.zeros((2, 0), np.int64), np.zeros(0)
        )

    def converge(self, evidence: Sequence[_ObservationArrays], tolerance: float) -> None:
        """Renew the messages and move the means by Newton's method, until they stay put.

        Messages alone would take about a round a match to shift bots that have met often.
        """
        kinds = [_Messages(about, self._model) for about in evidence]
        size = len(self.mean)
        codes = np.concatenate([(kind.pairs[0] * size + kind.pairs[1]).ravel() for kind in kinds])
        met, pair_of = np.unique(codes, return_inverse=True)
        pairs = np.stack(np.divmod(met, size))
        damping, last_sigma_step = 1.0, np.zeros(size)
        for _ in range(_MOST_STEPS):
            gradient, precision = self._combine(kinds, damping)
            couplings = np.concatenate([(kind.weight * kind.coupling).ravel() for kind in kinds])
            coupling = totals(pair_of, couplings, len(met))
            self.matrix = PrecisionMatrix(self._prior_precision, pairs, coupling)
            step = self.matrix.solve(gradient)
            step /= max(1, np.abs(step).max() / _LONGEST_STEP)
            for kind in kinds:
                kind.follow(step)
            sigma_step = precision**-0.5 - self.precision**-0.5
            self.mean, self.precision = self.mean + step, precision
            if max(np.abs(step).max(), np.abs(sigma_step).max() / damping) < tolerance:
                return
            # After a clean sweep σ would oscillate for ever without damping.
            if sigma_step @ last_sigma_step < -0.5 * last_sigma_step @ last_sigma_step:
                damping = max(0.7 * damping, _STRONGEST_DAMPING)
            last_sigma_step = sigma_step

    def _combine(self, kinds: Sequence[_Messages], damping: float) -> tuple[Floats, Floats]:
        """The gradient and the precision of each skill, from the prior and fresh messages."""
        gradient = self._prior_precision * (self._prior_mean - self.mean)
        precision = self._prior_precision.copy()
        for kind in kinds:
            kind.renew(self.mean, self.precision, damping)
            gradient += totals(kind.players, kind.weight * kind.slope, len(gradient))
            precision += totals(kind.players, kind.weight * kind.precision, len(gradient))
        return gradient, precision

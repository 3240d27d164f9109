"""Fits the ratings to all results at once.

TrueSkill's usual update takes one match and the ratings before it, and gives the ratings after it.
Done once for each match, it judges an early win against an opponent about whom nothing was yet
known, so the order of play changes the outcome. This module repeats the updates until they agree.
The method is expectation propagation (Dangauthier, Herbrich, Minka and Graepel, "TrueSkill Through
Time", 2007).

1. `evidence` turns the results into observations such as "A finished ahead of B", each with a
   weight: how often it happened, less where matches are not independent (`mirroring`).
2. Each observation keeps a message for each of its players: which way it moves that player's mean
   (the slope of its log-probability), and how much it adds to the precision, 1/σ².
3. A step renews every message together. It takes the old message out of the ratings, which leaves
   what all the other results say, and makes the usual update (`models`) from there.
4. Each precision is now the prior's plus the messages'. The means move together by a step of
   Newton's method, which solves the matrix in `precision`.
5. Steps 3 and 4 repeat until no μ or σ moves.

The last matrix also says whose errors go together, and `ranks` draws the rank ranges from it.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from referee.ratings import mirroring
from referee.ratings.evidence import ObservationArrays, observations, unpack
from referee.ratings.models import MODELS, Model
from referee.ratings.normal import Floats
from referee.ratings.precision import PrecisionMatrix, totals
from referee.ratings.rating import BETA, FittedRatings, Rating
from referee.ratings.results import Tally

_MOST_STEPS = 200
_STRONGEST_DAMPING = 0.1
_LONGEST_STEP = 4 * BETA
_SETTLED = 1e-4
_ROUGHLY_SETTLED = 1e-2
_DECIMALS = 6  # so that rounding error does not part two bots with the same results


def fit(
    results: Tally, draw_probability: float, system: str, priors: Mapping[int, Rating]
) -> FittedRatings:
    model = MODELS[system](draw_probability)
    players, batches = unpack(results)
    beliefs = _Beliefs([priors.get(player, Rating()) for player in players], model)
    correlation = 0.0
    if mirrored := [deals for deals in batches if deals.places.shape[1] > 1]:
        # What a mirrored match is worth shows in its surprises, and those take ratings to tell.
        beliefs.settle(observations(batches, model.longest_order, correlation), _ROUGHLY_SETTLED)
        correlation = mirroring.correlation(mirrored, model, beliefs.mean, 1 / beliefs.precision)
    if batches:
        beliefs.settle(observations(batches, model.longest_order, correlation), _SETTLED)
    mu, sigma = np.round([beliefs.mean, beliefs.precision**-0.5], _DECIMALS).tolist()
    ratings = dict(zip(players, map(Rating, mu, sigma), strict=True))
    idle = {player: prior for player, prior in priors.items() if player not in ratings}
    diagonal = np.append(beliefs.matrix.prior, [prior.sigma**-2 for prior in idle.values()])
    return FittedRatings(ratings | idle, beliefs.matrix._replace(prior=diagonal))


class _Messages:
    """What each observation of one kind currently tells its players. Arrays are [place, column]."""

    def __init__(self, about: ObservationArrays, model: Model) -> None:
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

    def settle(self, evidence: Sequence[ObservationArrays], tolerance: float) -> None:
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

"""Play whichever series would teach most about the ranking, until the matches are spent."""

from collections.abc import Sequence

from referee.errors import InputError
from referee.ratings import CLASSIC, RatingTracker
from referee.tournament.formats.base import Format, FormatSetup, Pairing, SeriesResult

_DEFAULT_SERIES_EACH = 20
_SMALLEST_WAVE = 8
_OUTCOMES_KEPT = 10_000


class Ladder(Format):
    name = "ladder"
    has_rounds = False
    has_budget = True

    def __init__(self, setup: FormatSetup) -> None:
        super().__init__(setup)
        default_series = _DEFAULT_SERIES_EACH * setup.size // setup.players
        self._budget = setup.max_matches or default_series * setup.matches_per_series
        if self._budget < setup.matches_per_series:
            raise InputError(
                f"max_matches is {self._budget}, but one series can take "
                f"{setup.matches_per_series} matches. Raise it, or shorten the series."
            )
        self._ratings = dict(enumerate(setup.ratings))
        # Series report their results in no order, so pairing always goes by a fit.
        system = "trueskill" if setup.system == CLASSIC else setup.system
        self._results = RatingTracker(setup.draw_probability, system, self._ratings, _OUTCOMES_KEPT)
        self._last_played: list[int | None] = [None] * setup.size
        self._series = self._matches = 0
        self._breakers: set[int] = set()  # those that ended their latest series

    def next_wave(self) -> Sequence[Pairing]:
        from referee.tournament.formats.matchmaking import most_telling

        setup = self.setup
        affordable = (self._budget - self._matches) // setup.matches_per_series
        half_the_field = setup.size // (2 * setup.players)
        failing = [
            entrant in setup.absent
            or entrant in self._breakers
            or self._results.is_failing(entrant)
            for entrant in range(setup.size)
        ]
        return most_telling(
            [self._ratings[entrant] for entrant in range(setup.size)],
            [None if last is None else self._series - last for last in self._last_played],
            seats=setup.players,
            tables=min(affordable, max(_SMALLEST_WAVE, half_the_field)),
            matches_per_series=setup.matches_per_series,
            seed=setup.seed.derive("ladder", self._series),
            failing=failing if setup.pairing_rules >= 2 else (),
        )

    def absorb(self, wave: Sequence[SeriesResult]) -> None:
        for series in wave:
            self._series += 1
            self._matches += series.matches + series.set_aside
            self._breakers = self._breakers - set(series.pairing.entrants) | series.breakers
            self._results.merge(series.results)
            for entrant in series.pairing.entrants:
                self._last_played[entrant] = self._series
        self._ratings = self._results.fit()

    def planned_series(self) -> int:
        return self._budget // self.setup.matches_per_series

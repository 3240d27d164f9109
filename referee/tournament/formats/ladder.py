"""Play whichever series would teach most about the ranking, until the matches are spent."""

from collections.abc import Sequence

from referee.errors import InputError
from referee.ratings import Results, rate
from referee.tournament.formats.base import Field, Format, Pairing, SeriesResult

_DEFAULT_SERIES_EACH = 20
_SMALLEST_WAVE = 8
# Past this many different outcomes the ratings stand in for them, which bounds time and memory.
_OUTCOMES_KEPT = 10_000


class Ladder(Format):
    name = "ladder"
    has_rounds = False
    has_budget = True

    def __init__(self, field: Field) -> None:
        super().__init__(field)
        default_series = _DEFAULT_SERIES_EACH * field.size // field.players
        self._budget = field.max_matches or default_series * field.matches_per_series
        if self._budget < field.matches_per_series:
            raise InputError(
                f"max_matches is {self._budget}, but one series can take "
                f"{field.matches_per_series} matches. Raise it, or shorten the series."
            )
        self._priors = dict(enumerate(field.ratings))
        self._ratings = self._priors
        self._recent = Results()
        self._last_played: list[int | None] = [None] * field.size
        self._series = self._matches = 0

    def next_wave(self) -> Sequence[Pairing]:
        from referee.tournament.formats.matchmaking import most_telling

        field = self.field
        affordable = (self._budget - self._matches) // field.matches_per_series
        half_the_field = field.size // (2 * field.players)
        return most_telling(
            list(self._ratings.values()),
            [None if last is None else self._series - last for last in self._last_played],
            seats=field.players,
            tables=min(affordable, max(_SMALLEST_WAVE, half_the_field)),
            matches_per_series=field.matches_per_series,
            seed=field.seed.derive("ladder", self._series),
        )

    def absorb(self, wave: Sequence[SeriesResult]) -> None:
        for series in wave:
            self._series += 1
            self._matches += series.matches
            self._recent.merge(series.results)
            for entrant in series.pairing.entrants:
                self._last_played[entrant] = self._series
        rated = rate(self._recent, self.field.draw_probability, self.field.system, self._priors)
        self._ratings = self._priors | rated
        if len(self._recent.outcomes) > _OUTCOMES_KEPT:
            self._priors, self._recent = self._ratings, Results()

    def planned_series(self) -> int:
        return self._budget // self.field.matches_per_series

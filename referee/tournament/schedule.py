"""Following a format from wave to wave. Resuming is the same, over the stored results."""

from collections.abc import Iterator, Sequence
from itertools import count

import msgspec

from referee.errors import InputError
from referee.ratings import Rating
from referee.seeds import Seed
from referee.store.tournaments import save_placings, update_tournament
from referee.tournament.draft import Draft
from referee.tournament.formats import FORMATS, Field, Format
from referee.tournament.formats.base import FixedFormat
from referee.tournament.read_settings import at_place
from referee.tournament.run import Progress, Run
from referee.tournament.series import Series, SoloSeries
from referee.tournament.settings import Settings


class _Solo(FixedFormat):
    name = "solo tournament"

    def tables(self, round_number: int) -> Iterator[tuple[int, ...]]:
        return ((entrant,) for entrant in range(self.field.size))

    def tables_a_round(self) -> int:
        return self.field.size


def draft_format(draft: Draft) -> Format:
    """Enough to check and to size the schedule: no bot has its seeding yet."""
    with at_place(draft.settings.file):
        if not draft.candidates:
            raise InputError('there are no bots. List them, as in bots = ["greedy", "./my-bot"].')
        ratings = [Rating()] * len(draft.candidates)
        return _format(draft.settings, ratings, Seed(draft.seed.encode()), draft.numbers[0])


def _format(settings: Settings, ratings: Sequence[Rating], seed: Seed, first: int) -> Format:
    field = Field(
        ratings=tuple(ratings),
        players=settings.players,
        seed=seed.derive("format"),
        draw_probability=settings.setting.rules.draw_probability,
        first_entered=first,
        rounds=settings.rounds,
        max_matches=settings.max_matches,
        matches_per_series=settings.series_length[1],
        system=settings.rating,
    )
    return _Solo(field) if settings.players == 1 else FORMATS[settings.format](field)


def play_schedule(run: Run) -> None:
    settings, runner = run.settings, run.runner
    first = min(run.entrants, key=lambda entrant: entrant.entry_order).number
    schedule = _format(settings, [one.seeding for one in run.entrants], run.terms.seed, first)
    planned = schedule.planned_series()
    update_tournament(run.store, run.tournament, planned_series=planned)

    def progress() -> Progress:
        if budget := settings.max_matches:
            return Progress(run.matches / budget, f"{run.matches:,}/{budget:,} matches")
        total = max(planned, runner.series_done)
        text = f"{runner.series_done:,}/{total:,} series, {run.matches_so_far()}"
        return Progress(min(1, runner.progress() / total), text)

    run.progress = progress
    kind = SoloSeries if settings.players == 1 else Series
    numbers, spent = count(1), 0
    for wave_number in count(1):
        if not (pairings := schedule.next_wave()):
            break
        # Shared first places lengthen a series, and must not overspend a ladder's budget.
        each = settings.max_matches and (settings.max_matches - spent) // len(pairings)
        terms = msgspec.structs.replace(run.terms, most_matches=each)
        wave = [kind(terms, next(numbers), wave_number, pairing) for pairing in pairings]
        runner.play(wave)
        schedule.absorb([series.result() for series in wave])
        spent += sum(series.played for series in wave)
        wave.clear()  # or two waves would be in memory while the next is made
        placings = [(n, schedule.placing(n), schedule.tie_break(n)) for n in terms.entrants]
        save_placings(run.store, run.tournament, placings)
    update_tournament(run.store, run.tournament, planned_series=runner.series_done)

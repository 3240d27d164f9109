"""Following a format from wave to wave. Resuming is the same, over the stored results."""

from collections.abc import Iterator, Sequence
from itertools import count

from referee.errors import InputError
from referee.ratings import Rating
from referee.seeds import Seed
from referee.store.matches import count_matches
from referee.store.tournaments import list_entrants, save_placings, update_tournament
from referee.text import counted
from referee.tournament.entry.draft import Draft
from referee.tournament.entry.entrants import read_lineup
from referee.tournament.formats import FORMATS, PAIRING_RULES, Format, FormatSetup, Pairing
from referee.tournament.formats.base import FixedFormat
from referee.tournament.runner import Progress, Runner
from referee.tournament.series.dealers import mirrored, solo
from referee.tournament.series.series import Lineup, Series
from referee.tournament.series.stopping import Length
from referee.tournament.settings.config import TournamentConfig
from referee.tournament.settings.read_config import at_place


class _Solo(FixedFormat):
    name = "solo tournament"

    def tables(self, round_number: int) -> Iterator[tuple[int, ...]]:
        return ((entrant,) for entrant in range(self.setup.size))

    def late_tables(self, entrant: int, round_number: int) -> Iterator[tuple[int, ...]]:
        yield (entrant,)

    def tables_a_round(self) -> int:
        return self.setup.size


def draft_format(draft: Draft) -> Format:
    """Enough to check and to size the schedule: no bot has its seeding yet."""
    with at_place(draft.config.file):
        if not draft.candidates:
            raise InputError('there are no bots. List them, as in bots = ["greedy", "./my-bot"].')
        ratings = [Rating()] * len(draft.candidates)
        return _format(draft.config, ratings, Seed(draft.seed.encode()), draft.numbers[0])


def _format(
    config: TournamentConfig,
    ratings: Sequence[Rating],
    seed: Seed,
    first: int,
    rules: int = PAIRING_RULES,
    absent: frozenset[int] = frozenset(),
    late: int = 0,
) -> Format:
    setup = FormatSetup(
        ratings=tuple(ratings[: len(ratings) - late]),
        players=config.players,
        seed=seed.derive("format"),
        draw_probability=config.setting.rules.draw_probability,
        first_entered=first,
        rounds=config.rounds,
        max_matches=config.max_matches,
        matches_per_series=config.series_length[1],
        system=config.rating,
        pairing_rules=rules,
        absent=absent,
        late=late,
    )
    return _Solo(setup) if config.players == 1 else FORMATS[config.format](setup)


def play_schedule(runner: Runner, config: TournamentConfig) -> Iterator[Progress]:
    store, tournament = runner.store, runner.tournament
    lineup = read_lineup(store, tournament, config.sandbox)
    entrants = list_entrants(store, tournament)
    first = min(entrants, key=lambda entrant: entrant.entry_order).number
    rules = tournament.config.get("pairing_rules", 1)
    absent, late = frozenset(lineup.absent), tournament.config.get("late_entrants", 0)
    seedings = [one.seeding for one in entrants]
    schedule = _format(config, seedings, lineup.seed, first, rules, absent, late)
    planned, budget = schedule.planned_series(), config.max_matches
    update_tournament(store, tournament, planned_series=planned)
    matches, numbers, spent = count_matches(store, tournament), count(1), 0
    for wave_number in count(1):
        if not (pairings := schedule.next_wave()):
            break
        # Shared first places lengthen a series, and must not overspend a ladder's budget.
        most = budget and (budget - spent) // len(pairings)
        wave = [
            new_series(
                lineup, next(numbers), wave_number, one, Length.of(config, most, one.decisive)
            )
            for one in pairings
        ]
        for progress in runner.play(wave):
            matches += len(progress.saved)
            share, text = _how_far(runner, planned, matches, budget)
            yield progress._replace(share=share, text=text)
        schedule.absorb([series.result() for series in wave])
        spent += sum(series.played + series.skipped for series in wave)
        wave.clear()  # or two waves would be in memory while the next is made
        placings = [(n, schedule.placing(n), schedule.tie_break(n)) for n in lineup.entrants]
        save_placings(store, tournament, placings)
    update_tournament(store, tournament, planned_series=runner.series_done)
    runner.finish()


def new_series(lineup: Lineup, number: int, wave: int, pairing: Pairing, length: Length) -> Series:
    """On mirrored deals of its own; or, in a solo game, on those that every entrant gets."""
    seed = lineup.late_seeds.get(max(pairing.entrants), lineup.seed)  # the last to come
    dealer = mirrored(pairing.entrants, seed, number)
    if lineup.setting.players == 1:
        dealer = solo(pairing.entrants, lineup.seed, "solo deal", wants_par=number == 1)
    return Series(lineup, number, wave, pairing, dealer, length)


def _how_far(runner: Runner, planned: int, matches: int, budget: int | None) -> tuple[float, str]:
    if budget:
        return matches / budget, f"{matches:,}/{budget:,} matches"
    total = max(planned, runner.series_done)
    text = f"{runner.series_done:,}/{total:,} series, {counted(matches, 'match', 'matches')}"
    return min(1, runner.series_played() / total), text

"""Following a format from wave to wave. Resuming is the same, over the stored results."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from itertools import count
from typing import Any

from msgspec.structs import replace

from referee.errors import InputError
from referee.results.config import TournamentConfig
from referee.results.ratings import Rating, Tally
from referee.results.store import Store, rulings, tournaments
from referee.results.store.database import now
from referee.results.store.evidence import add_evidence, by_deal
from referee.results.store.matches import count_matches, series_matches
from referee.results.store.ratings import refresh_ratings
from referee.results.store.tournaments import StoredSeries, Tournament
from referee.seeds import Seed
from referee.text import counted
from referee.tournament.entrants import read_lineup
from referee.tournament.formats import FixedFormat, Format, FormatSetup, Pairing, SeriesResult
from referee.tournament.formats.knockout import Knockout
from referee.tournament.formats.ladder import Ladder
from referee.tournament.formats.round_robin import Gauntlet, RoundRobin, Solo
from referee.tournament.formats.swiss import Swiss
from referee.tournament.launch import Run, add_late_entrants, resumed_config
from referee.tournament.plan import TournamentPlan, random_seed
from referee.tournament.read_config import at_place
from referee.tournament.runner import Progress, Runner, restore
from referee.tournament.series import Length, Lineup, Series, mirrored, solo

FORMATS: dict[str, type[Format]] = {
    one.name: one for one in (RoundRobin, Swiss, Knockout, Gauntlet, Ladder)
}


def planned_format(plan: TournamentPlan) -> Format:
    """Enough to check and to size the schedule: no bot has its seeding yet."""
    with at_place(plan.config.file):
        if not plan.candidates:
            raise InputError('there are no bots. List them, as in bots = ["greedy", "./my-bot"].')
        ratings = [Rating()] * len(plan.candidates)
        return _format(plan.config, ratings, Seed(plan.seed.encode()), plan.numbers[0])


def resume_tournament(
    run: Run, name: str, flags: Mapping[str, Any], late: Sequence[str] = ()
) -> None:
    with Store(run.db) as store:
        stored = tournaments.get_tournament(store, name)
        if stored.kind == "practice":
            raise InputError(f"{name!r} had a guest, so it cannot be resumed. Start a new series.")
        if stored.kind != "tournament":
            raise InputError(f"{name!r} is a {stored.kind}, not a tournament or a series.")
        config = resumed_config(stored, flags)
        if late:
            add_late_entrants(store, stored, config, late, run.note)
        if count_matches(store, stored, counted=True) < count_matches(store, stored):
            follow_rulings(store, stored)  # a run may have ended before it had followed them
            refresh_ratings(store, stored)
        if (stored := tournaments.get_tournament(store, name)).finished_at:
            run.note(f"{name} is already finished.")
        else:
            run.resume(store, stored, config, play_schedule)


def play_schedule(runner: Runner) -> Iterator[Progress]:
    """A ruling that is made meanwhile is followed from the next wave on."""
    store, tournament, config = runner.store, runner.tournament, runner.config
    lineup = read_lineup(store, tournament, config.sandbox)
    matches, is_over = count_matches(store, tournament), False
    while not is_over:
        schedule = _Schedule(store, tournament, lineup)
        planned = schedule.format.planned_series()
        tournaments.update_tournament(store, tournament, planned_series=planned)
        for due in schedule.waves():
            for progress in runner.play(due):
                matches += len(progress.saved)
                share, text = schedule.progress(due, planned, matches)
                yield progress._replace(share=share, text=text)
            is_ruled = any(series.number in schedule.remainders for series in due)
            if is_ruled or schedule.rulings != rulings.rulings_version(store):
                break  # what the rulings leave must be read again
        else:
            is_over = True
    tournaments.update_tournament(store, tournament, planned_series=schedule.series_done)
    runner.finish()
    if schedule.rulings != rulings.rulings_version(store):
        follow_rulings(store, tournament)
        refresh_ratings(store, tournament)


def follow_rulings(store: Store, tournament: Tournament) -> None:
    """Bring its points or its bracket up to date, and reopen it if that leaves series to play."""
    with store.transaction():
        tournament = tournaments.get_tournament(store, tournament.name)
        if not tournament.format:
            return
        if tournaments.is_running(store, tournament) and not tournament.finished_at:
            return  # its runner does so
        if tournament.has_rounds:
            lineup = Lineup(tournament.setting, Seed(tournament.seed.encode()), {})
            schedule = _Schedule(store, tournament, lineup)
            is_open = bool(list(schedule.waves(draws_rounds=False)))
            planned = schedule.format.planned_series() if is_open else schedule.series_done
            tournaments.update_tournament(store, tournament, planned_series=planned)
        else:
            series = rulings.counted_series(store, tournament)
            is_open = any(not one.finished and not one.struck for one in series)
        # A seed may have been published if it has finished, now or before a late entrant came.
        is_exposed = tournament.config.late_entrants and not rulings.late_seed(store, tournament)
        if is_open and (tournament.finished_at or is_exposed):
            tournaments.update_tournament(
                store, tournament, finished_at=None, late_seed=random_seed()
            )
        elif tournament.has_rounds and not is_open and not tournament.finished_at:
            tournaments.update_tournament(store, tournament, finished_at=now())


def new_series(
    lineup: Lineup,
    number: int,
    wave: int,
    pairing: Pairing,
    length: Length,
    wants_par: bool = False,
) -> Series:
    """On mirrored deals of its own; or, in a solo game, on those that every entrant gets."""
    seed = lineup.late_seeds.get(max(pairing.entrants), lineup.seed)  # the last to come
    seating = mirrored(pairing.entrants, seed, number)
    if lineup.setting.players == 1:
        seating = solo(
            pairing.entrants, lineup.seed, "solo deal", wants_par=wants_par or number == 1
        )
    return Series(lineup, number, wave, pairing, seating, length)


def _format(
    config: TournamentConfig, ratings: Sequence[Rating], seed: Seed, first: int, **stored: Any
) -> Format:
    """`stored` has those fields of `FormatSetup` that only a stored tournament can give."""
    setup = FormatSetup(
        ratings=tuple(ratings),
        players=config.players,
        seed=seed.derive("format"),
        draw_probability=config.setting.rules.draw_probability,
        first_entered=first,
        rounds=config.rounds,
        max_matches=config.max_matches,
        matches_per_series=config.series_length[1],
        system=config.rating,
        by_payoff=config.setting.by_payoff,
        **stored,
    )
    return Solo(setup) if config.players == 1 else FORMATS[config.format](setup)


class _Schedule:
    """A format, followed over the stored series as the rulings now leave them."""

    def __init__(self, store: Store, tournament: Tournament, lineup: Lineup) -> None:
        self._store, self._tournament, self._config = store, tournament, tournament.config
        with store.snapshot():
            self.rulings = rulings.rulings_version(store)
            self._excluded = frozenset(rulings.excluded_entrants(store, tournament))
            self.remainders = rulings.remainders(store, tournament)
            entrants = tournaments.list_entrants(store, tournament)
            if seed := rulings.late_seed(store, tournament):
                seeds = dict.fromkeys(range(len(entrants)), Seed(seed.encode()))
                lineup = replace(lineup, late_seeds=seeds)
        self._lineup, late = lineup, tournament.config.late_entrants
        self.format = _format(
            self._config,
            [one.seeding for one in entrants[: len(entrants) - late]],
            lineup.seed,
            min(entrants, key=lambda entrant: entrant.entry_order).number,
            absent=frozenset(lineup.absent),
            late=late,
            excluded=self._excluded,
        )
        self._entrants = range(len(entrants))
        self._stored = defaultdict[int, list[StoredSeries]](list)  # by wave
        if not isinstance(self.format, FixedFormat):
            for series in tournaments.list_series(store, tournament):
                self._stored[series.wave].append(series)
        self._redraws = isinstance(self.format, Knockout) and self.rulings > 0
        last = max((wave[-1].number for wave in self._stored.values()), default=0)
        self._numbers = count(last + 1 if self._redraws else 1)
        self._spent = 0
        self._looks_ahead = False
        self.series_done = 0  # byes aside

    def waves(self, *, draws_rounds: bool = True) -> Iterator[list[Series]]:
        """What is still to be played of each wave. It goes on by what the caller has played.

        Without `draws_rounds`, a round that would stand once it is drawn comes as an empty list.
        """
        for number in count(1):
            if not (pairings := self._pairings(number)):
                break
            if not (draws_rounds or self._redraws or number in self._stored):
                yield []
                return
            wave = self._series(number, pairings)
            due = [one for one in wave if self._is_due(one)]
            self.series_done += sum(not one.bye for one in pairings) - len(due)
            if due:
                yield due
            if any(map(self._is_due, due)):
                if not self._redraws:
                    return
                # To learn which later series stand whatever the result.
                self._looks_ahead = True
            self.series_done += len(due)
            results = list(map(self._result, wave))
            self.format.absorb(results)
            self._spent += sum(one.matches + one.set_aside for one in results)
            del wave, due[:], results  # or two waves would be in memory while the next is made
            self._save_placings()
        for number in self._stored if self._redraws else ():  # rounds that there are no longer
            rulings.strike_all_but(self._store, self._tournament, number, ())

    def progress(self, due: Sequence[Series], planned: int, matches: int) -> tuple[float, str]:
        """While `due` is being played. A series that is under way counts for a part of one."""
        if budget := self._config.max_matches:
            return matches / budget, f"{matches:,}/{budget:,} matches"
        done = self.series_done + sum(one.finished for one in due)
        parts = sum(one.played / one.needed() for one in due if one.played and not one.finished)
        total = max(planned, done)
        text = f"{done:,}/{total:,} series, {counted(matches, 'match', 'matches')}"
        return min(1, (done + parts) / total), text

    def _pairings(self, wave: int) -> Sequence[Pairing]:
        """A round stands once it is drawn, unless it is a knockout's and there are rulings."""
        if wave in self._stored and not self._redraws:
            decisive = isinstance(self.format, Knockout)
            return [Pairing(one.entrants, one.bye, decisive) for one in self._stored[wave]]
        return self.format.next_wave()

    def _series(self, wave: int, pairings: Sequence[Pairing]) -> list[Series]:
        standing = self._standing(self._stored.pop(wave, []))
        # Shared first places lengthen a series, and must not overspend a ladder's budget.
        budget = self._config.max_matches
        most = budget and (budget - self._spent) // len(pairings)
        every, kept = [], []
        for pairing in pairings:
            earlier = standing.get((frozenset(pairing.entrants), pairing.bye))
            seated = replace(pairing, entrants=earlier.entrants) if earlier else pairing
            number = earlier.number if earlier else next(self._numbers)
            length = Length.of(self._config, most, pairing.decisive)
            # Pars come with the first entrant's matches, unless that one may not play them all.
            series = new_series(self._lineup, number, wave, seated, length, 0 in self._excluded)
            every.append(series)
            if earlier or not self._looks_ahead:
                kept.append(series)
        with self._store.transaction() if self._redraws else nullcontext():
            restore(self._store, self._tournament, kept)
            if self._redraws:
                numbers = [series.number for series in kept]
                rulings.strike_all_but(self._store, self._tournament, wave, numbers)
        return every

    def _standing(
        self, stored: Sequence[StoredSeries]
    ) -> dict[tuple[frozenset[int], bool], StoredSeries]:
        """For each table of a knockout's round, the first series that rulings have left whole."""
        standing: dict[tuple[frozenset[int], bool], StoredSeries] = {}
        for series in stored if self._redraws else ():
            rest = self.remainders.get(series.number)
            is_level = series.finished and rest and rest.is_undecided
            if not is_level or not self._excluded.isdisjoint(series.entrants):
                standing.setdefault((frozenset(series.entrants), series.bye), series)
        return standing

    def _is_due(self, series: Series) -> bool:
        return not series.finished and self._excluded.isdisjoint(series.pairing.entrants)

    def _result(self, series: Series) -> SeriesResult:
        result = series.result()
        spent = result.matches + result.set_aside
        if not self._excluded.isdisjoint(series.pairing.entrants):
            if not series.finished:  # the rest is played if the ruling is undone
                spent = max(spent, self.format.setup.matches_per_series)
            nothing = (0.0,) * len(result.scores)
            return SeriesResult(series.pairing, None, nothing, 0, Tally(), spent)
        if not (rest := self.remainders.get(series.number)):
            return result
        evidence = Tally()
        matches = series_matches(self._store, self._tournament, series.number, counted=True)
        for deal in by_deal(matches):
            add_evidence(evidence, deal, self._lineup.setting)
        return replace(
            result,
            winner=rest.winner(series.stored()),
            scores=tuple(rest.scores.get(entrant, 0) for entrant in series.pairing.entrants),
            matches=rest.matches,
            results=evidence,
            set_aside=spent - rest.matches,
        )

    def _save_placings(self) -> None:
        placings = [(n, self.format.placing(n), self.format.tie_break(n)) for n in self._entrants]
        tournaments.save_placings(self._store, self._tournament, placings)

"""`referee grade`: each owner's counted version against the baselines.

A grading is one stored tournament. Every run adds the series that it lacks, and plays what is left.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from itertools import count
from typing import NamedTuple

from msgspec.structs import replace

from referee.arena.job import Executor
from referee.classroom.grading_entrants import Baseline, GradingEntrants
from referee.classroom.grading_series import grading_series, tables_of
from referee.classroom.grading_settings import DEFAULT_DEALS, find_grading
from referee.errors import InputError
from referee.store import Store, bots, tournaments
from referee.store.deadlines import read_deadlines
from referee.store.entries import FinalEntry, list_entries, student_entries
from referee.store.roster import Student
from referee.store.submissions import accepted_for
from referee.store.tournaments import GRADE, Tournament
from referee.text import counted
from referee.tournament import launch
from referee.tournament.entry.draft import Draft, make_draft, store_draft, try_out
from referee.tournament.entry.entrants import labels, playing, read_lineup, stored_candidate
from referee.tournament.runner import Progress, Runner
from referee.tournament.series.series import Series
from referee.tournament.settings.config import TournamentConfig


class Examinee(NamedTuple):
    student: Student | None  # None without a roster
    entry: FinalEntry


class GradingRun:
    def __init__(self, store: Store, config: TournamentConfig, note: Callable[[str], None]) -> None:
        self._store, self._config, self._note = store, config, note
        self.examinees = _examinees(store, config)
        self.too_late: list[str] = []  # the versions that came after its release
        grading = find_grading(store, config.name or GRADE)
        if grading and grading.released_at:
            graded = GradingEntrants(store, grading).graded_versions()
            self.examinees = [self._as_released(one, graded) for one in self.examinees]
        self.baselines: list[Baseline] = []
        self.entrants: dict[int, int] = {}  # by the id of a counted version
        self.problems: dict[int, str] = {}  # by entrant: why it cannot play
        self._to_play: list[Series] = []

    def _as_released(self, examinee: Examinee, graded: Sequence[bots.StoredBot]) -> Examinee:
        """With the version that was played, since a later one may have been made for its deals."""
        entry = examinee.entry
        if not entry.bot or entry.bot in graded:
            return examinee
        self.too_late.append(entry.bot.reference)
        played = next((bot for bot in reversed(graded) if bot.name == entry.name), None)
        remark = f"version {entry.bot.version} was not played, since the grading was released first"
        return examinee._replace(entry=replace(entry, bot=played, submitted_at=None, remark=remark))

    @contextmanager
    def start(self) -> Iterator[Runner]:
        """A baseline that cannot play is refused before anything is stored."""
        store, config = self._store, self._config
        draft = make_draft(store, replace(config, name=None), self._note)  # the name may be in use
        opener = partial(launch.open_executor, config, store.path, self._note)
        with closing(opener()) as executor:
            try_out(draft, executor)
            if broken := next((one for one in draft.candidates if one.problem), None):
                raise InputError(f"--against: {broken.reference} cannot play. {broken.problem}")
            empty = replace(draft, config=config, candidates=[], extra_config={"format": GRADE})
            grading = find_grading(store, config.name or GRADE) or store_draft(store, empty)
            with tournaments.sole_runner(store, grading):
                with store.transaction():
                    grading = self._enter(tournaments.get_tournament(store, grading.name), draft)
                runner = Runner(store, grading, executor, reopen=opener, keep_going=True)
                with closing(runner):
                    self._add_series(runner)
                    self._drop_those_that_cannot_play(runner, executor)
                    yield runner

    def play(self, runner: Runner, _: TournamentConfig) -> Iterator[Progress]:
        left, done = sum(one.needed() - one.played for one in self._to_play), 0
        for progress in runner.play([]):
            done += len(progress.saved)
            yield progress._replace(share=min(1, done / left), text=f"{done:,}/{left:,} matches")
        runner.finish()
        self._note(f"Played {counted(done, 'new match', 'new matches')}.")

    def _enter(self, grading: Tournament, draft: Draft) -> Tournament:
        store, config = self._store, self._config
        entrants = GradingEntrants(store, grading)
        against = {}
        for one in draft.candidates:
            bot = one.save(store)
            against[entrants.baseline(bot, one.params)] = (bot, one.params)
        self.baselines = list(map(Baseline, labels(list(against.values())), against))
        for version in {one.entry.bot: None for one in self.examinees if one.entry.bot}:
            number = self.entrants[version.id] = entrants.graded(version)
            named = accepted_for(store, version.id, config.game)
            candidate = playing(
                stored_candidate(store, version, config.setting.rules), config.game, named=named
            )
            if candidate.problem:
                self.problems[number] = candidate.problem
        keys = grading.config | {
            "bots": [bots.with_params(b.reference, p) for b, p in against.values()],
            "baselines": entrants.copies,
            "deals": config.deals,
            "deadline": config.deadline,
            "rank_by": "payoff" if grading.setting.by_payoff else "score",
        }
        tournaments.update_tournament(store, grading, config=keys)
        return tournaments.get_tournament(store, grading.name)

    def _add_series(self, runner: Runner) -> None:
        """A table keeps the number that it had. Those of replaced versions are left as they are."""
        store, grading = self._store, runner.tournament
        lineup = read_lineup(store, grading, sandbox=True)
        numbers = {one.entrants: one.number for one in tournaments.list_series(store, grading)}
        unused = count(len(numbers) + 1)
        with store.transaction():
            for table in tables_of(self.entrants.values(), self.baselines, self._config.players):
                if table not in numbers:
                    numbers[table] = next(unused)
                deals = self._config.deals or DEFAULT_DEALS
                runner.add([series := grading_series(lineup, numbers[table], table, deals)])
                if not series.finished:
                    self._to_play.append(series)
            finished_at = None if self._to_play else grading.finished_at
            tournaments.update_tournament(
                store, grading, planned_series=len(numbers), finished_at=finished_at
            )

    def _drop_those_that_cannot_play(self, runner: Runner, executor: Executor) -> None:
        """No match is stored for them, so the next run tries them again."""
        graded = set(self.entrants.values()) - self.problems.keys()
        waiting = {
            number: series.lineup.entrants[number]
            for series in self._to_play
            if (number := series.pairing.entrants[0]) in graded
        }
        if waiting:
            self._note(f"Building and starting {counted(len(waiting), 'bot')}.")
            tried = executor.prepare(list(waiting.values()))
            self.problems |= {one.entrant: one.problem for one in tried if one.problem}
        for series in self._to_play:
            if series.pairing.entrants[0] in self.problems:
                runner.drop(series)
        self._to_play = [s for s in self._to_play if s.pairing.entrants[0] not in self.problems]


def _examinees(store: Store, config: TournamentConfig) -> list[Examinee]:
    """Those on the roster, in its order; or without one, whoever has a token or has handed in."""
    deadlines = read_deadlines(store, config.deadline)
    found = [Examinee(*one) for one in student_entries(store, deadlines)]
    found = found or [Examinee(None, entry) for entry in list_entries(store, deadlines)]
    if not found:
        raise InputError(
            f"{store.path} has nobody to grade. Enrol a class with `referee roster import`, or "
            "take in hand-ins with `referee bot import`."
        )
    return found

"""`referee grade`: each owner's counted version against the baselines, on the same deals.

A grading is one stored tournament. Every run adds the series that it lacks, and plays what is left.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from referee.arena.job import Executor
from referee.errors import InputError
from referee.results.config import TournamentConfig
from referee.results.store import Store, bots, submissions, tournaments
from referee.results.store.disclosure import Disclosure
from referee.results.store.roster import Student
from referee.results.store.submissions import FinalEntry
from referee.results.store.tournaments import Tournament
from referee.text import counted
from referee.tournament import launch
from referee.tournament.entrants import labels, read_lineup, unnamed_candidate
from referee.tournament.formats import Pairing
from referee.tournament.plan import TournamentPlan, make_plan, store_plan, try_out
from referee.tournament.read_config import checked_flags, read_config
from referee.tournament.runner import Progress, Runner, restore
from referee.tournament.series import (
    Length,
    Lineup,
    SeatedDeal,
    SeatingPlan,
    Series,
    mirrored,
    solo,
)

DEFAULT_DEALS = 100

GradingTable = tuple[int, ...]  # a bot and then a baseline's copies; in a solo game, either alone


class Examinee(NamedTuple):
    student: Student | None  # None without a roster
    entry: FinalEntry


class GradingRun:
    def __init__(self, run: launch.Run, store: Store, config: TournamentConfig) -> None:
        self._run, self._store, self._config = run, store, config
        self.examinees = _examinees(store, config)
        self.too_late: list[str] = []  # the versions that came after its release
        grading = _find_grading(store, config.name or "grade")
        if grading and grading.released_at:
            graded = _GradingEntrants(store, grading).graded_versions()
            self.examinees = [self._as_released(one, graded) for one in self.examinees]
        self.baselines: dict[str, tuple[int, ...]] = {}  # by label: an entrant a seat
        self.entrants: dict[int, int] = {}  # by the id of a counted version
        self.problems: dict[int, str] = {}  # by entrant: why it cannot play

    def _as_released(self, examinee: Examinee, graded: Sequence[bots.StoredBot]) -> Examinee:
        """With the version that was played, since a later one may have been made for its deals."""
        entry = examinee.entry
        if not entry.bot or entry.bot in graded:
            return examinee
        self.too_late.append(entry.bot.reference)
        played = next((bot for bot in reversed(graded) if bot.name == entry.name), None)
        remark = f"version {entry.bot.version} was not played, since the grading was released first"
        return examinee._replace(entry=replace(entry, bot=played, submitted_at=None, remark=remark))

    def play(self) -> Tournament:
        """A baseline that cannot play is refused before anything is stored."""
        run, store, config = self._run, self._store, self._config
        plan = make_plan(store, replace(config, name=None), run.note)  # the name may be in use
        with closing(launch.open_executor(config, store.path, run.note)) as executor:
            try_out(plan, executor)
            if broken := next((one for one in plan.candidates if one.problem), None):
                raise InputError(f"--against: {broken.reference} cannot play. {broken.problem}")
            empty = replace(plan, config=replace(config, kind="grade"), candidates=[])
            grading = _find_grading(store, config.name or "grade") or store_plan(store, empty)
            with tournaments.sole_runner(store, grading):
                with store.transaction():
                    grading = self._enter(tournaments.get_tournament(store, grading.name), plan)
                due = self._playable(self._unfinished_series(grading), executor)
                return run.follow(store, grading, config, executor, partial(self._play, due))

    def _play(self, due: Sequence[Series], runner: Runner) -> Iterator[Progress]:
        left, done = sum(one.needed() - one.played for one in due), 0
        for progress in runner.play(due):
            done += len(progress.saved)
            yield progress._replace(share=min(1, done / left), text=f"{done:,}/{left:,} matches")
        runner.finish()
        self._run.note(f"Played {counted(done, 'new match', 'new matches')}.")

    def _enter(self, grading: Tournament, plan: TournamentPlan) -> Tournament:
        store, config = self._store, self._config
        entrants = _GradingEntrants(store, grading)
        against = {}
        for one in plan.candidates:
            bot = one.save(store)
            against[entrants.baseline(bot, one.params)] = (bot, one.params)
        self.baselines = dict(zip(labels(list(against.values())), against, strict=True))
        for version in {one.entry.bot: None for one in self.examinees if one.entry.bot}:
            number = self.entrants[version.id] = entrants.graded(version)
            if problem := unnamed_candidate(store, version, config.setting.rules).problem:
                self.problems[number] = problem
        tournaments.update_config(
            store,
            grading,
            bots=bots.references(against.values()),
            baselines=entrants.copies,
            deals=config.deals,
            deadline=config.deadline,
            rank_by="payoff" if grading.setting.by_payoff else "score",
        )
        return tournaments.get_tournament(store, grading.name)

    def _unfinished_series(self, grading: Tournament) -> list[Series]:
        """A table keeps the number that it had. Those of replaced versions are left as they are."""
        store, deals = self._store, self._config.deals or DEFAULT_DEALS
        lineup = read_lineup(store, grading, sandbox=True)
        numbers = {one.entrants: one.number for one in tournaments.list_series(store, grading)}
        due = []
        with store.transaction():
            for table in self._tables():
                number = numbers.setdefault(table, len(numbers) + 1)
                due += restore(store, grading, [_grading_series(lineup, number, table, deals)])
            finished_at = None if due else grading.finished_at
            tournaments.update_tournament(
                store, grading, planned_series=len(numbers), finished_at=finished_at
            )
        return due

    def _tables(self) -> list[GradingTable]:
        graded, baselines = self.entrants.values(), self.baselines.values()
        if self._config.players == 1:
            return [*baselines, *((bot,) for bot in graded)]
        return [(bot, *copies) for bot in graded for copies in baselines]

    def _playable(self, due: Sequence[Series], executor: Executor) -> list[Series]:
        """No match is stored for a bot that cannot play, so the next run tries it again."""
        graded = set(self.entrants.values()) - self.problems.keys()
        waiting = {
            number: series.lineup.entrants[number]
            for series in due
            if (number := series.pairing.entrants[0]) in graded
        }
        if waiting:
            self._run.note(f"Building and starting {counted(len(waiting), 'bot')}.")
            tried = executor.prepare(list(waiting.values()))
            self.problems |= {one.entrant: one.problem for one in tried if one.problem}
        return [series for series in due if series.pairing.entrants[0] not in self.problems]


def _examinees(store: Store, config: TournamentConfig) -> list[Examinee]:
    """Those on the roster, in its order; or without one, whoever has a token or has handed in."""
    deadlines = submissions.read_deadlines(store, config.deadline)
    found = [Examinee(*one) for one in submissions.student_entries(store, deadlines)]
    found = found or [Examinee(None, entry) for entry in submissions.list_entries(store, deadlines)]
    if not found:
        raise InputError(
            f"{store.path} has nobody to grade. Enrol a class with `referee roster import`, or "
            "take in hand-ins with `referee bot import`."
        )
    return found


def too_late(grading: str, versions: Sequence[str]) -> InputError:
    return InputError(
        f"{grading!r} has been released, so its deals are known and it takes no more bots, such as "
        f"{versions[0]}. Grade everyone afresh under another --name, or print its marks with "
        "--resume."
    )


class _GradingEntrants:
    """Use it in a transaction, and store `copies` as the grading's key `baselines`."""

    def __init__(self, store: Store, grading: Tournament) -> None:
        self._store, self._grading = store, grading
        self.copies: dict[str, list[int]] = dict(grading.config.baselines)  # by player
        stored = tournaments.list_entrants(store, grading)
        baselines = set(chain(*self.copies.values()))
        self._graded = {one.player_id: one.number for one in stored if one.number not in baselines}
        self._labels = {one.label: one.number for one in stored}

    def graded_versions(self) -> list[bots.StoredBot]:
        """In the order in which they were entered."""
        sql = "SELECT bot_id FROM players WHERE id = ?"
        return [bots.bot_by_id(self._store, self._store.value(sql, id_)) for id_ in self._graded]

    def graded(self, bot: bots.StoredBot) -> int:
        player = bots.player_id(self._store, bot, {})
        if player not in self._graded:
            self._graded[player] = self._enter(bot, {})
        return self._graded[player]

    def baseline(self, bot: bots.StoredBot, params: dict[str, str]) -> tuple[int, ...]:
        player = str(bots.player_id(self._store, bot, params))
        if player not in self.copies:
            seats = max(1, self._grading.setting.players - 1)
            self.copies[player] = [self._enter(bot, params) for _ in range(seats)]
        return tuple(self.copies[player])

    def _enter(self, bot: bots.StoredBot, params: dict[str, str]) -> int:
        exact = bots.with_params(f"{bot.name}@{bot.version}", params)
        if self._grading.released_at:
            raise too_late(self._grading.name, [exact])
        labels = chain(
            [bots.with_params(bot.name, params), exact], (f"{exact}#{n}" for n in count(2))
        )
        label = next(label for label in labels if label not in self._labels)
        number = self._labels[label] = len(self._labels)
        player = bots.player_id(self._store, bot, params)
        tournaments.add_entrant(
            self._store, self._grading, number, label, player, entry_order=number
        )
        return number


def _grading_series(lineup: Lineup, number: int, table: GradingTable, deals: int) -> Series:
    if lineup.setting.players == 1:
        seating = solo(table, lineup.seed, "graded deal", wants_par=number == 1)
    else:
        seating = _against_baseline(lineup, table)
    length = Length(deals=deals, has_winner=len(table) > 1)
    return Series(lineup, number, 1, Pairing(table), seating, length)


def _against_baseline(lineup: Lineup, table: GradingTable) -> SeatingPlan:
    """Each baseline has its own deals, so a bot's processes can go on from one to the next.

    Each bot has its own slots, since a baseline's process has seen these deals with the last bot.
    """
    bot, baseline, *_ = table
    seating = mirrored(table, lineup.seed.derive("grade", lineup.entrants[baseline].label), 0)

    def of_match(index: int) -> SeatedDeal:
        shared = seating.of_match(index)
        return shared._replace(process_slot=bot * len(table) + shared.process_slot)

    return seating._replace(of_match=of_match)


def grading_config(
    store: Store, file: Path | None, against: Sequence[str], flags: Mapping[str, Any]
) -> TournamentConfig:
    """The file's name, bots and report are those of its ladder or final, and are passed over."""
    given = {"name": "grade", **flags, "bots": list(against)}
    grading = _find_grading(store, checked_flags(given)["name"])
    # A mark is for a bot's choices, so its speed counts only if a race is asked for.
    defaults = {"clock": grading.setting.clock if grading else "lockstep"}
    config = read_config(file, given, store.path, is_contest=True, defaults=defaults)
    # The few deals of a ladder's series would be far too few for a mark.
    asked = config.deals if "deals" in flags or (config.deals or 0) > DEFAULT_DEALS else None
    deals = asked or DEFAULT_DEALS
    if grading:
        _require_same_conditions(grading, config)
        deals = _no_fewer(grading, asked, flags)
        config = replace(config, seed=grading.seed)
    elif "seed" not in flags:
        _require_secret_seed(store, config)
    unused = dict.fromkeys(("best_of", "first_to", "rounds", "max_matches", "report", "as_of"))
    return replace(config, deals=deals, all_bots=False, keep_going=True, **unused)


def resumed_grading_config(store: Store, name: str, flags: Mapping[str, Any]) -> TournamentConfig:
    grading = _find_grading(store, name) or tournaments.get_tournament(store, name)
    changeable = ("deals", "deadline", "jobs", "cluster", "start_ms", "wheelhouse", "sandbox_paths")
    config = launch.resumed_config(grading, flags, changeable)
    return replace(config, deals=_no_fewer(grading, config.deals, flags), keep_going=True)


def _find_grading(store: Store, name: str) -> Tournament | None:
    if name not in tournaments.tournament_names(store):
        return None
    if (found := tournaments.get_tournament(store, name)).kind != "grade":
        raise InputError(
            f"{name!r} is a {found.kind_or_format}, not a grading. Choose another --name."
        )
    return found


def _no_fewer(grading: Tournament, deals: int | None, flags: Mapping[str, Any]) -> int:
    stored = grading.config.deals or 0
    if "deals" in flags and (deals or 0) < stored:
        raise InputError(
            f"{grading.name!r} has {stored:,} deals, and --deals can only add to them. Leave it "
            "out, or grade everyone afresh with another --name."
        )
    return max(stored, deals or 0)


def _require_secret_seed(store: Store, config: TournamentConfig) -> None:
    """A file's seed may have served an earlier grading or a final, and been published with it."""
    for earlier in tournaments.list_tournaments(store):
        if earlier.seed == config.seed and Disclosure(store).permit(earlier).seed:
            raise InputError(
                f"{config.file}: its seed is that of {earlier.name!r}, which may have been "
                "published. Remove the seed, to grade on new deals."
            )


def _require_same_conditions(grading: Tournament, config: TournamentConfig) -> None:
    def conditions(one: TournamentConfig) -> str:
        return f"{one.game} {one.setting.label()} memory_mb={one.memory_mb}"

    was = conditions(grading.config)
    if config.seed is not None and str(config.seed) != grading.seed:
        difference = "with another seed"
    elif was != conditions(config):
        difference = f"as {was}, and this is {conditions(config)}"
    else:
        return
    raise InputError(
        f"{grading.name!r} was played {difference}. Go on with --resume {grading.name}, or grade "
        "everyone afresh with another --name."
    )

"""Starting and resuming a run of any kind, adding late bots, and making a game fail again."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from referee.arena.job import Executor, MatchJob, opening_of
from referee.arena.workers import LocalExecutor, default_jobs
from referee.bots.game_files import game_origin
from referee.bots.process.start import Origin, check_confinement
from referee.errors import InputError, MachineError, require_extra
from referee.results.config import MAX_BOTS, TournamentConfig
from referee.results.store import Store, bots, tournaments
from referee.results.store.game_errors import get_game_error
from referee.results.store.rulings import excluded_entrants
from referee.results.store.tournaments import Tournament
from referee.results.viewer.folder import reserve_folder
from referee.rules.game import GameError
from referee.text import counted
from referee.tournament.entrants import Candidate, read_lineup
from referee.tournament.plan import (
    TournamentPlan,
    check_places,
    check_report,
    is_guessable,
    make_plan,
    random_seed,
    require_ready,
    store_plan,
    try_out,
)
from referee.tournament.read_config import checked_flags, flag_name
from referee.tournament.runner import BrokenGameError, Progress, Runner

Note = Callable[[str], None]
OnProgress = Callable[[Progress], object]
Play = Callable[[Runner], Iterator[Progress]]  # each kind of run has one

# What may differ from one run of a tournament to the next without changing what it is.
RESUME_KEYS = (
    *("jobs", "cluster", "keep_going", "report", "start_ms", "wheelhouse"),
    *("sandbox", "sandbox_paths"),
)


class Run:
    """One call's database and callbacks, and the loop that plays for it."""

    def __init__(self, db: Path, note: Note, progress: OnProgress | None = None) -> None:
        self.db, self.note = db, note
        self._progress = progress or (lambda _: None)
        self.resumed_by = ""  # the name to go on with, if not that of what is being played

    def try_out_early(self, plan: TournamentPlan) -> None:
        """For a tournament that is to start after others, which should not be played in vain."""
        with closing(open_executor(plan.config, self.db, self.note)) as executor:
            self._try_out(plan, executor)

    def start(self, plan: TournamentPlan, play: Play) -> Tournament:
        """Try out its bots, and only then store it."""
        check_report(plan.config)
        with closing(open_executor(plan.config, self.db, self.note)) as executor:
            self._try_out(plan, executor)
            with Store(self.db, create=True) as store:
                tournament = store_plan(store, plan)
                with tournaments.sole_runner(store, tournament):
                    entrants = tournaments.list_entrants(store, tournament)
                    for number in sorted(excluded_entrants(store, tournament)):
                        why = "`referee rulings` says why."
                        self.note(f"{entrants[number].label} is excluded, and does not play. {why}")
                    return self.follow(store, tournament, plan.config, executor, play)

    def resume(
        self, store: Store, tournament: Tournament, config: TournamentConfig, play: Play
    ) -> Tournament:
        """With the bot versions that it began with."""
        check_report(config)
        with (
            tournaments.sole_runner(store, tournament),
            closing(open_executor(config, self.db, self.note)) as executor,
        ):
            lineup = read_lineup(store, tournament, config.sandbox)
            away = {*lineup.absent, *excluded_entrants(store, tournament)}
            present = [one for one in lineup.entrants.values() if one.id not in away]
            check_places(store, config, [lineup.origins[one.id] for one in present])
            began_free = tournament.began_unconfined and config.sandbox is None
            if began_free and any(one.sandboxed and not one.submitted for one in present):
                advice = "To go on like that, add --no-sandbox."
                self.note(f"{tournament.name} began with no sandbox. {advice}")
            require_ready(executor, present, config)
            tournaments.update_tournament(store, tournament, finished_at=None)
            return self.follow(store, tournament, config, executor, play)

    def follow(
        self,
        store: Store,
        tournament: Tournament,
        config: TournamentConfig,
        executor: Executor,
        play: Play,
    ) -> Tournament:
        """Play to the end, reporting progress and keeping the report level with the ratings."""
        name = self.resumed_by or tournament.name
        advice = f"The matches played so far are stored. To finish, pass resume={name!r}"
        reopen = partial(open_executor, config, self.db, self.note)
        runner = Runner(store, tournament, config, executor, reopen)
        reserved = reserve_folder(Path(config.report)) if config.report else nullcontext()
        with closing(runner), reserved:
            try:
                self._progress(begun := runner.begun._replace(name=name))
                update_report(store, tournament, config)
                for progress in play(runner):
                    self._progress(progress._replace(name=name))
                    if progress.rated:
                        update_report(store, tournament, config)
            except KeyboardInterrupt as error:
                runner.interrupt()
                update_report(store, tournament, config)
                error.add_note(f"{advice}.")
                raise
            except BrokenGameError as error:
                error.add_note(f"{error.failure.match.problem.trace}{advice}, keep_going=True.")
                raise
            self._progress(begun._replace(share=1, finished=True))
            update_report(store, tournament, config)
        return tournaments.get_tournament(store, tournament.name)

    def _try_out(self, plan: TournamentPlan, executor: Executor) -> None:
        if not plan.tried_out:
            self.note(f"Building and starting {counted(len(plan.candidates), 'bot')}.")
            try_out(plan, executor)


def open_executor(config: TournamentConfig, database: Path, note: Note) -> Executor:
    launching = config.launch_options(database)
    if not config.cluster:
        return LocalExecutor(launching, jobs_of(config))
    require_extra("cluster", "distributed", "--cluster")
    from referee.arena.cluster.executor import ClusterExecutor

    return ClusterExecutor(config.cluster, launching, config.players, config.jobs, note)


def jobs_of(config: TournamentConfig) -> int:
    return config.jobs or default_jobs(config.players)


def update_report(store: Store, tournament: Tournament, config: TournamentConfig) -> None:
    if config.report:
        from referee.results.viewer.report import write_report  # it loads jinja2

        try:
            write_report(store, Path(config.report), tournament)
        except InputError as error:  # too late for bad input, which changes nothing
            raise MachineError(str(error)) from None


def resumed_config(
    tournament: Tournament, flags: Mapping[str, Any], changeable: Sequence[str] = RESUME_KEYS
) -> TournamentConfig:
    """The stored settings, with such flags as cannot spoil the matches already played."""
    stored = tournament.config
    given = checked_flags(flags)
    for key, value in given.items():
        if key not in changeable and value != getattr(stored, key):
            raise InputError(
                f"{flag_name(key)} cannot change when {tournament.name!r} is resumed. Leave it "
                f"out: only {', '.join(map(flag_name, changeable))} can."
            )
    return replace(stored, **given)


def add_late_entrants(
    store: Store,
    tournament: Tournament,
    config: TournamentConfig,
    references: Sequence[str],
    note: Note,
) -> None:
    """One that is entered already is passed over, so that the same command can be run again.

    The tournament's seed may have been published by now, so each late entrant brings a new one.
    """
    if tournament.format != "round-robin":
        raise InputError(
            f"--add needs a round robin, and {tournament.name!r} is a {tournament.kind_or_format}. "
            "Start a new tournament with all the bots."
        )
    asked = replace(config, name=None, bots=tuple(references))
    plan = make_plan(store, asked, note)
    if len(config.bots) + len(plan.candidates) > MAX_BOTS:
        raise InputError(f"--add takes the entrants past the limit of {MAX_BOTS:,} bots.")
    if config.players == 1:
        _require_no_foreknowledge(store, tournament, plan.candidates)
    with tournaments.sole_runner(store, tournament):
        with closing(open_executor(config, store.path, note)) as executor:
            try_out(plan, executor)
        with store.transaction():
            for candidate in plan.candidates:
                if not _enter(store, tournaments.get_tournament(store, tournament.name), candidate):
                    note(f"{candidate.reference} is already in {tournament.name}.")


def _require_no_foreknowledge(
    store: Store, tournament: Tournament, candidates: Sequence[Candidate]
) -> None:
    """In solo play all get the same deals, so a late entrant cannot be given fresh ones."""
    entered = {one.digest for one in tournaments.list_entrants(store, tournament)}
    for one in candidates:
        stored = bots.find_version(store, one.name, one.digest)
        is_older = one.digest in entered or (stored and stored.added_at < tournament.started_at)
        if not (is_older or one.origin is Origin.HOUSE or is_guessable(tournament.seed)):
            raise InputError(
                f"{one.reference} is newer than {tournament.name!r}, and in solo play it would get "
                "deals that may have been published. Start a new tournament with all the bots."
            )


def _enter(store: Store, tournament: Tournament, candidate: Candidate) -> bool:
    entrants, params = tournaments.list_entrants(store, tournament), candidate.params
    newcomer = (candidate.name, candidate.digest, params)
    if any((one.name, one.digest, one.params) == newcomer for one in entrants):
        return False
    bot = candidate.save(store)
    in_full = bots.with_params(bot.reference, params)
    has_namesake = any(bot.name in (one.name, one.label) for one in entrants)
    tournaments.add_entrant(
        store,
        tournament,
        len(entrants),
        in_full if has_namesake else bot.name,
        bots.player_id(store, bot, params),
        entry_order=len(entrants),
        forfeit=candidate.problem,
        in_bulk=candidate.origin is Origin.BULK,
        late_seed=random_seed() if tournament.setting.players > 1 else None,
    )
    field, late = (*tournament.config.bots, in_full), tournament.config.late_entrants + 1
    tournaments.update_config(store, tournament, bots=field, late_entrants=late)
    tournaments.update_tournament(store, tournament, finished_at=None)
    return True


def reproduce(store: Store, error_id: int, sandbox: bool | None, note: Note) -> GameError | None:
    """The stored version of the game gets the same deal, and the answers that the bots gave."""
    name, broken = get_game_error(store, error_id)
    tournament = tournaments.get_tournament(store, name)
    config = resumed_config(tournament, {"jobs": 1, "sandbox": sandbox})
    lineup = read_lineup(store, tournament, config.sandbox)
    # Only an outside referee starts the bots again.
    started = [] if broken.answers else [lineup.origins[number] for number in broken.entrants]
    check_confinement(
        config.launch_options(store.path).sandbox,
        config.sandbox,
        [game_origin(config.declaration), *started],
    )
    job = MatchJob(
        series=broken.series,
        number=broken.number,
        setting=lineup.setting.beginning_with(opening_of(broken.answers)),
        deal=broken.deal,
        seats=tuple(lineup.entrants[entrant] for entrant in broken.entrants),
        answers=broken.answers,
    )
    with closing(open_executor(config, store.path, note)) as executor:
        executor.submit([job])
        while not (batches := executor.collect(1)):
            pass
    problem = batches[0][0].problem
    return GameError(lineup.setting.game, problem) if problem else None

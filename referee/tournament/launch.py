"""Starting and resuming tournaments, adding late bots, and making a game fail again."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from referee.arena.job import Executor, MatchJob
from referee.arena.play_out import opening_of
from referee.bots.game_files import game_origin
from referee.bots.process.start import Origin, check_confinement
from referee.errors import InputError, require_extra
from referee.results.config import MAX_BOTS, TournamentConfig
from referee.results.store import Store, bots, tournaments
from referee.results.store.game_errors import get_game_error
from referee.results.store.rulings import excluded_entrants
from referee.results.store.tournaments import (
    Tournament,
    get_tournament,
    sole_runner,
    update_tournament,
)
from referee.rules.game import GameError
from referee.text import counted
from referee.tournament.entrants import Candidate, read_lineup
from referee.tournament.plan import (
    TournamentPlan,
    cannot_play,
    check_places,
    is_guessable,
    make_plan,
    random_seed,
    store_plan,
    try_out,
)
from referee.tournament.read_config import checked_flags, flag_name
from referee.tournament.runner import Runner

Note = Callable[[str], None]

# What may differ from one run of a tournament to the next without changing what it is.
RESUME_KEYS = (
    *("jobs", "cluster", "keep_going", "report", "start_ms", "wheelhouse"),
    *("sandbox", "sandbox_paths"),
)


def open_executor(config: TournamentConfig, database: Path, note: Note) -> Executor:
    launching = config.launch_options(database)
    if not config.cluster:
        from referee.arena.workers import LocalExecutor

        return LocalExecutor(launching, jobs_of(config))
    require_extra("cluster", "distributed", "--cluster")
    from referee.arena.cluster.executor import ClusterExecutor

    return ClusterExecutor(config.cluster, launching, config.players, config.jobs, note)


def jobs_of(config: TournamentConfig) -> int:
    from referee.arena.workers import default_jobs

    return config.jobs or default_jobs(config.players)


def try_out_early(plan: TournamentPlan, note: Note) -> None:
    """For a tournament that is to start after others, which should not be played in vain."""
    with closing(open_executor(plan.config, plan.database, note)) as executor:
        _try_out(plan, executor, note)


def _try_out(plan: TournamentPlan, executor: Executor, note: Note) -> None:
    if not plan.tried_out:
        note(f"Building and starting {counted(len(plan.candidates), 'bot')}.")
        try_out(plan, executor)


@contextmanager
def start(plan: TournamentPlan, note: Note) -> Iterator[Runner]:
    """Try out its bots, and only then store it."""
    opener = partial(open_executor, plan.config, plan.database, note)
    with closing(opener()) as executor:
        _try_out(plan, executor, note)
        with Store(plan.database, create=True) as store:
            tournament = store_plan(store, plan)
            runner = Runner(
                store, tournament, executor, reopen=opener, keep_going=plan.config.keep_going
            )
            with sole_runner(store, tournament), closing(runner):
                yield runner


@contextmanager
def resume(
    store: Store, tournament: Tournament, config: TournamentConfig, note: Note
) -> Iterator[Runner]:
    """With the bot versions that it began with."""
    opener = partial(open_executor, config, store.path, note)
    with sole_runner(store, tournament), closing(opener()) as executor:
        lineup = read_lineup(store, tournament, config.sandbox)
        away = {*lineup.absent, *excluded_entrants(store, tournament)}
        present = [one for one in lineup.entrants.values() if one.id not in away]
        check_places(store, config, [lineup.origins[one.id] for one in present])
        began_free = tournament.began_unconfined and config.sandbox is None
        if began_free and any(one.sandboxed and not one.submitted for one in present):
            note(f"{tournament.name} began with no sandbox. To go on like that, add --no-sandbox.")
        problems = {
            lineup.entrants[one.entrant].label: one.problem
            for one in executor.prepare(present)
            if one.problem
        }
        if problems and not config.keep_going:
            raise cannot_play(problems)
        update_tournament(store, tournament, finished_at=None)
        runner = Runner(store, tournament, executor, reopen=opener, keep_going=config.keep_going)
        with closing(runner):
            yield runner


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
) -> Tournament:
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
    with sole_runner(store, tournament):
        with closing(open_executor(config, store.path, note)) as executor:
            try_out(plan, executor)
        with store.transaction():
            for candidate in plan.candidates:
                if not _enter(store, get_tournament(store, tournament.name), candidate):
                    note(f"{candidate.reference} is already in {tournament.name}.")
    return get_tournament(store, tournament.name)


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
    update_tournament(store, tournament, finished_at=None)
    return True


def reproduce(store: Store, error_id: int, sandbox: bool | None, note: Note) -> GameError | None:
    """The stored version of the game gets the same deal, and the answers that the bots gave."""
    name, broken = get_game_error(store, error_id)
    tournament = get_tournament(store, name)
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
        setting=replace(lineup.setting, opening=opening_of(broken.answers)),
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

"""Starting and resuming tournaments."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from referee.arena.job import Executor
from referee.errors import InputError
from referee.extras import require_extra
from referee.store import Store
from referee.store.appeals import excluded_entrants
from referee.store.tournaments import Tournament, sole_runner, update_tournament
from referee.text import counted
from referee.tournament.entry.draft import Draft, cannot_play, check_places, store_draft, try_out
from referee.tournament.entry.entrants import read_lineup
from referee.tournament.runner import Runner
from referee.tournament.settings.config import TournamentConfig
from referee.tournament.settings.read_config import checked_flags, flag_name, stored_config

Note = Callable[[str], None]

# What may differ from one run of a tournament to the next without changing what it is.
RESUME_KEYS = (
    *("jobs", "cluster", "keep_going", "report", "start_ms", "wheelhouse"),
    *("sandbox", "sandbox_paths"),
)


def open_executor(config: TournamentConfig, database: Path, note: Note) -> Executor:
    hosting = config.hosting(database)
    if not config.cluster:
        from referee.arena.workers.executor import LocalExecutor

        return LocalExecutor(hosting, jobs_of(config))
    require_extra("cluster", "distributed", "--cluster")
    from referee.arena.cluster.executor import ClusterExecutor

    return ClusterExecutor(config.cluster, hosting, config.players, config.jobs, note)


def jobs_of(config: TournamentConfig) -> int:
    from referee.arena.workers.executor import default_jobs

    return config.jobs or default_jobs(config.players)


def try_out_early(database: Path, draft: Draft, note: Note) -> None:
    """For a tournament that is to start after others, which should not be played in vain."""
    with closing(open_executor(draft.config, database, note)) as executor:
        _try_out(draft, executor, note)


def _try_out(draft: Draft, executor: Executor, note: Note) -> None:
    if not draft.tried_out:
        note(f"Building and starting {counted(len(draft.candidates), 'bot')}.")
        try_out(draft, executor)


@contextmanager
def start(database: Path, draft: Draft, note: Note) -> Iterator[Runner]:
    """Try out its bots, and only then store it."""
    opener = partial(open_executor, draft.config, database, note)
    with closing(opener()) as executor:
        _try_out(draft, executor, note)
        with Store(database, create=True) as store:
            tournament = store_draft(store, draft)
            runner = Runner(
                store, tournament, executor, reopen=opener, keep_going=draft.config.keep_going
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
        began_free = tournament.config.get("sandbox") is False and config.sandbox is None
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
    stored = stored_config(tournament)
    given = checked_flags(flags)
    for key, value in given.items():
        if key not in changeable and value != getattr(stored, key):
            raise InputError(
                f"{flag_name(key)} cannot change when {tournament.name!r} is resumed. Leave it "
                f"out: only {', '.join(map(flag_name, changeable))} can."
            )
    return msgspec.structs.replace(stored, **given)

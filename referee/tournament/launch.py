"""Starting and resuming tournaments."""

import importlib.util
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import msgspec

from referee.arena.job import Executor
from referee.errors import InputError
from referee.store import Store
from referee.store.database import now
from referee.store.matches import last_match_id
from referee.store.ratings import refresh_ratings
from referee.store.tournaments import Tournament, get_tournament, sole_runner, update_tournament
from referee.text import counted
from referee.tournament.draft import Draft, cannot_play, check_places, store_draft, try_out
from referee.tournament.read_settings import checked_flags, flag_name
from referee.tournament.run import Run, Watcher
from referee.tournament.settings import KEYS, Settings

Play = Callable[[Run], None]

# What may differ from one run of a tournament to the next without changing what it is.
RESUME_KEYS = ("jobs", "cluster", "keep_going", "report", "start_ms", "wheelhouse", "sandbox_paths")
_QUICKLY_RATED = 10_000  # matches; more would keep an interrupted user waiting


def open_executor(settings: Settings, database: Path, note: Callable[[str], None]) -> Executor:
    hosting = settings.hosting(database)
    if not settings.cluster:
        from referee.arena.executor import LocalExecutor

        return LocalExecutor(hosting, jobs_of(settings))
    if not importlib.util.find_spec("distributed"):
        raise InputError(
            "--cluster needs Dask, which is not installed. In a clone of referee, run: "
            'pip install ".[cluster]"'
        )
    from referee.arena.cluster import ClusterExecutor

    return ClusterExecutor(settings.cluster, hosting, settings.players, settings.jobs, note)


def jobs_of(settings: Settings) -> int:
    from referee.arena.executor import default_jobs

    return settings.jobs or default_jobs(settings.players)


def start(
    database: Path, drafts: Sequence[Draft], watcher: Watcher, play: Play
) -> Iterator[Tournament]:
    """Try out the bots of all, then play each in turn and yield it."""
    with ExitStack() as stack:

        def open_for(draft: Draft) -> Executor:
            executor = open_executor(draft.settings, database, watcher.note)
            return stack.enter_context(closing(executor))

        for draft in reversed(drafts):
            stack.close()  # the first one's bots stay up for its matches
            executor = open_for(draft)
            watcher.note(f"Building and starting {counted(len(draft.candidates), 'bot')}.")
            try_out(draft, executor)
        for draft in drafts:
            if draft is not drafts[0]:
                executor = open_for(draft)
            with Store(database, create=True) as store:
                tournament = store_draft(store, draft)
                with sole_runner(store, tournament):
                    watcher.begin(tournament)
                    run = Run(store, tournament, draft.settings, executor, watcher)
                    finished = _play_out(run, play, executor, watcher)
            yield finished


def resume(
    store: Store, tournament: Tournament, settings: Settings, watcher: Watcher, play: Play
) -> Tournament:
    """With the bot versions that it began with."""
    with (
        sole_runner(store, tournament),
        closing(open_executor(settings, store.path, watcher.note)) as executor,
    ):
        run = Run(store, tournament, settings, executor, watcher)
        present = [one for one in run.terms.entrants.values() if one.id not in run.terms.absent]
        check_places(store, settings, present)
        problems = {
            run.terms.entrants[one.entrant].label: one.problem
            for one in executor.prepare(present)
            if one.problem
        }
        if problems and not settings.keep_going:
            raise cannot_play(problems)
        watcher.begin(tournament)
        update_tournament(store, tournament, finished_at=None)
        return _play_out(run, play, executor, watcher)


def resumed_settings(
    tournament: Tournament, flags: Mapping[str, Any], changeable: Sequence[str] = RESUME_KEYS
) -> Settings:
    """The stored settings, with such flags as cannot spoil the matches already played."""
    keys = {key: value for key, value in tournament.config.items() if key in KEYS}
    stored = msgspec.convert(keys | {"name": tournament.name, "seed": tournament.seed}, Settings)
    given = checked_flags(flags)
    for key, value in given.items():
        if key not in changeable and value != getattr(stored, key):
            raise InputError(
                f"{flag_name(key)} cannot change when {tournament.name!r} is resumed. Leave it "
                f"out: only {', '.join(map(flag_name, changeable))} can."
            )
    return msgspec.structs.replace(stored, **given)


def _play_out(run: Run, play: Play, executor: Executor, watcher: Watcher) -> Tournament:
    store, tournament = run.store, run.tournament
    try:
        run.write_report()
        play(run)
    except KeyboardInterrupt:
        executor.close()
        if last_match_id(store) < _QUICKLY_RATED:
            refresh_ratings(store, tournament)
        raise
    executor.close()
    refresh_ratings(store, tournament)
    update_tournament(store, tournament, finished_at=now())
    watcher.end()
    run.write_report()
    return get_tournament(store, tournament.name)

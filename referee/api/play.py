"""Playing, and going on with, a tournament, a series, a comparison or a tuning."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from referee.api.results import Standings, database, standings
from referee.bots.house.snapshots import house_field
from referee.bots.names import checked_name
from referee.errors import InputError, MachineError
from referee.results.config import TournamentConfig
from referee.results.store import Store
from referee.results.store.bots import is_guest
from referee.results.store.matches import count_matches
from referee.results.store.ratings import refresh_ratings
from referee.results.store.rulings import excluded_entrants
from referee.results.store.tournaments import Tournament, get_tournament, list_entrants
from referee.text import counted
from referee.tournament import launch, runner
from referee.tournament.comparison import (
    Question,
    extended_config,
    plan_comparison,
    play_comparison,
    stored_comparison,
)
from referee.tournament.comparison_result import Comparison
from referee.tournament.entrants import find_candidates
from referee.tournament.launch import Note
from referee.tournament.plan import TournamentPlan, make_plan, series_config
from referee.tournament.read_config import read_config
from referee.tournament.runner import BrokenGameError, Runner, SavedFailure, SavedMatch
from referee.tournament.schedule import follow_rulings, planned_format, play_schedule
from referee.tournament.tuning import (
    Tuned,
    TuneRequest,
    conclude,
    find_check,
    plan_check,
    plan_tuning,
    play_tuning,
)

NOT_IN_A_SERIES = ("format", "rounds", "max_matches")
NOT_IN_A_COMPARISON = ("bots", "format", "rounds", "best_of", "first_to")

Bot = str | Path
Bots = Iterable[Bot] | Mapping[str, Bot]
Keys = Mapping[str, Any]  # those that were given
Play = Callable[[Runner, TournamentConfig], Iterator[runner.Progress]]

_log = logging.getLogger("referee.api").info


class Progress(NamedTuple):
    """Reported once a run is stored, then a few times a second, and once when it is over."""

    name: str  # to resume it by
    tournament: Tournament  # what is being played, which in a tuning may be its closing comparison
    sandbox: bool | None  # as it was asked for, which holds for this run only
    share: float = 0  # of the whole, from 0 to 1
    text: str = ""
    saved: Sequence[SavedMatch] = ()  # since the last report
    set_aside: Sequence[SavedFailure] = ()
    finished: bool = False


OnProgress = Callable[[Progress], object]


def tournament(
    bots: Bots | None = None,
    *,
    file: str | Path | None = None,
    resume: str | None = None,
    add: Sequence[Bot] = (),
    db: str | Path | None = None,
    progress: OnProgress | None = None,
    note: Note = _log,
    **keys: Any,
) -> Standings:
    """Play a tournament, or `resume` the one of that name, to which `add` adds late entrants.

    `keys` are those of a tournament file, and override those of `file`. With no bots and no file,
    the house bots play.
    """
    run = Run(db, progress, note)
    keys |= {} if bots is None else {"bots": _references(bots)}
    if resume is not None:
        if file:
            raise InputError("--resume takes its settings from the database. Give it no file.")
        return _resume(run, resume, keys, _references(add))
    if add:
        raise InputError("--add goes with --resume. In a new tournament, use --bot.")
    plans = plan_tournaments(run, [Path(file)] if file else [], keys)
    _label(run, plans[0], bots)
    return next(play_tournaments(run, plans))


def series(
    bots: Bots = (),
    *,
    resume: str | None = None,
    db: str | Path | None = None,
    progress: OnProgress | None = None,
    note: Note = _log,
    **keys: Any,
) -> Standings:
    """Play one series, with a bot for each seat. It is best of 5 unless `keys` say otherwise."""
    run, seats = Run(db, progress, note), _references(bots)
    if resume is not None:
        if seats:
            raise InputError("--resume takes its settings from the database. Give it no bot.")
        return _resume(run, resume, keys)
    if guest := next(filter(is_guest, seats), None):
        raise InputError(f"the seat {guest} needs a terminal. Play it with `referee series`.")
    plan = plan_series(run, seats, keys)
    _label(run, plan, bots)
    return next(play_tournaments(run, [plan]))


def compare(
    new: Bot | None = None,
    old: Bot | None = None,
    *,
    against: Sequence[Bot] = (),
    elo0: float | None = None,
    elo1: float | None = None,
    resume: str | None = None,
    db: str | Path | None = None,
    progress: OnProgress | None = None,
    note: Note = _log,
    **keys: Any,
) -> Comparison:
    """Play until a gain of `elo1` (20) over `old` can be told from one of `elo0` (0).

    With `against`, both play those bots and not each other. `resume` extends an undecided test.
    """
    run = Run(db, progress, note)
    asked = _given(new=new, old=old, against=against or None, elo0=elo0, elo1=elo1)
    if resume is not None and asked:
        raise InputError(
            "--resume takes its bots and its bounds from the database. "
            "Leave out NEW, OLD, --against, --elo0 and --elo1."
        )
    if resume is not None:
        with Store(run.db) as store:
            stored = get_tournament(store, resume)
            if config := extended_config(store, stored, keys):
                stored = run.resume(store, stored, config, play_comparison)
            else:
                run.note(f"{resume} is already decided.")
    elif new is None or old is None:
        raise InputError('name two bots, as in compare("./new", "./old").')
    else:
        with Store(run.db) as store:
            plan = plan_comparison(store, Question(**asked), keys, run.note)
        stored = run.start(plan, play_comparison)
    with Store(run.db) as store:
        result = stored_comparison(store, stored)
    if result.same_bot:
        note("Warning: NEW and OLD have the same files and parameters, so any difference is luck.")
    return result


def tune(
    bot: Bot | None = None,
    params: Mapping[str, str] | Sequence[str] = (),
    *,
    against: Sequence[Bot] = (),
    restart: bool = False,
    elo0: float | None = None,
    elo1: float | None = None,
    resume: str | None = None,
    db: str | Path | None = None,
    progress: OnProgress | None = None,
    note: Note = _log,
    **keys: Any,
) -> Tuned:
    """Find good values for `params`, such as {"c": "0.1..3.0"}, and compare them with the start.

    With no `params`, they are those under [tune] in bot.toml. `restart` is for a bot that reads
    them only once. `elo0` and `elo1` are for the closing comparison.
    """
    run = Run(db, progress, note)
    if isinstance(params, Mapping):
        params = [f"{name}={span}" for name, span in params.items()]
    asked = _given(bot=bot, params=params or None, against=against or None, elo0=elo0, elo1=elo1)
    if resume is not None:
        if asked or restart:
            raise InputError(
                "--resume takes its bots and its ranges from the database. "
                "Leave out BOT, --param, --against, --restart, --elo0 and --elo1."
            )
        return _finish_tuning(run, resume, keys)
    if bot is None:
        raise InputError('name a bot, as in tune("./my-bot", {"c": "0.1..3.0"}).')
    with Store(run.db) as store:
        plan = plan_tuning(store, TuneRequest(**asked, restart=restart), keys, run.note)
    name = run.start(plan, play_tuning).name
    return _finish_tuning(run, name, {key: keys[key] for key in launch.RESUME_KEYS if key in keys})


class Run:
    """One call's database and callbacks, and the loop that plays for it."""

    def __init__(self, db: str | Path | None, progress: OnProgress | None, note: Note) -> None:
        self.db, self.note = database(db), note
        self._progress = progress or (lambda _: None)
        self.resumed_by = ""  # the name to go on with, if not that of what is being played

    def start(self, plan: TournamentPlan, play: Play) -> Tournament:
        _check_report(plan.config)
        with launch.start(plan, self.note) as runner:
            excluded = excluded_entrants(runner.store, runner.tournament)
            for one in list_entrants(runner.store, runner.tournament):
                if one.number in excluded:
                    why = "`referee rulings` says why."
                    self.note(f"{one.label} is excluded, and does not play. {why}")
            return self.follow(runner, plan.config, play)

    def resume(
        self, store: Store, stored: Tournament, config: TournamentConfig, play: Play
    ) -> Tournament:
        _check_report(config)
        with launch.resume(store, stored, config, self.note) as runner:
            return self.follow(runner, config, play)

    def follow(self, runner: Runner, config: TournamentConfig, play: Play) -> Tournament:
        """Play to the end, reporting progress and keeping the report level with the ratings."""
        store, stored = runner.store, runner.tournament
        begun = Progress(self.resumed_by or stored.name, stored, config.sandbox)
        advice = f"The matches played so far are stored. To finish, pass resume={begun.name!r}"
        with _reserve_report(config):
            try:
                self._progress(begun)
                _update_report(store, stored, config)
                for saved, rated, share, text, set_aside in play(runner, config):
                    self._progress(
                        begun._replace(share=share, text=text, saved=saved, set_aside=set_aside)
                    )
                    if rated:
                        _update_report(store, stored, config)
            except KeyboardInterrupt as error:
                runner.interrupt()
                _update_report(store, stored, config)
                error.add_note(f"{advice}.")
                raise
            except BrokenGameError as error:
                error.add_note(f"{error.failure.match.problem.trace}{advice}, keep_going=True.")
                raise
            self._progress(begun._replace(share=1, finished=True))
            _update_report(store, stored, config)
        return get_tournament(store, stored.name)


def is_demo(files: Sequence[Path], keys: Keys) -> bool:
    return not files and "bots" not in keys and not keys.get("all_bots")


def plan_tournaments(run: Run, files: Sequence[Path], keys: Keys) -> list[TournamentPlan]:
    """One for each file, or with none, the one that `keys` describe. Nothing is changed yet."""
    batch = [read_config(file, keys, run.db) for file in files] or [read_config(None, keys, run.db)]
    if is_demo(files, keys):
        house = house_field(batch[0].setting.rules, batch[0].players)
        return [_plan(run, replace(batch[0], bots=house), "demo")]
    for config in batch:
        if config.replaced_bots:
            replaced = counted(config.replaced_bots, "bot")
            run.note(
                f"--bot replaces the {replaced} of {config.file}. To keep one, name it with --bot."
            )
    for name, times in Counter(config.name for config in batch if config.name).items():
        if times > 1:
            raise InputError(
                f"{times} of these tournaments are named {name!r}. Rename all but one."
            )
    for folder, times in Counter(Path(one.report).resolve() for one in batch if one.report).items():
        if times > 1:
            raise InputError(
                f"{times} of these tournaments write their report to {folder}. "
                "Give each a folder of its own."
            )
    return [_plan(run, config, "tournament") for config in batch]


def plan_series(run: Run, seats: Sequence[str], keys: Keys) -> TournamentPlan:
    return _plan(run, series_config(run.db, seats, keys), "series")


def play_tournaments(run: Run, plans: Sequence[TournamentPlan]) -> Iterator[Standings]:
    """In order, once the bots of all have been tried out."""
    for plan in plans[1:]:
        launch.try_out_early(plan, run.note)
    for plan in plans:
        yield standings(run.start(plan, play_schedule).name, db=run.db)


def _plan(run: Run, config: TournamentConfig, prefix: str) -> TournamentPlan:
    with Store(run.db) as store:
        plan = make_plan(store, config, run.note)
    plan.name_prefix = prefix
    _check_report(config)
    planned_format(plan)
    return plan


def _references(bots: Bots) -> list[str]:
    return list(map(str, bots.values() if isinstance(bots, Mapping) else bots))


def _label(run: Run, plan: TournamentPlan, bots: Bots | None) -> None:
    """A mapping's names are labels in this tournament. Each bot is stored and rated as itself."""
    if not isinstance(bots, Mapping):
        return
    for index, (name, bot) in enumerate(zip(bots, _references(bots), strict=True)):
        if set(bot) & set("*?["):
            with Store(run.db) as store:
                if (found := len(find_candidates(store, [bot], keep_going=True))) > 1:
                    raise InputError(
                        f"bots: {bot} is {found} bots, and {name!r} can name only one."
                    )
        plan.candidates[index] = replace(plan.candidates[index], label=checked_name(name, "bots"))
    names = [one.label or one.name for one in plan.candidates]
    for name in names[: len(bots)]:
        if names.count(name) > 1:
            raise InputError(f"bots: two entrants would be called {name!r}. Rename one.")


def _given(**arguments: Any) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not None}


def _resume(run: Run, name: str, keys: Keys, late: Sequence[str] = ()) -> Standings:
    with Store(run.db) as store:
        stored = get_tournament(store, name)
        if stored.kind == "practice":
            raise InputError(f"{name!r} had a guest, so it cannot be resumed. Start a new series.")
        if stored.kind != "tournament":
            raise InputError(f"{name!r} is a {stored.kind}, not a tournament or a series.")
        config = launch.resumed_config(stored, keys)
        if late:
            stored = launch.add_late_entrants(store, stored, config, late, run.note)
        if count_matches(store, stored, counted=True) < count_matches(store, stored):
            follow_rulings(store, stored)  # a run may have ended before it had followed them
            refresh_ratings(store, stored)
            stored = get_tournament(store, name)
        if stored.finished_at:
            run.note(f"{name} is already finished.")
        else:
            run.resume(store, stored, config, play_schedule)
    return standings(name, db=run.db)


def _finish_tuning(run: Run, name: str, keys: Keys) -> Tuned:
    """Whatever is left of the tuning, and then of its closing comparison."""
    with Store(run.db) as store:
        tuning = get_tournament(store, name)
        if tuning.kind != "tune":
            raise InputError(
                f"{name!r} is a {tuning.kind_or_format}, not a tuning. "
                "`referee tournaments` lists them."
            )
        config = launch.resumed_config(tuning, keys)
        _check_report(config)
        if not tuning.finished_at:
            tuning = run.resume(store, tuning, config, play_tuning)
        run.resumed_by = name
        result = conclude(store, tuning, _closing_comparison(run, store, tuning, config))
        _update_report(store, tuning, config)
        return result


def _closing_comparison(
    run: Run, store: Store, tuning: Tournament, config: TournamentConfig
) -> Tournament:
    check = find_check(store, tuning)
    if check and check.finished_at:
        return check
    announcement = "Comparing the tuned values with the start, on fresh deals."
    if check:
        run.note(announcement)
        config = replace(config, max_matches=None, report=None)
        return run.resume(store, check, config, play_comparison)
    plan = plan_check(store, tuning, config, run.note)
    run.note(announcement)
    return run.start(plan, play_comparison)


# The report's package loads jinja2, so these three import it only if there is a report.
def _check_report(config: TournamentConfig) -> None:
    if config.report:
        from referee.results.viewer.report.folder import check_folder

        check_folder(Path(config.report))


def _reserve_report(config: TournamentConfig) -> AbstractContextManager[None]:
    if not config.report:
        return nullcontext()
    from referee.results.viewer.report.folder import reserve_folder

    return reserve_folder(Path(config.report))


def _update_report(store: Store, stored: Tournament, config: TournamentConfig) -> None:
    if config.report:
        from referee.results.viewer.report import write_report

        try:
            write_report(store, Path(config.report), stored)
        except InputError as error:  # too late for bad input, which changes nothing
            raise MachineError(str(error)) from None

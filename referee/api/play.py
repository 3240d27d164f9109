"""Playing, and going on with, a tournament, a series, a comparison or a tuning."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from referee.api.results import Standings, database, standings
from referee.bots.house.snapshots import house_field
from referee.bots.names import checked_name
from referee.errors import InputError
from referee.results.config import TournamentConfig
from referee.results.store import Store
from referee.results.store.bots import is_guest
from referee.text import counted
from referee.tournament import comparison
from referee.tournament.comparison import Comparison
from referee.tournament.entrants import find_candidates
from referee.tournament.launch import RESUME_KEYS, Note, OnProgress, Run
from referee.tournament.plan import TournamentPlan, make_plan, series_config
from referee.tournament.read_config import read_config
from referee.tournament.schedule import planned_format, play_schedule, resume_tournament
from referee.tournament.tuning import Tuned, finish_tuning, plan_tuning, play_tuning

NOT_IN_A_SERIES = ("format", "rounds", "max_matches")
NOT_IN_A_COMPARISON = ("bots", "format", "rounds", "best_of", "first_to")

Bot = str | Path | Callable[[Any], object]  # a function has become a path when it gets here
Bots = Iterable[Bot] | Mapping[str, Bot]
Keys = Mapping[str, Any]  # those that were given

_log = logging.getLogger("referee.api").info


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
    run = Run(database(db), note, progress)
    keys |= {} if bots is None else {"bots": _references(bots)}
    if resume is not None:
        if file:
            raise InputError("--resume takes its settings from the database. Give it no file.")
        resume_tournament(run, resume, keys, _references(add))
        return standings(resume, db=db)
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
    run, seats = Run(database(db), note, progress), _references(bots)
    if resume is not None:
        if seats:
            raise InputError("--resume takes its settings from the database. Give it no bot.")
        resume_tournament(run, resume, keys)
        return standings(resume, db=db)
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
    run = Run(database(db), note, progress)
    bounds = _given(elo0=elo0, elo1=elo1)
    if resume is not None:
        if _given(new=new, old=old) or against or bounds:
            raise InputError(
                "--resume takes its bots and its bounds from the database. "
                "Leave out NEW, OLD, --against, --elo0 and --elo1."
            )
        stored = comparison.extend_comparison(run, resume, keys)
    elif new is None or old is None:
        raise InputError('name two bots, as in compare("./new", "./old").')
    else:
        plan = comparison.plan_comparison(run, _references([old, new, *against]), bounds, keys)
        stored = run.start(plan, comparison.play_comparison)
    with Store(run.db) as store:
        result = comparison.summarise(store, stored)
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
    run = Run(database(db), note, progress)
    if isinstance(params, Mapping):
        params = [f"{name}={span}" for name, span in params.items()]
    bounds = _given(elo0=elo0, elo1=elo1)
    if resume is not None:
        if bot is not None or params or against or restart or bounds:
            raise InputError(
                "--resume takes its bots and its ranges from the database. "
                "Leave out BOT, --param, --against, --restart, --elo0 and --elo1."
            )
        return finish_tuning(run, resume, keys)
    if bot is None:
        raise InputError('name a bot, as in tune("./my-bot", {"c": "0.1..3.0"}).')
    plan = plan_tuning(run, _references([bot, *against]), params, restart, bounds, keys)
    name = run.start(plan, play_tuning).name
    return finish_tuning(run, name, {key: keys[key] for key in RESUME_KEYS if key in keys})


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
        run.try_out_early(plan)
    for plan in plans:
        yield standings(run.start(plan, play_schedule).name, db=run.db)


def _plan(run: Run, config: TournamentConfig, prefix: str) -> TournamentPlan:
    with Store(run.db) as store:
        plan = make_plan(store, config, run.note)
    plan.name_prefix = prefix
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

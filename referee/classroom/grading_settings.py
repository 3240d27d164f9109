"""The settings of a grading. Once it has begun, none may change that would favour a later bot."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from referee.errors import InputError
from referee.store import Store, tournaments
from referee.store.disclosure import Disclosure
from referee.store.tournaments import GRADE, Tournament
from referee.tournament import launch
from referee.tournament.settings.config import TournamentConfig
from referee.tournament.settings.read_config import checked_flags, read_config, stored_config

DEFAULT_DEALS = 100


def grading_config(
    store: Store, file: Path | None, against: Sequence[str], flags: Mapping[str, Any]
) -> TournamentConfig:
    """The file's name, bots and report are those of its ladder or final, and are passed over."""
    given = {"name": GRADE, **flags, "bots": list(against)}
    grading = find_grading(store, checked_flags(given)["name"])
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
    grading = find_grading(store, name) or tournaments.get_tournament(store, name)
    changeable = ("deals", "deadline", "jobs", "cluster", "start_ms", "wheelhouse", "sandbox_paths")
    config = launch.resumed_config(grading, flags, changeable)
    return replace(config, deals=_no_fewer(grading, config.deals, flags), keep_going=True)


def find_grading(store: Store, name: str) -> Tournament | None:
    if name not in tournaments.tournament_names(store):
        return None
    if (found := tournaments.get_tournament(store, name)).format != GRADE:
        raise InputError(f"{name!r} is a {found.format}, not a grading. Choose another --name.")
    return found


def _no_fewer(grading: Tournament, deals: int | None, flags: Mapping[str, Any]) -> int:
    stored: int = grading.config["deals"]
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

    was = conditions(stored_config(grading))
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

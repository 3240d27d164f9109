"""Opening a contest: the stored tournament that a server's ladder adds its matches to."""

import secrets
from collections.abc import Callable
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import NamedTuple

import msgspec

from referee.errors import InputError
from referee.loaders.house_bots import house_bots
from referee.store import Store, tournaments
from referee.store.tournaments import CONTEST, Tournament
from referee.tournament.entry.draft import Draft, is_guessable, make_draft, stored_keys, try_out
from referee.tournament.launch import open_executor
from referee.tournament.settings.config import TournamentConfig
from referee.tournament.settings.read_config import at_place

# The same file can describe a final. These of its keys say nothing about a ladder.
_UNUSED = ("format", "rounds", "max_matches", "all_bots", "as_of", "cluster")
_NOT_STORED = ("name", "seed", "jobs", "keep_going", *_UNUSED)


class Opponent(NamedTuple):
    """One of the organiser's bots."""

    bot_id: int
    params: dict[str, str]


def draft_contest(store: Store, config: TournamentConfig, note: Callable[[str], None]) -> Draft:
    """Check all that can be checked, and build the opponents. Nothing is stored yet."""
    with at_place(config.file):
        if config.seed is not None and is_guessable(str(config.seed)):
            raise InputError(
                "a contestant could guess this seed, and so the deals. Leave it out, or use 128 "
                f"random bits, such as 0x{secrets.randbits(127) | 1 << 127:x}."
            )
        _earlier(store, config)
    defaults = TournamentConfig()
    unused = {key: getattr(defaults, key) for key in _UNUSED}
    opponents = (
        config.bots if config.bots or config.bots_place else house_bots(config.setting.rules)
    )
    config = msgspec.structs.replace(config, **unused, bots=opponents, sandbox=True)
    draft = make_draft(store, msgspec.structs.replace(config, name=None), note)
    if config.report:
        from referee.viewer.report import check_folder

        check_folder(Path(config.report))
    with closing(open_executor(config, store.path, note)) as executor:
        try_out(draft, executor)
    for candidate in draft.candidates:
        if candidate.problem:
            note(f"Leaving out {candidate.reference}. {candidate.problem}")
    draft.config = config
    return draft


def store_contest(store: Store, draft: Draft) -> tuple[Tournament, list[Opponent]]:
    """The one that these settings were served under before, or else a new one."""
    config = draft.config
    with store.transaction():
        contest = _earlier(store, config)
        entered = [(one.save(store), one.params) for one in draft.candidates if not one.problem]
        keys = stored_keys(config, entered, _NOT_STORED) | {"format": CONTEST}
        name = contest.name if contest else config.name or _new_name(store)
        if contest:
            tournaments.update_tournament(store, contest, config=keys)
        else:
            if config.book:
                tournaments.add_book(store, config.book)
            tournaments.add_tournament(store, name, config.setting, keys, draft.seed)
        opponents = [Opponent(bot.id, params) for bot, params in entered]
        return tournaments.get_tournament(store, name), opponents


def _earlier(store: Store, config: TournamentConfig) -> Tournament | None:
    stored = tournaments.list_tournaments(store)
    contests = [one for one in stored if one.format == CONTEST]
    if any(tournaments.is_running(store, one) for one in contests):
        raise InputError(f"{store.path} is being served already. Stop that server, or change --db.")
    setting_id = tournaments.find_setting(store, config.setting)
    for one in reversed(contests):
        if one.setting_id == setting_id and config.name in (None, one.name):
            return one
    if any(one.name == config.name for one in stored):
        raise InputError(
            f"{store.path} has a tournament named {config.name!r}, but it is not a contest in "
            "this game and setting. Choose another name: submitted bots carry over."
        )
    return None


def _new_name(store: Store) -> str:
    taken = set(tournaments.tournament_names(store))
    names = (f"{CONTEST}-{number}" if number > 1 else CONTEST for number in count(1))
    return next(name for name in names if name not in taken)

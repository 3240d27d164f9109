"""Opening a contest: the stored tournament that a server's ladder adds its matches to."""

import secrets
from collections.abc import Callable
from contextlib import closing
from itertools import count
from typing import NamedTuple

import msgspec

from referee.bots.house import HOUSE_BOTS
from referee.errors import InputError
from referee.store import Store, bots, tournaments
from referee.store.tournaments import CONTEST, Tournament
from referee.tournament.draft import Draft, is_guessable, make_draft, try_out
from referee.tournament.launch import open_executor
from referee.tournament.read_settings import at_place
from referee.tournament.settings import KEYS, Settings

# The same file can describe a final. These of its keys say nothing about a ladder.
_UNUSED = ("format", "rounds", "max_matches", "all_bots", "as_of", "cluster")
_NOT_STORED = ("name", "seed", "jobs", "keep_going", *_UNUSED)


class Opponent(NamedTuple):
    """One of the organiser's bots."""

    bot_id: int
    params: dict[str, str]


def draft_contest(store: Store, settings: Settings, note: Callable[[str], None]) -> Draft:
    """Check all that can be checked, and build the opponents. Nothing is stored yet."""
    with at_place(settings.file):
        if settings.seed is not None and is_guessable(str(settings.seed)):
            raise InputError(
                "a contestant could guess this seed, and so the deals. Leave it out, or use 128 "
                f"random bits, such as 0x{secrets.randbits(127) | 1 << 127:x}."
            )
        _earlier(store, settings)
    defaults = Settings()
    unused = {key: getattr(defaults, key) for key in _UNUSED}
    opponents = settings.bots if settings.bots or settings.bots_place else HOUSE_BOTS
    settings = msgspec.structs.replace(settings, **unused, bots=opponents, sandbox=True)
    draft = make_draft(store, msgspec.structs.replace(settings, name=None), note)
    with closing(open_executor(settings, store.path, note)) as executor:
        try_out(draft, executor)
    for candidate in draft.candidates:
        if candidate.problem:
            note(f"Leaving out {candidate.reference}. {candidate.problem}")
    draft.settings = settings
    return draft


def store_contest(store: Store, draft: Draft) -> tuple[Tournament, list[Opponent]]:
    """The one that these settings were served under before, or else a new one."""
    settings = draft.settings
    with store.transaction():
        contest = _earlier(store, settings)
        entered = [
            (one.stored or bots.add_bot(store, one.name, one.digest), one.params)
            for one in draft.candidates
            if not one.problem
        ]
        config = {key: getattr(settings, key) for key in KEYS if key not in _NOT_STORED}
        config = {key: value for key, value in config.items() if value is not None}
        config["bots"] = [bots.with_params(f"{b.name}@{b.version}", given) for b, given in entered]
        config["format"] = CONTEST
        name = contest.name if contest else settings.name or _new_name(store)
        if contest:
            tournaments.update_tournament(store, contest, config=config)
        else:
            tournaments.add_tournament(store, name, settings.setting, config, draft.seed)
        opponents = [Opponent(bot.id, params) for bot, params in entered]
        return tournaments.get_tournament(store, name), opponents


def _earlier(store: Store, settings: Settings) -> Tournament | None:
    stored = tournaments.list_tournaments(store)
    contests = [one for one in stored if one.format == CONTEST]
    if any(tournaments.is_running(store, one) for one in contests):
        raise InputError(f"{store.path} is being served already. Stop that server, or change --db.")
    for one in reversed(contests):
        if one.setting == settings.setting and settings.name in (None, one.name):
            return one
    if any(one.name == settings.name for one in stored):
        raise InputError(
            f"{store.path} has a tournament named {settings.name!r}, but it is not a contest in "
            "this game and setting. Choose another name: submitted bots carry over."
        )
    return None


def _new_name(store: Store) -> str:
    taken = set(tournaments.tournament_names(store))
    names = (f"{CONTEST}-{number}" if number > 1 else CONTEST for number in count(1))
    return next(name for name in names if name not in taken)

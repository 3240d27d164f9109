"""Adding bots to a round robin that has begun. Their series follow all the others.

The tournament's seed may have been published by then, so each late entrant brings a new one.
"""

from collections.abc import Sequence
from contextlib import closing

import msgspec

from referee.errors import InputError
from referee.process import Origin
from referee.store import Store, bots, tournaments
from referee.store.tournaments import Tournament
from referee.tournament import launch
from referee.tournament.entry.draft import is_guessable, make_draft, random_seed, try_out
from referee.tournament.entry.entrants import Candidate
from referee.tournament.settings.config import MAX_BOTS, TournamentConfig


def add_late_entrants(
    store: Store,
    tournament: Tournament,
    config: TournamentConfig,
    references: Sequence[str],
    note: launch.Note,
) -> Tournament:
    """One that is entered already is passed over, so that the same command can be run again."""
    if tournament.format != "round-robin":
        raise InputError(
            f"--add needs a round robin, and {tournament.name!r} is a {tournament.format}. "
            "Start a new tournament with all the bots."
        )
    asked = msgspec.structs.replace(config, name=None, bots=tuple(references))
    draft = make_draft(store, asked, note)
    if len(config.bots) + len(draft.candidates) > MAX_BOTS:
        raise InputError(f"--add takes the entrants past the limit of {MAX_BOTS:,} bots.")
    if config.players == 1:
        _require_no_foreknowledge(store, tournament, draft.candidates)
    with tournaments.sole_runner(store, tournament):
        with closing(launch.open_executor(config, store.path, note)) as executor:
            try_out(draft, executor)
        with store.transaction():
            for candidate in draft.candidates:
                if not _enter(store, tournaments.get_tournament(store, tournament.name), candidate):
                    note(f"{candidate.reference} is already in {tournament.name}.")
    return tournaments.get_tournament(store, tournament.name)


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
    has_namesake = any(one.name == bot.name for one in entrants)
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
    keys = tournament.config | {
        "bots": [*tournament.config["bots"], in_full],
        "late_entrants": tournament.config.get("late_entrants", 0) + 1,
    }
    tournaments.update_tournament(store, tournament, config=keys, finished_at=None)
    return True
